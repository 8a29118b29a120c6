"""Putting Kafka's records in the history."""

import time
from collections.abc import Collection
from datetime import datetime
from typing import Annotated, NamedTuple

import msgspec
import structlog

from agent.engine.analysis import Alert, Cause, Emotion, Wait
from agent.engine.controls import Edit, parse_input
from agent.engine.events import ALERT, CAUSE, EMOTION, Event
from agent.engine.messages import InvalidMessage, Message, Role, Tags
from agent.history.deliveries import Router
from agent.history.erasure import forget_late_message, is_forgotten_message, was_forgotten
from agent.history.marks import Db
from agent.history.shapes import moment
from agent.history.writing import record_events, record_failures, record_inputs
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
    time: Annotated[datetime, msgspec.Meta(tz=True)] | msgspec.UnsetType = msgspec.UNSET


class _Subject(msgspec.Struct):
    conversation_id: str
    message_id: str
    speaker: str
    role: Role
    turn: Annotated[int, msgspec.Meta(ge=0, lt=2**62)]
    speaker_id: str = ""
    tags: Tags = {}
    waits: list[Wait] = []


def apply(db: Db, arrivals: Collection[Arrival], router: Router, kept_seconds: float) -> None:
    messages: list[tuple[Message | Edit, float]] = []
    failures: list[Message | Edit] = []
    events: list[tuple[Event, float]] = []
    now = time.time()
    for stream, sent, record in arrivals:
        sent = min(sent, now)
        if sent < now - kept_seconds:
            continue
        if stream not in (MESSAGES, DEAD_LETTERS):
            events += [(event, sent) for event in _events(stream, record)]
        elif stream == MESSAGES:
            written = min(record.sent or sent, now)
            messages += [(it, sent) for it in _messages(record) if _is_kept(db, it, written)]
        else:
            failures += _messages(record)
    record_inputs(db, messages)
    # Each topic keeps its own order, and an alert comes after what it tells of.
    events.sort(key=lambda item: list(_FINDINGS).index(item[0].type))
    record_events(
        db, [it for it in events if not was_forgotten(db, key_of(it[0].conversation_id), it[1])], router
    )
    record_failures(db, failures)


def _is_kept(db: Db, message: Message | Edit, sent: float) -> bool:
    key = key_of(message.conversation_id)
    if isinstance(message, Edit):
        return not was_forgotten(db, key, sent)
    if is_erased := was_forgotten(db, key, sent) or is_forgotten_message(db, key, message):
        forget_late_message(db, message, sent)
    return not is_erased


def _messages(record: Record) -> list[Message | Edit]:
    """The other controls show in the history through the alerts that they give."""
    try:
        message = parse_input(record.value or b"")
    except InvalidMessage:  # a worker makes a dead letter of it
        return []
    if isinstance(message, Message) and not message.is_blank:
        return [message.arrived_at(moment(record.sent or time.time()))]
    return [message] if isinstance(message, Edit) else []


def _events(stream: str, record: Record) -> list[Event]:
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
    return [event]
