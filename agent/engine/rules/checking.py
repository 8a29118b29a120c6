"""Runs a set of rules on a conversation: at each message, as time passes, and when it is handled."""

from collections.abc import Sequence
from datetime import datetime

from agent.engine.analysis import Alert, Analysis, Step, Wait
from agent.engine.controls import Handled, Reopen
from agent.engine.conversation import Conversation
from agent.engine.rules import incidents
from agent.engine.rules.clock import to_datetime, to_timestamp
from agent.engine.rules.matching import Finding, Matcher
from agent.engine.rules.migration import open_state
from agent.engine.rules.rule import Rule, urgency
from agent.engine.rules.situation import best_name, observe
from agent.engine.rules.state import Firing, RuleState, Shelf, encode_state, incident_id
from agent.engine.rules.waiting import end_countdowns, pending_waits, start_countdowns
from agent.engine.rules.wording import handled_alert, write_alert


class RuleSet:
    """The result depends on the inputs alone, so every command and every retry fires the same alerts."""

    def __init__(self, rules: Sequence[Rule], mask_quotes: bool = True, merge_alerts: bool = False) -> None:
        self.rules = tuple(rules)
        self.mask_quotes, self.merge_alerts = mask_quotes, merge_alerts
        self._by_name = {rule.name: rule for rule in rules}
        self._matcher = Matcher(rules)
        self._resolvable = {name for rule in rules for name in rule.recovery_from}

    def check(self, analysis: Analysis, conversation: Conversation) -> tuple[list[Alert], list[Wait]]:
        """The alerts that a message fires, and those that silence would. It is the last of `recent`."""
        message = analysis.message
        state = open_state(conversation.rules, message.conversation_id, self.rules)
        timestamp = to_timestamp(message.timestamp) if message.timestamp else None
        state.clock.advance(timestamp, may_be_stuck=not message.timed_on_arrival)
        situation = observe(analysis, conversation.recent, state)
        writer = state.person(message.role, message.person_id, best_name(conversation.recent))
        findings = self._matcher.find(situation, writer, state, conversation)

        troubles = [each for each in findings if not each.rule.recovery_from]
        alerts = []
        for finding in findings:
            if finding.rule.recovery_from:
                alerts += self._recover(finding, troubles, conversation)
        immediate = [each for each in troubles if each.rule.waiting is None]
        for together in self._grouped(immediate):
            alerts += self._raise(together, state.clock.now, state, message.conversation_id, conversation)
        end_countdowns(situation, state, conversation, self._by_name)
        start_countdowns(situation, [each.rule for each in troubles], writer, state, self._by_name)

        self._forget_notes(state)
        conversation.rules = encode_state(state)
        return alerts, pending_waits(state)

    def pass_time(self, conversation_id: str, conversation: Conversation, until: datetime) -> list[Alert]:
        """The alerts that fall due if nothing is written until then."""
        if not any(rule.waiting for rule in self.rules):
            return []
        state = open_state(conversation.rules, conversation_id, self.rules)
        now = state.clock.time_at(to_timestamp(until))
        overdue = [
            (countdown, self._by_name[name], person)
            for person in state.people
            for name, countdown in person.countdowns.items()
            if countdown.due <= now and name in self._by_name
        ]
        alerts = []
        for countdown, rule, person in sorted(overdue, key=lambda each: each[0].due):
            del person.countdowns[rule.name]
            assert person.subject
            turns = sorted({countdown.turn, person.subject.turn})
            finding = Finding(rule, person, person, person.subject, to_datetime(countdown.timestamp), turns)
            alerts += self._raise([finding], countdown.due, state, conversation_id, conversation)
        if overdue:
            conversation.rules = encode_state(state)
        return alerts

    def mark_handled(self, handled: Handled, conversation: Conversation) -> list[Alert]:
        if not conversation.rules:
            return []
        state = open_state(conversation.rules, handled.conversation_id, self.rules)
        alerts = []
        for person in state.people:
            if handled.incident not in (None, person.incident):
                continue
            if person.incident or person.countdowns:
                person.shelf = Shelf(person.incident, person.reported_risk, person.firings, person.countdowns)
            person.countdowns, state.bot_repeats = {}, 0
            reasons = [name for name, firing in person.firings.items() if firing.severity != "info"]
            # An incident from version 1 has no subject, and nobody was told its id.
            if (incident := incidents.resolve(person, reasons, "handled")) and person.subject:
                alerts.append(handled_alert(incident, person.subject, handled.timestamp))
        conversation.rules = encode_state(state)
        return alerts

    def reopen(self, undone: Reopen, conversation: Conversation) -> None:
        if not conversation.rules:
            return
        state = open_state(conversation.rules, undone.conversation_id, self.rules)
        for person in state.people:
            if not (shelf := person.shelf) or person.incident:
                continue
            if shelf.incident in undone.incidents if shelf.incident else undone.is_whole:
                person.incident, person.reported_risk, person.shelf = (
                    shelf.incident,
                    shelf.reported_risk,
                    None,
                )
                person.firings |= shelf.firings
                person.countdowns |= shelf.countdowns
        conversation.rules = encode_state(state)

    def _grouped(self, findings: Sequence[Finding]) -> list[list[Finding]]:
        """The findings that make one alert together, the gravest first."""
        groups: dict[object, list[Finding]] = {}
        for each in sorted(findings, key=lambda each: (-urgency(each.rule.severity), each.rule.catch_all)):
            is_merged = self.merge_alerts and each.rule.severity != "info"
            groups.setdefault(id(each.person) if is_merged else each.rule.name, []).append(each)
        return list(groups.values())

    def _raise(
        self,
        findings: Sequence[Finding],
        time: int,
        state: RuleState,
        conversation_id: str,
        conversation: Conversation,
    ) -> list[Alert]:
        person, subject = findings[0].person, findings[0].subject
        risk = subject.risk if person is findings[0].writer else None
        new = [each for each in findings if incidents.is_new(each.rule, person, risk, self._by_name)]
        due = [
            each
            for each in findings
            if (each.rule.worse_by and each in new)
            or not incidents.is_cooling(each.rule, person, time, state, self._by_name)
        ]
        if not due:
            return []
        # A catch-all rule may make an alert graver, but any other says better what happened.
        specific = [each for each in findings if not each.rule.catch_all]
        speaking = [each for each in specific if each in due] or specific or due[:1]
        severity = max((each.rule.severity for each in (*due, *speaking)), key=urgency)
        for each in speaking:
            earlier = person.firings.get(each.rule.name)
            gravest = max(severity, earlier.severity, key=urgency) if earlier else severity
            person.firings[each.rule.name] = Firing(conversation.turn, time, gravest)

        incident = None
        if severity != "info":
            step: Step = "opened" if not person.incident else "worse" if new else "repeated"
            person.incident = person.incident or incident_id(conversation_id, subject.message_id, person)
            person.reported_risk = max(risk or 0.0, person.reported_risk or 0.0)
            if not person.countdowns or person is findings[0].writer:
                person.subject = subject
            incident = incidents.describe(person, step)
        also = [each.rule.name for each in findings if each in due or each in speaking]
        return [write_alert(speaking, also, severity, incident, conversation, self.mask_quotes)]

    def _recover(
        self, finding: Finding, troubles: Sequence[Finding], conversation: Conversation
    ) -> list[Alert]:
        rule, person = finding.rule, finding.person
        if any(each.rule.name in rule.recovery_from and each.rule.waiting is None for each in troubles):
            return []  # "It works now, but we are leaving anyway."
        # Nothing else could resolve the alert of a rule that has left the file.
        names = [name for name in person.firings if name in rule.recovery_from or name not in self._by_name]
        since = max((person.firings[name].turn for name in names), default=0)
        if sum(turn > since for turn in finding.turns) < rule.count:
            return []
        person.countdowns = {
            name: each for name, each in person.countdowns.items() if name not in rule.recovery_from
        }
        if not names:
            return []
        incident = incidents.resolve(person, names, "recovered")
        return [write_alert([finding], [], rule.severity, incident, conversation, self.mask_quotes)]

    def _forget_notes(self, state: RuleState) -> None:
        """An `info` alert opens no incident, so only its cooldown or a recovery needs it."""
        for person in state.people:
            for name, firing in list(person.firings.items()):
                if firing.severity == "info" and name not in self._resolvable:
                    rule = self._by_name.get(name)
                    if not rule or state.clock.now - firing.time >= rule.cooldown.milliseconds:
                        del person.firings[name]
