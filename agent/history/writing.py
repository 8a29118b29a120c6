"""Putting messages and events in the history. They may come twice, and in any order."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import msgspec

from agent.engine.analysis import Cause, Emotion
from agent.engine.events import ALERT, CAUSE, EMOTION, Event
from agent.engine.messages import Message
from agent.history.deliveries import Router
from agent.history.erasure import is_about_forgotten_message, is_forgotten_message, was_deleted
from agent.history.marks import Db, count_up, mark
from agent.history.queries import moment
from agent.history.summaries import refresh, touch
from agent.state.erasure import key_of, without_quotes

TEXT_CHARACTERS = 4000
_FINDINGS = {EMOTION: ("emotion", Emotion), CAUSE: ("cause", Cause)}


def admit(db: Db, messages: Iterable[Message], now: float) -> list[Message]:
    """The messages that are neither repeats nor erased. One without a time gets that of its arrival."""
    return [message.arrived_at(moment(now)) for message in messages if _is_new(db, message)]


def record_messages(db: Db, messages: Iterable[tuple[Message, float]]) -> None:
    """Each comes with the time at which it was sent."""
    changed = set()
    for message, sent in messages:
        key, message_id = key_of(message.conversation_id), message.message_id
        row = _row(db, key, message_id)
        has_text = row and (row["text"] or row["deleted"]) and not row["failed"]
        if has_text or _is_trimmed(db, key, message_id):
            continue
        deleted = was_deleted(db, key, message_id)
        text = "" if deleted else message.text[:TEXT_CHARACTERS]
        clipped = not deleted and text != message.text
        timestamp = message.timestamp and message.timestamp.isoformat()
        db.execute(
            "INSERT INTO messages (key, id, received, speaker, role, timestamp, text, clipped, deleted)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET (timestamp, text, clipped, failed)"
            " = (excluded.timestamp, excluded.text, excluded.clipped, 0)",
            (key, message_id, sent, message.speaker, message.role, timestamp, text, clipped, deleted),
        )
        touch(db, message.conversation_id, sent)
        changed.add(key)
    refresh(db, changed)


def record_events(db: Db, events: Iterable[tuple[Event, float]], router: Router) -> None:
    """An alert and its deliveries are written together, so a crash neither loses nor doubles them."""
    changed = set()
    for event, sent in events:
        key, envelope = key_of(event.conversation_id), msgspec.json.decode(event.json)
        written = datetime.fromisoformat(envelope["time"]).timestamp() if "time" in envelope else 0
        if is_about_forgotten_message(db, key, event.message_id, written):
            continue
        if event.type == ALERT:
            is_new = _record_alert(db, key, event, envelope["data"], sent, router)
        else:
            is_new = _record_finding(db, key, event, envelope["data"], sent)
        if is_new:
            touch(db, event.conversation_id, sent)
            changed.add(key)
    refresh(db, changed)


def record_failures(db: Db, messages: Iterable[Message]) -> None:
    for message in messages:
        key = key_of(message.conversation_id)
        db.execute(
            "UPDATE messages SET failed = 1 WHERE key = ? AND id = ? AND turn IS NULL",
            (key, message.message_id),
        )
        refresh(db, [key])


def _is_new(db: Db, message: Message) -> bool:
    key = key_of(message.conversation_id)
    row = _row(db, key, message.message_id)
    is_known = not row["failed"] if row else _is_trimmed(db, key, message.message_id)
    return not (
        is_known or was_deleted(db, key, message.message_id) or is_forgotten_message(db, key, message)
    )


def _record_finding(db: Db, key: str, event: Event, data: dict[str, Any], sent: float) -> bool:
    column, shape = _FINDINGS[event.type]
    row = _row(db, key, event.message_id)
    if row and row[column]:
        return False
    if not row and _is_trimmed(db, key, event.message_id):
        return bool(_log(db, key, event, sent))
    finding, deleted = (
        msgspec.json.encode(msgspec.convert(data, shape)),
        was_deleted(db, key, event.message_id),
    )
    db.execute(
        f"INSERT INTO messages (key, id, received, speaker, role, deleted, turn, {column})"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        f" ON CONFLICT DO UPDATE SET turn = excluded.turn, {column} = excluded.{column}, failed = 0",
        (key, event.message_id, sent, data["speaker"], data["role"], deleted, data["turn"], finding),
    )
    _log(db, key, event, sent)
    return True


def _record_alert(db: Db, key: str, event: Event, data: dict[str, Any], sent: float, router: Router) -> bool:
    quoted = [quote["message_id"] for quote in data["evidence"]]
    erased = {it for it in quoted if was_deleted(db, key, it) or is_about_forgotten_message(db, key, it, 0)}
    event = without_quotes(event, erased)
    if not (seq := _log(db, key, event, sent)):
        return False
    count_up(db, "alerts")
    # The past pages nobody: neither old chats, nor what a new database finds on Kafka.
    if not event.is_history and sent >= mark(db, "created"):
        query = "INSERT INTO deliveries (sink, event, key) VALUES (?, ?, ?)"
        db.executemany(query, [(destination, seq, key) for destination in router(event)])
    return True


def _log(db: Db, key: str, event: Event, sent: float) -> int | None:
    cursor = db.execute(
        "INSERT OR IGNORE INTO events (id, key, message_id, type, received, json) VALUES (?, ?, ?, ?, ?, ?)",
        (event.id, key, event.message_id, event.type, sent, event.json),
    )
    return cursor.lastrowid if cursor.rowcount else None


def _is_trimmed(db: Db, key: str, message_id: str) -> bool:
    return bool(db.execute("SELECT 1 FROM trimmed WHERE key = ? AND id = ?", (key, message_id)).fetchone())


def _row(db: Db, key: str, message_id: str) -> sqlite3.Row | None:
    row: sqlite3.Row | None = db.execute(
        "SELECT * FROM messages WHERE key = ? AND id = ?", (key, message_id)
    ).fetchone()
    return row
