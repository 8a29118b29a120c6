"""Runs a set of rules on each message of a conversation."""

from collections.abc import Sequence

from agent.engine.analysis import Alert, Analysis
from agent.engine.conversation import Conversation
from agent.engine.rules.rule import SEVERITIES, Rule
from agent.engine.rules.state import Firing, Mark, RuleState, decode_state, digest, encode_state
from agent.engine.rules.wording import Finding, write_alert

_VALENCE_SCALE = 10_000


class RuleSet:
    """The result depends on the messages alone, so every command and every retry fires the same alerts."""

    def __init__(self, rules: Sequence[Rule], mask_quotes: bool = True) -> None:
        self.rules = tuple(rules)
        self.mask_quotes = mask_quotes
        self._conditions = tuple(digest(rule.conditions) for rule in rules)
        self._ids = {rule.name: digest(rule.name) for rule in rules}
        self._silencers = {
            rule.name: {self._ids[other.name] for other in rules if other.silences(rule)} for rule in rules
        }
        # When rules of one group match together, the most urgent one speaks for the rest.
        self._by_urgency = sorted(enumerate(rules), key=lambda item: -SEVERITIES.index(item[1].severity))

    def check(self, analysis: Analysis, conversation: Conversation) -> list[Alert]:
        state = decode_state(conversation.rules)
        state.adopt(self._conditions)
        mark = _mark(analysis)
        earlier = [each for each in state.marks if each.speaker == mark.speaker]
        state.add_mark(mark)

        alerts = []
        for bit, rule in self._by_urgency:
            if analysis.message.role not in rule.roles:
                continue
            history = [
                each for each in earlier if rule.within is None or mark.seconds_since(each) <= rule.within
            ]
            valences = [each.valence / _VALENCE_SCALE for each in history]
            if not rule.matches(analysis, valences):
                continue
            mark.matched |= 1 << bit
            troubles = self._troubles(rule, mark, state)
            if rule.recovery_from and not troubles:
                continue
            since = max((firing.turn for firing in troubles), default=-1)
            window = [each for each in [*history, mark][-rule.window :] if each.turn > since]
            turns = [each.turn for each in window if each.matched >> bit & 1]
            if len(turns) < rule.count or self._is_cooling(rule, mark, state):
                continue
            for firing in troubles:
                firing.recovered = True
            state.add_firing(self._ids[rule.name], mark)
            finding = Finding(rule, analysis, turns, len(window), valences)
            alerts.append(write_alert(finding, conversation.recent, self.mask_quotes))

        conversation.rules = encode_state(state)
        return alerts

    def _troubles(self, rule: Rule, mark: Mark, state: RuleState) -> list[Firing]:
        """The speaker's alerts that this rule would report a recovery from."""
        watched = {self._ids[name] for name in rule.recovery_from}
        return [
            firing
            for firing in state.firings
            if firing.rule in watched and firing.speaker == mark.speaker and not firing.recovered
        ]

    def _is_cooling(self, rule: Rule, mark: Mark, state: RuleState) -> bool:
        return any(
            firing.rule in self._silencers[rule.name]
            and (rule.cooldown_per == "conversation" or firing.speaker == mark.speaker)
            and mark.seconds_since(firing) < rule.cooldown
            for firing in state.firings
        )


def _mark(analysis: Analysis) -> Mark:
    message = analysis.message
    time = int(message.timestamp.timestamp()) if message.timestamp else None
    # With the role, since a customer and an agent may share a first name.
    speaker = digest([message.role, message.speaker])
    return Mark(analysis.turn, time, speaker, round(analysis.emotion.valence * _VALENCE_SCALE))
