"""Turns the rules that fired into a sentence that leads with what happened, and quotes the messages."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from datetime import datetime

from agent.engine.analysis import Alert, Analysis, Incident, Quote, Severity
from agent.engine.conversation import Conversation, Recent
from agent.engine.excerpts import quoted_text
from agent.engine.messages import Role
from agent.engine.rules.conditions import Conditions, Situation, baseline
from agent.engine.rules.masking import mask
from agent.engine.rules.matching import Finding
from agent.engine.rules.situation import by_turn
from agent.engine.rules.state import Subject

MAX_QUOTES = 3

_SIGNALS = {
    "struggling": "has a problem that is not getting solved",
    "wants_human": "asks for a person or a manager",
    "leaving": "may leave",
    "legal": "threatens a formal complaint or legal action",
    "urgent": "reports something urgent",
    "hostile": "is being hostile",
    "self_harm": "may harm themselves",
    "repeating": "has to repeat themselves",
    "resolved": "says that it is resolved",
}
_ADJECTIVES = {
    "anger": "angry",
    "disgust": "disgusted",
    "fear": "worried",
    "joy": "pleased",
    "neutral": "calm",
    "sadness": "sad",
    "surprise": "surprised",
}
_CAUSES = {
    "academic": "their studies",
    "account_access": "access to their account",
    "career": "their career",
    "delivery": "a delivery",
    "finance": "money",
    "illness_death": "illness or a death",
    "partner_children": "their partner or children",
    "product_fault": "a product fault",
    "work_stress": "stress at work",
}
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))
_DIRECTION_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")


def write_alert(
    findings: Sequence[Finding],
    rules: Sequence[str],
    severity: Severity,
    incident: Incident | None,
    conversation: Conversation,
    mask_quotes: bool,
) -> Alert:
    """The first finding leads. `rules` names all that the alert speaks for."""
    first = findings[0]
    rule, writer, subject = first.rule, first.writer, first.subject
    return Alert(
        message_id=subject.message_id,
        speaker=first.situation.analysis.message.speaker if first.situation else writer.name,
        speaker_id=writer.id,
        role=writer.role,
        turn=subject.turn,
        rule=rule.name,
        also=tuple(name for name in rules if name != rule.name),
        severity=severity,
        summary=f"{_sentence(findings)}. {rule.advice}".strip(),
        emotion=subject.emotion,
        cause=subject.cause,
        topics=subject.topics,
        risk=subject.risk,
        evidence=_quotes(first, conversation, mask_quotes),
        incident=incident,
        time=first.time,
    )


def handled_alert(incident: Incident, subject: Subject, time: datetime | None) -> Alert:
    return Alert(
        message_id=subject.message_id,
        speaker=incident.person,
        speaker_id=incident.person_id,
        role=incident.role,
        turn=subject.turn,
        rule="handled",
        severity="info",
        summary=f"{_name(incident.person, incident.role)}'s incident was marked handled.",
        emotion=subject.emotion,
        cause=subject.cause,
        topics=subject.topics,
        evidence=[],
        incident=incident,
        time=time,
    )


def _sentence(findings: Sequence[Finding]) -> str:
    first = findings[0]
    who = _name(first.person.name, first.person.role)
    distinct: dict[str, Finding] = {}
    for each in findings:  # the rules of a group say much the same
        distinct.setdefault(each.rule.group or each.rule.name, each)
    *others, last = dict.fromkeys(map(_predicate, distinct.values()))
    sentence = f"{who} {', '.join(others)} and {last}" if others else f"{who} {last}"
    cause = first.subject.cause
    if not cause or first.rule.recovery_from or first.person is not first.writer:
        return sentence
    return (
        f"{sentence}{' about' if last == 'wrote' else ', over'} {_CAUSES.get(cause, cause.replace('_', ' '))}"
    )


def _name(name: str, role: Role) -> str:
    name = " ".join(_DIRECTION_CONTROLS.sub("", name).split())
    if any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in name):
        # The mark keeps the sentence left to right for a reader that guesses from its first letter.
        name = f"\u200e\u2068{name}\u2069"
    return name if role == "user" else f"{name} ({role})"


def _predicate(finding: Finding) -> str:
    rule, count = finding.rule, len(finding.turns)
    if finding.person is not finding.writer:
        return rule.says or f"is the target of {count} people"
    if rule.says and rule.about == "writer":
        return rule.says
    if rule.recovery_from:
        return "sounds better now"
    if not finding.situation:
        return f"has waited {_duration(rule.waiting or 0)} for an answer"
    predicate = _shown(rule, finding, finding.situation) or "wrote"
    if rule.speakers:
        return f"{predicate}, like {count - 1} other{'s' if count > 2 else ''}"
    if count == 1:
        return predicate
    if count == finding.looked_at:
        return f"{predicate} in {count} messages in a row"
    return f"{predicate} in {count} of their last {finding.looked_at} messages"


def _shown(conditions: Conditions, finding: Finding, situation: Situation) -> str | None:
    """What the message showed, by the most telling of the conditions that it met."""
    analysis = situation.analysis
    if signal := conditions.strongest_signal(analysis):
        return _SIGNALS.get(signal, f"shows {signal}")
    if conditions.phrases:
        return f"wrote “{conditions.phrase_in(situation.words)}”"
    if topics := [name for name in analysis.topics if name in conditions.topics]:
        return f"brings up {topics[0].replace('_', ' ')}"
    if conditions.bot_repeats:
        return "is stuck with a bot that repeats itself"
    if conditions.unanswered:
        return f"has had no answer to {situation.unanswered} message{'s' if situation.unanswered > 1 else ''}"
    if conditions.min_risk is not None:
        return _trouble(analysis)
    if conditions.valence_drop:
        return (
            f"fell in mood from {baseline(finding.earlier_valences):+.1f} to {analysis.emotion.valence:+.1f}"
        )
    if conditions.emotions and len(finding.emotions) == 1 and analysis.emotion.emotion in conditions.emotions:
        return _sounds(analysis.emotion.emotion)
    valence = analysis.emotion.valence
    if conditions.emotions or conditions.max_valence is not None or conditions.min_valence is not None:
        return "sounds " + ("unhappy" if valence < 0 else "pleased" if valence > 0.5 else "calm")
    met = (each for each in conditions.any_of if each.matches(situation, finding.earlier_valences))
    return next((_shown(each, finding, situation) for each in met), None)


def _trouble(analysis: Analysis) -> str:
    """Risk says how much, not what."""
    emotion = analysis.emotion
    if emotion.valence <= -0.5 and emotion.confidence >= 0.5:
        return _sounds(emotion.emotion)
    shown = (name for name in ("repeating", "struggling") if emotion.signals.get(name, 0.0) >= 0.5)
    return _SIGNALS.get(next(shown, ""), "needs someone")


def _sounds(emotion: str) -> str:
    return f"sounds {_ADJECTIVES[emotion]}" if emotion in _ADJECTIVES else f"shows {emotion}"


def _duration(seconds: float) -> str:
    unit, size = next((each for each in _UNITS if seconds % each[1] == 0), _UNITS[-1])
    return f"{seconds / size:g} {unit}{'' if seconds == size else 's'}"


def _quotes(finding: Finding, conversation: Conversation, mask_quotes: bool) -> list[Quote]:
    """The messages behind it, newest first, then the writer's one that says most about the cause.

    Earlier texts come from `recent` alone, so one that was erased is never quoted.
    """
    recent = by_turn(conversation)
    chosen = [recent[turn] for turn in reversed(finding.turns) if turn in recent and recent[turn].text]
    if any(part.bot_repeats for part in finding.rule.parts):
        chosen += [kept for kept in recent.values() if kept.role == "bot" and kept.text][-1:]
    weights = dict.fromkeys(chosen[:MAX_QUOTES], 1.0)
    cause = finding.situation.analysis.cause if finding.situation else None
    if cause and finding.subject.cause and not finding.rule.recovery_from and not finding.rule.speakers:
        writer = (finding.writer.role, finding.writer.id)
        own = {each.message_id: each for each in recent.values() if (each.role, each.person_id) == writer}
        strongest = next((each for each in cause.evidence if each.message_id in own), None)
        if strongest and own[strongest.message_id].text:
            weights.setdefault(own[strongest.message_id], strongest.weight)
    hide = mask if mask_quotes else str
    return [
        Quote(kept.message_id, weight, kept.speaker, _quoted(kept, finding, hide))
        for kept, weight in weights.items()
    ]


def _quoted(kept: Recent, finding: Finding, hide: Callable[[str], str]) -> str:
    situation = finding.situation
    if not situation or kept.message_id != finding.subject.message_id:
        return quoted_text(kept.text, None, None, hide)
    phrases = (part.phrase_in(situation.words) for part in finding.rule.parts if part.phrases)
    analysis = situation.analysis
    return quoted_text(analysis.message.own_words, analysis, next(filter(None, phrases), None), hide)
