"""Which conversation needs a person most, and who in it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from agent.history.shapes import Line, RaisedAlert, Summary

HALF_LIFE_SECONDS = 6 * 3600
_FLOOR = {"critical": 0.8, "warning": 0.55}  # an open alert outranks any mood without one
_WATCH_FROM = 0.5  # a calm report of a problem has an unhappiness of about 0.4
_LEAST_ATTENTION = 0.02
_NEWEST_WEIGHT = 0.5
_PREVIEW_CHARACTERS = 140
_TREND_POINTS = 12


def summarise(
    blank: Summary, lines: Sequence[Line], unhandled: Sequence[Line], alerts: Sequence[RaisedAlert]
) -> Summary:
    """Fill in `blank` from the latest lines. `unhandled` and `alerts` came since it was marked handled."""
    moods = _moods(unhandled)
    alert = _open_alert(alerts, lines)
    speaker = alert.speaker if alert else min(moods, key=moods.__getitem__, default=None)
    unhappiness = max(0.0, -moods.get(speaker or "", 0.0))

    summary = blank
    if alert:
        summary.level = "critical" if alert.severity == "critical" else "warning"
        summary.alert = alert.summary
        summary.attention = round(_FLOOR[alert.severity] + 0.2 * unhappiness, 3)
    else:
        summary.level = "watch" if unhappiness >= _WATCH_FROM else "calm"
        summary.attention = round(0.5 * unhappiness, 3)
    summary.rank = _rank(summary.attention, summary.updated)
    summary.turns = max([len(lines), *(line.turn or 0 for line in lines)])
    users = [line for line in lines if line.role == "user"]

    summary.speaker = speaker or next((line.speaker for line in reversed(users or lines)), "")
    theirs = [line for line in lines if line.speaker == summary.speaker]
    summary.trend = [round(line.emotion.valence, 2) for line in theirs if line.emotion][-_TREND_POINTS:]
    newest_first = theirs[::-1]
    text = next((line.text for line in newest_first if line.text), "")
    summary.preview = " ".join(text.split())[:_PREVIEW_CHARACTERS]
    if emotion := next((line.emotion for line in newest_first if line.emotion), None):
        summary.emotion, summary.valence = emotion.emotion, emotion.valence
    causes = [line.cause.cause for line in newest_first if line.cause]
    # "Thanks" and "hello?" have no cause, and do not change what the conversation is about.
    summary.cause = next((cause for cause in causes if cause != "none"), "none" if causes else None)
    if alert and not newest_first:
        summary.emotion, summary.cause = alert.emotion, alert.cause
    return summary


def _moods(lines: Sequence[Line]) -> dict[str, float]:
    """Each user's valence, as an average in which later messages count for more."""
    totals: dict[str, float] = defaultdict(float)
    weights: dict[str, float] = defaultdict(float)
    for line in lines:
        if line.role == "user" and line.emotion:
            totals[line.speaker] = totals[line.speaker] * (1 - _NEWEST_WEIGHT) + line.emotion.valence
            weights[line.speaker] = weights[line.speaker] * (1 - _NEWEST_WEIGHT) + 1
    return {speaker: total / weights[speaker] for speaker, total in totals.items()}


def _open_alert(alerts: Sequence[RaisedAlert], lines: Sequence[Line]) -> RaisedAlert | None:
    """The gravest alert whose speaker has not recovered: no later `info` alert on a message of good mood."""
    unhappy = {line.message_id for line in lines if line.emotion and line.emotion.valence <= 0}
    still_open: list[RaisedAlert] = []
    for alert in alerts:
        if alert.severity in _FLOOR:
            still_open.append(alert)
        elif alert.message_id not in unhappy:
            still_open = [earlier for earlier in still_open if earlier.speaker != alert.speaker]
    return max(reversed(still_open), key=lambda alert: _FLOOR[alert.severity], default=None)


def _rank(attention: float, updated: datetime) -> float:
    """The logarithm of attention that halves with time, less the present, which is the same for all."""
    return round(math.log2(max(attention, _LEAST_ATTENTION)) + updated.timestamp() / HALF_LIFE_SECONDS, 7)
