"""Turns a rule that fired into a sentence, with the messages behind it quoted."""

from collections.abc import Sequence
from typing import NamedTuple

from agent.engine.analysis import Alert, Analysis, Quote
from agent.engine.conversation import Recent
from agent.engine.rules.masking import mask
from agent.engine.rules.rule import Rule, baseline

MAX_QUOTES = 3
QUOTE_CHARACTERS = 160
_CAUSE_CONFIDENCE = 0.5  # a sentence names no cause that the model itself doubts

_ADJECTIVES = {
    "anger": "angry",
    "disgust": "disgusted",
    "fear": "worried",
    "joy": "pleased",
    "neutral": "calm",
    "sadness": "sad",
    "surprise": "surprised",
}
_TOPICS = {
    "academic": "their studies",
    "account_access": "access to their account",
    "career": "their career",
    "delivery": "a delivery",
    "finance": "money",
    "illness_death": "illness or a death",
    "partner_children": "their partner or children",
    "product_fault": "a faulty product",
    "work_stress": "stress at work",
}


class Finding(NamedTuple):
    rule: Rule
    analysis: Analysis
    turns: list[int]  # of the matching messages, ending with this one
    looked_at: int
    earlier_valences: list[float]


def write_alert(finding: Finding, recent: Sequence[Recent], mask_quotes: bool) -> Alert:
    rule, analysis = finding.rule, finding.analysis
    emotion = max(rule.emotions, key=lambda label: analysis.emotion.scores.get(label, 0.0), default=None)
    emotion = emotion or analysis.emotion.emotion
    cause = _cause(rule, analysis)
    summary = f"{_sentence(finding, emotion, cause)}. {rule.advice}".strip()
    return Alert(rule.name, rule.severity, summary, emotion, cause, _quotes(finding, recent, mask_quotes))


def _cause(rule: Rule, analysis: Analysis) -> str | None:
    if not (cause := analysis.cause):
        return None
    return max(rule.causes, key=lambda label: cause.scores.get(label, 0.0), default=cause.cause)


def _sentence(finding: Finding, emotion: str, cause: str | None) -> str:
    rule, analysis = finding.rule, finding.analysis
    who = " ".join(analysis.message.speaker.split())
    if analysis.message.role != "user":
        who += f" ({analysis.message.role})"
    if rule.recovery_from:
        return f"{who} sounds better now"

    if rule.valence_drop:
        before, now = baseline(finding.earlier_valences), analysis.emotion.valence
        sentence = f"{who}'s mood fell from {before:+.1f} to {now:+.1f}"
    elif rule.emotions:
        sentence = (
            f"{who} sounds {_ADJECTIVES[emotion]}" if emotion in _ADJECTIVES else f"{who} shows {emotion}"
        )
    elif rule.max_valence is not None:
        sentence = f"{who} sounds {'unhappy' if analysis.emotion.valence < 0 else 'lukewarm'}"
    elif rule.min_valence is not None:
        sentence = f"{who} sounds {'pleased' if analysis.emotion.valence > 0 else 'calm'}"
    else:
        sentence = f"{who} wrote"

    if (count := len(finding.turns)) > 1:
        in_a_row = count == finding.looked_at
        sentence += (
            f" in {count} messages in a row"
            if in_a_row
            else f" in {count} of their last {finding.looked_at} messages"
        )
    is_sure = rule.causes or (analysis.cause and analysis.cause.confidence >= _CAUSE_CONFIDENCE)
    if cause and cause != "none" and is_sure:
        topic = _TOPICS.get(cause, cause.replace("_", " "))
        sentence += f" about {topic}" if sentence == f"{who} wrote" else f", apparently about {topic}"
    return sentence


def _quotes(finding: Finding, recent: Sequence[Recent], mask_quotes: bool) -> list[Quote]:
    """The matching messages, newest first, then the speaker's one that says most about the cause.

    Text comes from `recent` alone, so a message whose text was deleted is never quoted.
    """
    analysis = finding.analysis
    by_turn = {analysis.turn - age: kept for age, kept in enumerate(reversed(recent))}
    chosen = [by_turn[turn] for turn in reversed(finding.turns) if turn in by_turn]
    chosen = [kept for kept in chosen if kept.text][:MAX_QUOTES]
    weights = dict.fromkeys(chosen, 1.0)
    if analysis.cause and analysis.cause.cause != "none" and not finding.rule.recovery_from:
        own = {
            kept.message_id: kept for kept in recent if kept.speaker == analysis.message.speaker and kept.text
        }
        if strongest := next((each for each in analysis.cause.evidence if each.message_id in own), None):
            weights.setdefault(own[strongest.message_id], strongest.weight)
    return [
        Quote(kept.message_id, weight, kept.speaker, _shorten(mask(kept.text) if mask_quotes else kept.text))
        for kept, weight in weights.items()
    ]


def _shorten(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= QUOTE_CHARACTERS else text[: QUOTE_CHARACTERS - 1].rstrip() + "…"
