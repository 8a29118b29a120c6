"""Which conversation needs a person most, and who in it: open incidents first, then risk."""

import math
from collections.abc import Sequence

from agent.history.shapes import Summary, TranscriptMessage

HALF_LIFE_SECONDS = 6 * 3600
TREND_POINTS = 12
_FLOOR = {"critical": 0.8, "warning": 0.55}
_TIER = {"critical": 2_000_000, "warning": 1_000_000}  # beyond any rank without an incident
_WATCH_FROM_RISK = 0.35
_WATCH_FROM_UNHAPPINESS = 0.5
_LEAST_NEED = 0.02
_PREVIEW_CHARACTERS = 140

Person = tuple[str, str]  # a role and an id


def neediest(unhandled: Sequence[TranscriptMessage]) -> Person | None:
    by_person: dict[Person, list[TranscriptMessage]] = {}
    for message in reversed(unhandled):
        if message.role == "user":
            by_person.setdefault((message.role, message.speaker_id), []).insert(0, message)
    return max(by_person, key=lambda person: _need(by_person[person]), default=None)


def describe(summary: Summary, theirs: Sequence[TranscriptMessage]) -> None:
    """Fill in what one person's latest messages say."""
    newest_first = theirs[::-1]
    if theirs:
        summary.speaker, summary.speaker_id = theirs[-1].speaker, theirs[-1].speaker_id
    summary.trend = [round(message.emotion.valence, 2) for message in theirs if message.emotion]
    text = next((message.text for message in newest_first if message.text), "")
    summary.preview = " ".join(text.split())[:_PREVIEW_CHARACTERS]
    if emotion := next((message.emotion for message in newest_first if message.emotion), None):
        summary.emotion, summary.valence, summary.risk = emotion.emotion, emotion.valence, emotion.risk
    causes = [message.cause.cause for message in newest_first if message.cause]
    # "Thanks" and "hello?" have no cause, and do not change what the conversation is about.
    summary.cause = next((cause for cause in causes if cause != "none"), "none" if causes else None)


def rate(summary: Summary, unhandled: Sequence[TranscriptMessage]) -> None:
    """Fill in the level and the rank, from the incidents and from its speaker's unhandled messages."""
    seconds = summary.updated.timestamp()
    if summary.incidents:
        gravest = summary.incidents[0]
        need = _need(unhandled) if gravest.risk is None else gravest.risk
        summary.level = "critical" if gravest.severity == "critical" else "warning"
        summary.alert, summary.cause = gravest.summary, gravest.cause or summary.cause
        summary.speaker, summary.speaker_id, summary.risk = gravest.person, gravest.person_id, gravest.risk
        summary.attention = round(_FLOOR[summary.level] + 0.2 * need, 3)
        summary.rank = _TIER[summary.level] + round(need, 4) * 100_000 + seconds / 1e9
    else:
        need = _need(unhandled)
        watch_from = _WATCH_FROM_UNHAPPINESS if summary.risk is None else _WATCH_FROM_RISK
        summary.level = "watch" if need >= watch_from else "calm"
        summary.attention = round(0.5 * need, 3)
        # The logarithm of a need that halves with time, less the present, which is the same for all.
        summary.rank = round(math.log2(need + _LEAST_NEED) + seconds / HALF_LIFE_SECONDS, 7)


def _need(theirs: Sequence[TranscriptMessage]) -> float:
    """A user's risk or, from a bundle that gives none, how unhappy they sound of late."""
    emotions = [message.emotion for message in theirs if message.emotion and message.role == "user"]
    if not emotions:
        return 0
    if emotions[-1].risk is not None:
        return emotions[-1].risk
    weights = [2**index for index in range(len(emotions))]
    mood = sum(weight * it.valence for weight, it in zip(weights, emotions, strict=True)) / sum(weights)
    return max(0, -mood)
