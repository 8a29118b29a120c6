"""Conversations whose results are given, not found by a model: for the tests of the rules."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from agent.engine.analysis import Analysis, Cause, Emotion, Evidence
from agent.engine.controls import Handled, Tick
from agent.engine.conversation import Conversation
from agent.engine.engine import conclude, obey
from agent.engine.messages import Message
from agent.engine.rules import Rule, RuleSet, load_rules
from models.labels import CAUSES, EMOTIONS, SIGNALS, VALENCE

LABELS = SimpleNamespace(emotions=EMOTIONS, causes=CAUSES, signals=SIGNALS)
START = datetime(2026, 1, 5, 10, tzinfo=UTC)


def minute(count):
    return START + timedelta(minutes=count)


class Chat:
    """`Chat().say("ana", anger=0.9, leaving=0.8, risk=0.7)` gives the default rules' alerts."""

    def __init__(self, rules=None):
        self.rules, self.state, self.events = rules or load_rules(None, LABELS), Conversation(), []

    def say(
        self,
        speaker="ana",
        text=None,
        role="user",
        at=None,
        *,
        cause="none",
        sure=0.9,
        risk=0.0,
        topics=(),
        focus=None,
        fields=(),
        **scores,
    ):
        """`scores` are emotions and signals; what is left of the emotions' probability is neutral."""
        turn, is_user = self.state.turn + 1, role == "user"
        signals = {name: scores.pop(name, 0.0) for name in SIGNALS}
        scores = dict.fromkeys(EMOTIONS, 0.0) | {"neutral": 1 - sum(scores.values())} | scores
        leader = max(scores, key=scores.get)
        valence = sum(VALENCE[label] * score for label, score in scores.items())
        emotion = Emotion(leader, scores[leader], scores, valence, False, signals, risk if is_user else None)
        causes = dict.fromkeys(CAUSES, 0.0) | {cause: sure}
        why = Cause(cause, sure, causes, leader, [Evidence(f"m{turn}", 1.0)], dict(topics))
        message = Message("c", f"m{turn}", speaker, text or f"text {turn}", role, at, **dict(fields))
        analysis = Analysis(message, turn, "model", emotion, why if is_user else None, focus)
        return self._keep(conclude(analysis, self.state, self.rules))

    def fired(self, *arguments, **keywords):
        return [alert.rule for alert in self.say(*arguments, **keywords)]

    def steps(self, *arguments, **keywords):
        return [(alert.rule, alert.incident.step) for alert in self.say(*arguments, **keywords)]

    def wait(self, until):
        return self.obey(Tick("c", f"m{self.state.turn}", until))

    def handle(self, incident=None):
        return self.obey(Handled("c", f"h{len(self.events)}", incident))

    def obey(self, control):
        return self._keep(obey(control, self.state, self.rules))

    def _keep(self, applied):
        self.events += applied.events
        return applied.alerts


def chat_with(*others, **fields):
    """With a rule named "r" that has these fields."""
    return Chat(RuleSet([Rule(name="r", **fields), *others]))
