"""Putting messages and events in the history. They may come twice, and in any order."""

import sqlite3
from collections.abc import Collection, Iterable
from typing import NamedTuple

import msgspec

from agent.engine.analysis import Cause, Emotion
from agent.engine.events import ALERT, CAUSE, EMOTION, Event
from agent.engine.messages import Message
from agent.history.database import Db, count_up, key_of, mark
from agent.history.erasure import bury, tombstone, was_forgotten
from agent.history.summaries import refresh, touch
from agent.state.erasure import without_quote

TEXT_CHARACTERS = 4000
_FINDINGS = {EMOTION: ("emotion", Emotion), CAUSE: ("cause", Cause)}


class Leftover(NamedTuple):
    """A message that was erased while it was being analysed, and so has reached the engine's state."""

    conversation_id: str
    message_id: str
    is_whole: bool  # nothing of the conversation should be left


def is_news(db: Db, message: Message) -> bool:
    """Whether the engine has yet to be given this message."""
    key = key_of(message.conversation_id)
    row = _row(db, key, message.message_id)
    is_known = not row["failed"] if row else _is_trimmed(db, key, message.message_id)
    return not is_known and tombstone(db, key, message.message_id) != "deleted"


def record_messages(db: Db, messages: Iterable[tuple[Message, float]]) -> None:
    """Each comes with the time at which it was sent."""
    changed = set()
    for message, sent in messages:
        key, message_id = key_of(message.conversation_id), message.message_id
        row = _row(db, key, message_id)
        has_text = row and (row["text"] or row["deleted"]) and not row["failed"]
        if has_text or _is_trimmed(db, key, message_id):
            continue
        if was_forgotten(db, key, sent):
            bury(db, key, message_id, "in flight", sent)
            continue
        db.execute(
            "DELETE FROM tombstones WHERE key = ? AND id = ? AND kind = 'in flight'", (key, message_id)
        )
        deleted = tombstone(db, key, message_id) == "deleted"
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


def record_events(db: Db, events: Iterable[tuple[Event, float]], sinks: Collection[str]) -> set[Leftover]:
    """An alert and its deliveries are written together, so a crash neither loses nor doubles them."""
    changed, leftovers = set(), set()
    for event, sent in events:
        key = key_of(event.conversation_id)
        if was_forgotten(db, key, sent):
            continue
        if buried := tombstone(db, key, event.message_id):
            has_resumed = db.execute("SELECT 1 FROM conversations WHERE key = ?", (key,)).fetchone()
            is_forgotten = was_forgotten(db, key, 0) and not has_resumed
            leftovers.add(Leftover(event.conversation_id, event.message_id, is_forgotten))
            if buried == "in flight" or is_forgotten:
                continue
        if event.type == ALERT:
            is_new = _record_alert(db, key, event, sent, sinks)
        else:
            is_new = _record_finding(db, key, event, sent, deleted=bool(buried))
        if is_new:
            touch(db, event.conversation_id, sent)
            changed.add(key)
    refresh(db, changed)
    return leftovers


def record_failures(db: Db, messages: Iterable[Message]) -> None:
    for message in messages:
        key = key_of(message.conversation_id)
        db.execute(
            "UPDATE messages SET failed = 1 WHERE key = ? AND id = ? AND turn IS NULL",
            (key, message.message_id),
        )
        refresh(db, [key])


def _record_finding(db: Db, key: str, event: Event, sent: float, deleted: bool) -> bool:
    column, shape = _FINDINGS[event.type]
    data = msgspec.json.decode(event.json)["data"]
    row = _row(db, key, event.message_id)
    if row and row[column]:
        return False
    if not row and _is_trimmed(db, key, event.message_id):
        return bool(_log(db, key, event, sent))
    finding = msgspec.json.encode(msgspec.convert(data, shape))
    db.execute(
        f"INSERT INTO messages (key, id, received, speaker, role, deleted, turn, {column})"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        f" ON CONFLICT DO UPDATE SET turn = excluded.turn, {column} = excluded.{column}, failed = 0",
        (key, event.message_id, sent, data["speaker"], data["role"], deleted, data["turn"], finding),
    )
    _log(db, key, event, sent)
    return True


def _record_alert(db: Db, key: str, event: Event, sent: float, sinks: Collection[str]) -> bool:
    for quote in msgspec.json.decode(event.json)["data"]["evidence"]:
        if tombstone(db, key, quote["message_id"]):
            event = without_quote(event, quote["message_id"])
    if not (seq := _log(db, key, event, sent)):
        return False
    count_up(db, "alerts")
    # A new history reads Kafka's history, and must not page anyone about it.
    if sinks and sent >= mark(db, "created"):
        db.executemany(
            "INSERT INTO deliveries (sink, event, key) VALUES (?, ?, ?)", [(sink, seq, key) for sink in sinks]
        )
    return True


def _log(db: Db, key: str, event: Event, sent: float) -> int | None:
    query = "INSERT OR IGNORE INTO events (id, key, type, received, json) VALUES (?, ?, ?, ?, ?)"
    cursor = db.execute(query, (event.id, key, event.type, sent, event.json))
    return cursor.lastrowid if cursor.rowcount else None


def _is_trimmed(db: Db, key: str, message_id: str) -> bool:
    return bool(db.execute("SELECT 1 FROM trimmed WHERE key = ? AND id = ?", (key, message_id)).fetchone())


def _row(db: Db, key: str, message_id: str) -> sqlite3.Row | None:
    row: sqlite3.Row | None = db.execute(
        "SELECT * FROM messages WHERE key = ? AND id = ?", (key, message_id)
    ).fetchone()
    return row
