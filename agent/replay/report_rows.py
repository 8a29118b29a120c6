"""A report's data, as static/report/recording.js reads it.

Each message is a list, and an object for their conversation follows them. They are most of the file, so
they leave out names of fields and whatever the page can look up in a message.
"""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC

import msgspec

from agent.history.people import summarise
from agent.history.shapes import Person
from agent.replay.finished import Finished, Replayed, incidents_of
from agent.replay.wall_clock import WallClock

_LEAST_EVIDENCE = 0.1


class _Unusual(msgspec.Struct, omit_defaults=True):
    speaker_id: str | None = None  # where it is not the name
    signals: tuple[str, ...] = ()
    topics: tuple[str, ...] = ()
    truncated: bool = False


def add_rows(conversation: Finished, add: Callable[[object], None]) -> None:
    incidents = incidents_of(conversation.alerts)
    company = summarise(_added(conversation.messages, add), incidents, looking_back=True)
    endings = {incident.id: incident.ended for incident in incidents}
    alerts = [
        {
            **{name: getattr(alert, name) for name in ("message_id", "rule", "also", "severity", "summary")},
            "incident": alert.incident,
            "closed": alert.incident and endings[alert.incident.id],
        }
        for alert in conversation.alerts
    ]
    add(
        {
            "conversation_id": conversation.id,
            "tags": conversation.tags,
            "is_group": company.is_group,
            "people": list(map(_person, company.people)),
            "ended_unhappy": company.ended_unhappy,
            "turned_around": company.turned_around,
            "alerts": alerts,
        }
    )


def _added(messages: Iterable[Replayed], add: Callable[[object], None]) -> Iterator[Replayed]:
    clock = WallClock()
    for it in messages:
        emotion, cause = it.emotion, it.cause
        assert emotion
        # The time on the export's own clock, so that every reader sees the same, wherever they are.
        seconds = it.timestamp and int(clock.shown(it.timestamp).replace(tzinfo=UTC).timestamp())
        evidence = [
            (item.message_id, round(item.weight, 2))
            for item in (cause.evidence if cause and cause.cause != "none" else ())
            if item.weight >= _LEAST_EVIDENCE
        ]
        speaker_id = None if it.speaker_id == it.speaker else it.speaker_id
        add(
            [
                *(it.message_id, it.speaker, it.role, seconds, it.text),
                *(emotion.emotion, round(emotion.confidence, 2), round(emotion.valence, 3)),
                *(it.mood, round(it.need, 2), int(emotion.risk is not None)),
                cause and (cause.cause, round(cause.confidence, 2), evidence),
                _Unusual(speaker_id, it.signals, it.topics, emotion.truncated),
            ]
        )
        yield it


def _person(it: Person) -> list[object]:
    return [
        *(it.name, None if it.id == it.name else it.id, it.role, it.level, it.incident, it.ended, it.reasons),
        *(it.message_id, it.cause, it.cause_message_id, it.risk, it.need, it.last_mood),
    ]
