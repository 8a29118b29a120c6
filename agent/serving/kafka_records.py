"""Putting Kafka's records in the history, together with the offsets that they bring it to."""

import time
from collections.abc import Collection, Iterable
from typing import NamedTuple

import msgspec
import structlog

from agent.engine.analysis import Alert, Cause, Emotion
from agent.engine.events import ALERT, CAUSE, EMOTION, Event
from agent.engine.messages import InvalidMessage, Message, Role, parse_message
from agent.history.database import Db, mark, set_mark
from agent.history.writing import Leftover, record_events, record_failures, record_messages
from agent.stream.kafka import DEAD_LETTERS, MESSAGES

_FINDINGS = {EMOTION: Emotion, CAUSE: Cause, ALERT: Alert}

log = structlog.get_logger()


class Fetched(NamedTuple):
    stream: str
    topic: str
    partition: int
    offset: int
    sent: float
    value: bytes


class _Envelope(msgspec.Struct):
    id: str
    type: str
    data: msgspec.Raw


class _Subject(msgspec.Struct):
    conversation_id: str
    message_id: str
    speaker: str
    role: Role
    turn: int


def saved_offsets(db: Db, partitions: Iterable[tuple[str, int]]) -> list[int]:
    return [mark(db, f"offset:{topic}:{partition}") for topic, partition in partitions]


def apply(db: Db, records: Collection[Fetched], sinks: Collection[str], kept_seconds: float) -> set[Leftover]:
    messages: list[tuple[Message, float]] = []
    failures: list[Message] = []
    events: list[tuple[tuple[int, int], Event, float]] = []
    now = time.time()
    for record in records:
        sent = min(record.sent, now)
        if sent < now - kept_seconds:
            continue
        if record.stream not in (MESSAGES, DEAD_LETTERS):
            events += [(order, event, sent) for order, event in _events(record)]
        elif record.stream == MESSAGES:
            messages += [(message, sent) for message in _messages(record)]
        else:
            failures += _messages(record)
    events.sort(key=lambda item: item[0])
    record_messages(db, messages)
    leftovers = record_events(db, [(event, sent) for _, event, sent in events], sinks)
    record_failures(db, failures)
    for (topic, partition), offset in {(item.topic, item.partition): item.offset for item in records}.items():
        set_mark(db, f"offset:{topic}:{partition}", offset + 1)
    return leftovers


def _messages(record: Fetched) -> list[Message]:
    try:
        message = parse_message(record.value)
    except InvalidMessage:  # a worker makes a dead letter of it
        return []
    return [] if message.is_blank else [message]


def _events(record: Fetched) -> list[tuple[tuple[int, int], Event]]:
    """The event, with its place in the order in which the engine wrote it."""
    try:
        envelope = msgspec.json.decode(record.value, type=_Envelope)
        subject = msgspec.json.decode(envelope.data, type=_Subject)
        msgspec.json.decode(envelope.data, type=_FINDINGS[envelope.type])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, KeyError):
        log.warning("skipped a record that is no event", topic=record.topic, offset=record.offset)
        return []
    event = Event(envelope.id, envelope.type, subject.conversation_id, subject.message_id, record.value)
    return [((subject.turn, list(_FINDINGS).index(envelope.type)), event)]
