"""Finds the rules that a message fires, counting earlier messages where a rule asks for several."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from agent.engine.analysis import Analysis
from agent.engine.conversation import Conversation
from agent.engine.rules.conditions import BASELINE_MESSAGES, Situation
from agent.engine.rules.rule import Rule
from agent.engine.rules.situation import target_of
from agent.engine.rules.state import LOOK_BACK, Mark, Person, RuleState, Subject

SURE_OF_CAUSE = 0.6
_VALENCE_SCALE = 10_000


@dataclass(eq=False)
class Finding:
    """A rule that fires. Whether the team hears of it is for the person's incident to say."""

    rule: Rule
    person: Person  # whose incident it is
    writer: Person
    subject: Subject
    time: datetime | None
    turns: list[int]  # of the messages behind it, oldest first
    situation: Situation | None = None  # none if time fired it
    emotions: set[str] = field(default_factory=set)  # of those messages
    looked_at: int = 1
    earlier_valences: Sequence[float] = ()


class Matcher:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = [(rule, rule.fingerprint) for rule in rules]
        self._compares = any(part.valence_drop for rule in rules for part in rule.parts)
        self._own_window = max([BASELINE_MESSAGES + 1, *(rule.window for rule in rules)])
        self._counted = {fingerprint for rule, fingerprint in self._rules if rule.count > 1}
        self._crowd_window = max((rule.window for rule in rules if rule.speakers), default=0)

    def find(
        self, situation: Situation, writer: Person, state: RuleState, conversation: Conversation
    ) -> list[Finding]:
        analysis = situation.analysis
        writer.messages += 1
        valence = round(analysis.emotion.valence * _VALENCE_SCALE)
        mark = Mark(analysis.turn, state.clock.now, writer.messages, valence, analysis.emotion.emotion, [])
        earlier, writer.marks = writer.marks, [*writer.marks, mark]

        findings = []
        for rule, fingerprint in self._rules:
            if analysis.message.role not in rule.roles:
                continue
            valences = [each.valence / _VALENCE_SCALE for each in earlier if _is_within(rule, each, mark)]
            if not rule.matches(situation, valences):
                continue
            if rule.count > 1 or rule.speakers:
                mark.matched.append(fingerprint)
            if rule.speakers:
                marks = _crowd(rule, fingerprint, mark, state)
            else:
                marks = [*_run(rule, fingerprint, mark, earlier), mark]
            if len(marks) < (rule.speakers or rule.count):
                continue
            turns = [each.turn for each in marks]
            target = target_of(turns, conversation) if rule.about == "target" else None
            finding = Finding(
                rule,
                state.person(target.role, target.person_id, target.speaker) if target else writer,
                writer,
                subject_of(analysis, rule),
                analysis.message.timestamp,
                turns,
                situation,
                emotions={each.emotion for each in marks},
                looked_at=mark.number - marks[0].number + 1,
                earlier_valences=valences,
            )
            findings.append(finding)
        self._prune(state, analysis.turn)
        return findings

    def _prune(self, state: RuleState, turn: int) -> None:
        def is_needed(mark: Mark, person: Person) -> bool:
            age, later = turn - mark.turn, person.messages - mark.number
            if age >= LOOK_BACK or later >= self._own_window:
                return False
            is_counted = not self._counted.isdisjoint(mark.matched)
            is_baseline = self._compares and later < BASELINE_MESSAGES
            return is_counted or is_baseline or (bool(mark.matched) and age < self._crowd_window)

        for person in state.people:
            if person.marks:
                person.marks = [mark for mark in person.marks if is_needed(mark, person)]


def subject_of(analysis: Analysis, rule: Rule | None = None) -> Subject:
    """It has a cause only if the model is sure of it, or the rule asked for it."""
    cause = None
    if found := analysis.cause:
        sure = found.cause if found.confidence >= SURE_OF_CAUSE else None
        cause = max(rule.causes if rule else (), key=lambda label: found.scores.get(label, 0.0), default=sure)
    return Subject(
        analysis.message.message_id,
        analysis.turn,
        analysis.emotion.emotion,
        None if cause == "none" else cause,
        analysis.topics,
        analysis.emotion.risk,
    )


def _run(rule: Rule, fingerprint: int, mark: Mark, earlier: Sequence[Mark]) -> list[Mark]:
    return [
        each
        for each in earlier
        if fingerprint in each.matched
        and mark.number - each.number < rule.window
        and _is_within(rule, each, mark)
    ]


def _crowd(rule: Rule, fingerprint: int, mark: Mark, state: RuleState) -> list[Mark]:
    """Each speaker's latest match. A crowd is counted once: the next alert needs a whole new one."""
    matches = [
        [
            each
            for each in person.marks
            if fingerprint in each.matched
            and mark.turn - each.turn < rule.window
            and _is_within(rule, each, mark)
        ]
        for person in state.people
    ]
    latest = sorted((own[-1] for own in matches if own), key=lambda each: each.turn)
    if len(latest) >= (rule.speakers or 0):
        for each in (each for own in matches for each in own):
            each.matched.remove(fingerprint)
    return latest


def _is_within(rule: Rule, earlier: Mark, mark: Mark) -> bool:
    return rule.within is None or mark.time - earlier.time <= rule.within.milliseconds
