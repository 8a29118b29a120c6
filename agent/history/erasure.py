"""Erasing a conversation, or one message's text, so that no late record or retry brings it back."""

import sqlite3
import time
from collections.abc import Collection
from datetime import datetime

import msgspec

from agent.engine.events import ALERT, Event
from agent.engine.messages import Message
from agent.history import ledger, states
from agent.history.marks import Db, count_up, mark
from agent.history.scrubbing import note_erasure
from agent.history.summaries import refresh
from agent.state.erasure import WHOLE, Erasure, Tombstone, fingerprint, key_of, without_quotes

HAS_WORKERS = "has workers"  # a mark: the states are in Redis

# A table that holds anything of a conversation belongs in one of these.
# Deliveries and incidents go with their events.
_OF_A_MESSAGE = {"messages": "id", "trimmed": "id", "inbox": "id", "events": "message_id"}
_OF_A_CONVERSATION = ("conversations", "states", "timers", *_OF_A_MESSAGE)


def erase_now(db: Db, conversation_id: str, message_id: str = WHOLE) -> tuple[Erasure, bool]:
    """Erase what is here, note what is left to do in Redis, and say whether there was anything."""
    key, at = key_of(conversation_id), time.time()
    found = (
        _forget(db, key, at, up_to=float("inf"))
        if message_id == WHOLE
        else _erase_text(db, key, message_id, at)
    )
    query = "SELECT fingerprint FROM tombstones WHERE key = ? AND at = ? AND fingerprint NOT NULL"
    fingerprints = [row[0] for row in db.execute(f"{query} ORDER BY written DESC LIMIT 1024", (key, at))]
    erasure = Erasure(conversation_id, message_id, at, tuple(fingerprints))
    if mark(db, HAS_WORKERS):
        db.execute("INSERT INTO unfinished_erasures (erasure) VALUES (?)", (msgspec.json.encode(erasure),))
    return erasure, found


def erase_as_of(db: Db, key: str, message_id: str, at: float) -> None:
    """Follow an erasure that was made elsewhere. What came after it stays."""
    if message_id != WHOLE:
        _erase_text(db, key, message_id, at)
    elif not was_forgotten(db, key, at):
        _forget(db, key, at, up_to=at)


def unfinished(db: Db) -> list[Erasure]:
    rows = db.execute("SELECT erasure FROM unfinished_erasures ORDER BY seq")
    return [msgspec.json.decode(row["erasure"], type=Erasure) for row in rows]


def finish(db: Db, erasure: Erasure) -> None:
    db.execute("DELETE FROM unfinished_erasures WHERE erasure = ?", (msgspec.json.encode(erasure),))


def kept_texts(db: Db, channel: str, since: float) -> list[tuple[str, str]]:
    """Conversations' and messages' ids, to compare with what a platform still has."""
    rows = db.execute(
        "SELECT conversations.id, messages.id FROM conversations CROSS JOIN messages USING (key)"
        " WHERE updated >= :since AND instr(conversations.id || ':', :channel || ':') = 1"
        " AND received >= :since AND text != ''",
        {"channel": channel, "since": since},
    )
    return [(conversation_id, message_id) for conversation_id, message_id in rows]


def tombstone(db: Db, key: str, message_id: str) -> sqlite3.Row | None:
    query = "SELECT * FROM tombstones WHERE key = ? AND id = ?"
    row: sqlite3.Row | None = db.execute(query, (key, message_id)).fetchone()
    return row


def was_forgotten(db: Db, key: str, sent: float) -> bool:
    return bool((found := tombstone(db, key, WHOLE)) and sent <= found["at"])


def was_deleted(db: Db, key: str, message_id: str) -> bool:
    return bool((found := tombstone(db, key, message_id)) and found["kind"] == "deleted")


def is_forgotten_message(db: Db, key: str, message: Message) -> bool:
    found = tombstone(db, key, message.message_id)
    if not found or found["kind"] != "forgotten":
        return False
    return found["fingerprint"] in (None, fingerprint(key, message.message_id, message.text))


def is_about_forgotten_message(db: Db, key: str, message_id: str, written: float) -> bool:
    """For an event or a quote, unless the conversation has started again and reuses the id."""
    found = tombstone(db, key, message_id)
    if not found or found["kind"] != "forgotten" or written > found["written"]:
        return False
    return not _has_text(db, key, message_id)


def forget_late_message(db: Db, message: Message, sent: float) -> None:
    """It was sent before its conversation was forgotten, and its events may have overtaken it."""
    key, message_id = key_of(message.conversation_id), message.message_id
    if not _has_text(db, key, message_id):
        written = message.timestamp.timestamp() if message.timestamp else sent
        _leave_tombstone(db, key, message_id, sent, fingerprint(key, message_id, message.text), written)
        if _remove_messages(db, key, [message_id]):
            _tidy(db, key, [message_id])


def blank_state(db: Db, key: str) -> None:
    deleted = db.execute("SELECT id FROM tombstones WHERE key = ? AND kind = 'deleted'", (key,)).fetchall()
    if deleted and (entry := states.load(db, [key]).get(key)):
        cleaned = Tombstone(key, blanked=tuple(row["id"] for row in deleted)).clean(entry)
        (updated,) = db.execute("SELECT updated FROM states WHERE key = ?", (key,)).fetchone()
        states.save(db, key, cleaned or entry, updated)


def blank_quotes(db: Db, key: str, message_ids: Collection[str]) -> None:
    """The last step whenever these messages' words have gone, by erasure or by an edit."""
    for row in db.execute("SELECT id, json FROM events WHERE key = ? AND type = ?", (key, ALERT)).fetchall():
        unquoted = without_quotes(Event(row["id"], ALERT, "", "", row["json"]), message_ids)
        if unquoted.json != row["json"]:
            db.execute("UPDATE events SET json = ? WHERE id = ?", (unquoted.json, row["id"]))
    count_up(db, "alerts")
    if message_ids:
        note_erasure(db)


def _forget(db: Db, key: str, at: float, up_to: float) -> bool:
    _leave_tombstone(db, key, WHOLE, at, None, at)
    ids = set()
    for row in db.execute("SELECT * FROM trimmed WHERE key = ? AND received <= ?", (key, up_to)).fetchall():
        _leave_tombstone(db, key, row["id"], at, row["fingerprint"], row["received"])
        ids.add(row["id"])
    for row in db.execute("SELECT * FROM messages WHERE key = ? AND received <= ?", (key, up_to)).fetchall():
        known_by = fingerprint(key, row["id"], row["text"]) if row["text"] and not row["edited"] else None
        written = datetime.fromisoformat(row["timestamp"]).timestamp() if row["timestamp"] else at
        _leave_tombstone(db, key, row["id"], at, known_by, written)
        ids.add(row["id"])
    found = bool(_remove_messages(db, key, ids) or states.revision(db, key))
    db.execute("DELETE FROM events WHERE key = ? AND received <= ?", (key, up_to))
    ledger.forget(db, key, up_to)
    _tidy(db, key, ids)
    return found


def _remove_messages(db: Db, key: str, message_ids: Collection[str]) -> int:
    rows = [(key, message_id) for message_id in message_ids]
    return sum(
        db.executemany(f"DELETE FROM {table} WHERE key = ? AND {column} = ?", rows).rowcount
        for table, column in _OF_A_MESSAGE.items()
    )


def _tidy(db: Db, key: str, removed: Collection[str]) -> None:
    if not db.execute("SELECT 1 FROM messages WHERE key = ?", (key,)).fetchone():
        for table in _OF_A_CONVERSATION:
            db.execute(f"DELETE FROM {table} WHERE key = ?", (key,))
        ledger.forget(db, key, up_to=float("inf"))
        count_up(db, "removals")
    blank_quotes(db, key, removed)
    refresh(db, [key])


def _leave_tombstone(
    db: Db, key: str, message_id: str, at: float, known_by: bytes | None, written: float
) -> None:
    db.execute(
        "INSERT INTO tombstones (key, id, kind, at, fingerprint, written) VALUES (?, ?, 'forgotten', ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET (kind, at, fingerprint, written)"
        " = ('forgotten', max(at, excluded.at), excluded.fingerprint, max(written, excluded.written))",
        (key, message_id, at, known_by, max(written, at)),
    )


def _erase_text(db: Db, key: str, message_id: str, at: float) -> bool:
    if tombstone(db, key, message_id) and not _has_text(db, key, message_id):
        return False
    db.execute(
        "REPLACE INTO tombstones (key, id, kind, at) VALUES (?, ?, 'deleted', ?)", (key, message_id, at)
    )
    db.execute("DELETE FROM inbox WHERE key = ? AND id = ?", (key, message_id))
    query = (
        "UPDATE messages SET text = '', clipped = 0, deleted = 1, correction = NULL WHERE key = ? AND id = ?"
    )
    existed = db.execute(query, (key, message_id)).rowcount > 0
    blank_state(db, key)
    blank_quotes(db, key, [message_id])
    refresh(db, [key])
    return existed


def _has_text(db: Db, key: str, message_id: str) -> bool:
    query = "SELECT 1 FROM messages WHERE key = ? AND id = ? AND text != ''"
    return db.execute(query, (key, message_id)).fetchone() is not None
