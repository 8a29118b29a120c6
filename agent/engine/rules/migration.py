"""Opens the rules' stored state, also as version 1 wrote it: cooldowns and matches carry over."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from agent.engine.analysis import Severity
from agent.engine.rules.clock import UNTIMED_STEP, Clock, Source
from agent.engine.rules.rule import Rule
from agent.engine.rules.state import (
    VERSION,
    Firing,
    Mark,
    Person,
    RuleState,
    decode_state,
    digest,
    incident_id,
)

_DEFAULT_RULES_1: dict[str, Severity] = {
    "upset": "warning",
    "outburst": "warning",
    "worried": "warning",
    "escalating": "critical",
}


class _Versioned(msgspec.Struct, array_like=True):
    version: int


class _Mark1(NamedTuple):
    turn: int
    time: int | None  # in seconds
    speaker: int
    valence: int
    matched: int  # bit i is set if it met `conditions[i]`


class _Firing1(NamedTuple):
    turn: int
    time: int | None
    speaker: int
    rule: int
    recovered: bool


class _State1(NamedTuple):
    version: int
    conditions: list[int]
    marks: list[_Mark1]
    firings: list[_Firing1]


_decode_version = msgspec.msgpack.Decoder(_Versioned).decode


def check_state(stored: bytes) -> None:
    """Raise `msgspec.DecodeError` if it is damaged, or a later release wrote it."""
    open_state(stored, "", ())


def open_state(stored: bytes, conversation_id: str, rules: Sequence[Rule]) -> RuleState:
    if not stored:
        return RuleState()
    version = _decode_version(stored).version
    if version == VERSION:
        return decode_state(stored)
    if version == 1:
        return _from_version_1(msgspec.msgpack.decode(stored, type=_State1), conversation_id, rules)
    raise msgspec.ValidationError(f"the rules' state has version {version}; this release reads {VERSION}")


def _from_version_1(old: _State1, conversation_id: str, rules: Sequence[Rule]) -> RuleState:
    if not old.marks:
        return RuleState()
    last = old.marks[-1]

    def time_of(earlier: _Mark1 | _Firing1) -> int:
        if last.time is None or earlier.time is None:
            return (earlier.turn - last.turn) * UNTIMED_STEP
        return -abs(last.time - earlier.time) * 1000

    speakers = [each.speaker for each in old.firings] + [each.speaker for each in old.marks]
    people = {speaker: Person("user", str(speaker), "") for speaker in speakers}
    fingerprints = {_fingerprint_1(rule): rule.fingerprint for rule in rules}
    bits = {bit: fingerprints[each] for bit, each in enumerate(old.conditions) if each in fingerprints}
    for mark in old.marks:
        person = people[mark.speaker]
        person.messages += 1
        matched = [fingerprint for bit, fingerprint in bits.items() if mark.matched >> bit & 1]
        person.marks.append(Mark(mark.turn, time_of(mark), person.messages, mark.valence, "", matched))

    severities = _DEFAULT_RULES_1 | {rule.name: rule.severity for rule in rules if not rule.recovery_from}
    names = {digest(name): name for name in severities}
    for firing in old.firings:
        if firing.recovered or not (name := names.get(firing.rule)):
            continue
        person = people[firing.speaker]
        person.firings[name] = Firing(firing.turn, time_of(firing), severities[name])
        if severities[name] != "info":
            person.incident = incident_id(conversation_id, "", person)

    clock = Clock(0, [] if last.time is None else [Source(last.time * 1000, 0)])
    return RuleState(clock=clock, people=list(people.values()))


def _fingerprint_1(rule: Rule) -> int:
    emotion, cause = (rule.emotions, rule.threshold), (rule.causes, rule.cause_threshold)
    return digest([rule.roles, emotion, cause, rule.min_valence, rule.max_valence, rule.valence_drop])
