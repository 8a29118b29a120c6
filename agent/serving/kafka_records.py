"""Putting Kafka's records in the history."""

import time
from collections.abc import Collection
from typing import NamedTuple

import msgspec
import structlog

from agent.engine.analysis import Alert, Cause, Emotion
from agent.engine.events import ALERT, CAUSE, EMOTION, Event
from agent.engine.messages import InvalidMessage, Message, Role, parse_message
from agent.history.deliveries import Router
from agent.history.erasure import forget_late_message, is_forgotten_message, was_forgotten
from agent.history.marks import Db
from agent.history.queries import moment
from agent.history.writing import record_events, record_failures, record_messages
from agent.state.erasure import key_of
from agent.state.records import Record
from agent.stream.kafka import DEAD_LETTERS, MESSAGES

_FINDINGS = {EMOTION: Emotion, CAUSE: Cause, ALERT: Alert}

log = structlog.get_logger()


class Arrival(NamedTuple):
    stream: str
    sent: float  # to our topic. A copied record's own `sent` is earlier, and is what an erasure goes by.
    record: Record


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


def apply(db: Db, arrivals: Collection[Arrival], router: Router, kept_seconds: float) -> None:
    messages: list[tuple[Message, float]] = []
    failures: list[Message] = []
    events: list[tuple[tuple[int, int], Event, float]] = []
    now = time.time()
    for stream, sent, record in arrivals:
        sent = min(sent, now)
        if sent < now - kept_seconds:
            continue
        if stream not in (MESSAGES, DEAD_LETTERS):
            events += [(order, event, sent) for order, event in _events(stream, record)]
        elif stream == MESSAGES:
            written = min(record.sent or sent, now)
            messages += [(it, sent) for it in _messages(record) if _is_kept(db, it, written)]
        else:
            failures += _messages(record)
    events.sort(key=lambda item: item[0])
    record_messages(db, messages)
    dated = ((event, sent) for _, event, sent in events)
    record_events(
        db, [it for it in dated if not was_forgotten(db, key_of(it[0].conversation_id), it[1])], router
    )
    record_failures(db, failures)


def _is_kept(db: Db, message: Message, sent: float) -> bool:
    key = key_of(message.conversation_id)
    if is_erased := was_forgotten(db, key, sent) or is_forgotten_message(db, key, message):
        forget_late_message(db, message, sent)
    return not is_erased


def _messages(record: Record) -> list[Message]:
    try:
        message = parse_message(record.value or b"")
    except InvalidMessage:  # a worker makes a dead letter of it
        return []
    return [] if message.is_blank else [message.arrived_at(moment(record.sent or time.time()))]


def _events(stream: str, record: Record) -> list[tuple[tuple[int, int], Event]]:
    """The event, with its place in the order in which the engine wrote it."""
    value = record.value or b""
    try:
        envelope = msgspec.json.decode(value, type=_Envelope)
        subject = msgspec.json.decode(envelope.data, type=_Subject)
        msgspec.json.decode(envelope.data, type=_FINDINGS[envelope.type])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, KeyError):
        log.warning("skipped a record that is no event", stream=stream, position=record.position)
        return []
    event = Event(
        envelope.id,
        envelope.type,
        subject.conversation_id,
        subject.message_id,
        value,
        record.is_history,
    )
    return [((subject.turn, list(_FINDINGS).index(envelope.type)), event)]
