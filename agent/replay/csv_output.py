"""The results as CSV: one row a message, or one row a conversation."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import IO

from agent.engine.engine import Outcome
from agent.engine.moods import signals_of
from agent.history.people import summarise
from agent.replay.finished import Conversations, Finished, Replayed, incidents_of
from agent.replay.wall_clock import WallClock
from agent.spreadsheets import as_text

_MESSAGE_COLUMNS = """conversation_id message_id turn timestamp speaker role text
    emotion confidence valence cause cause_confidence alerts"""
_LATER_COLUMNS = "speaker_id tags risk signals topics needed_someone"  # the last is for users to fill in
_CONVERSATION_COLUMNS = """conversation_id started ended messages needed_someone level people reasons causes
    topics signals peak_risk incidents recovered alerts ended_unhappy turned_around"""


class MessageRows:
    def __init__(self, file: IO[str], emotions: Sequence[str], signals: Sequence[str]) -> None:
        self._file, self._emotions, self._signals = file, emotions, signals
        header = [
            *_MESSAGE_COLUMNS.split(),
            *(f"score_{label}" for label in emotions),
            *_LATER_COLUMNS.split(),
            *(f"signal_{name}" for name in signals),
        ]
        _write(file, [header])

    def add(self, outcomes: Iterable[Outcome]) -> None:
        _write(self._file, map(self._cells, outcomes))

    def _cells(self, outcome: Outcome) -> list[object]:
        analysis = outcome.analysis
        message, emotion, cause = analysis.message, analysis.emotion, analysis.cause
        tags = message.tags | analysis.tags  # with those that it removed, so that the file replays alike
        return [
            *(message.conversation_id, message.message_id, analysis.turn, message.timestamp),
            *(message.speaker, message.role, message.text),
            *(emotion.emotion, emotion.confidence, emotion.valence),
            *((cause.cause, cause.confidence) if cause else (None, None)),
            [rule for alert in outcome.alerts for rule in (alert.rule, *alert.also)],
            *(emotion.scores[label] for label in self._emotions),
            message.speaker_id,
            json.dumps(tags, ensure_ascii=False) if tags else None,
            *(emotion.risk, signals_of(emotion, message.role), analysis.topics, None),
            *(emotion.signals.get(name) for name in self._signals),
        ]


def write_conversations(file: IO[str], conversations: Conversations) -> None:
    names = sorted(conversations.tag_names)
    _write(file, [[*_CONVERSATION_COLUMNS.split(), *(f"tags.{name}" for name in names)]])
    _write(file, ([*_conversation_cells(it), *map(it.tags.get, names)] for it in conversations))


def _conversation_cells(conversation: Finished) -> list[object]:
    seen, incidents = _Seen(), incidents_of(conversation.alerts)
    company = summarise(seen.reading(conversation.messages), incidents, looking_back=True)
    people = [it for it in company.people if it.level != "calm"] or company.people
    return [
        *(conversation.id, seen.started, seen.ended, conversation.turns),
        *(int(bool(incidents)), company.level, [person.name for person in people]),
        list(dict.fromkeys(reason for incident in incidents for reason in incident.reasons)),
        [person.cause or "none" for person in people],
        *(list(seen.topics), list(seen.signals), seen.peak_risk),
        *(len(incidents), sum(it.ended == "recovered" for it in incidents), len(conversation.alerts)),
        *(int(company.ended_unhappy), int(company.turned_around)),
    ]


class _Seen:
    """What a conversation's row takes from its messages, as they pass on their way to the summary."""

    def __init__(self) -> None:
        self.started: datetime | None = None
        self.ended: datetime | None = None
        self.peak_risk: float | None = None
        self.topics: dict[str, None] = {}
        self.signals: dict[str, None] = {}

    def reading(self, messages: Iterable[Replayed]) -> Iterator[Replayed]:
        clock = WallClock()
        for message in messages:
            if message.timestamp:
                self.ended = clock.shown(message.timestamp)
                self.started = self.started or self.ended
            if message.role == "user":
                self.topics |= dict.fromkeys(message.topics)
                self.signals |= dict.fromkeys(message.signals)
            if message.emotion and message.emotion.risk is not None:
                self.peak_risk = max(self.peak_risk or 0.0, message.emotion.risk)
            yield message


def _write(file: IO[str], rows: Iterable[Iterable[object]]) -> None:
    csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in rows)
    file.flush()


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    return as_text(", ".join(value) if isinstance(value, list | tuple) else value)
