"""Erasing a conversation, or one message's text, so that no late record brings it back."""

from typing import Literal, NamedTuple

from agent.engine.events import ALERT, Event
from agent.history.database import Db, count_up
from agent.history.summaries import refresh
from agent.state.erasure import without_quote

WHOLE = ""  # in place of a message id

# `in flight`: its conversation was forgotten before its results came.
Kind = Literal["forgotten", "deleted", "in flight"]


class Erasure(NamedTuple):
    key: str
    message_id: str
    at: float


def erase(db: Db, erasure: Erasure) -> bool:
    """Says whether there was something to erase. Applying an erasure again changes nothing."""
    return _forget(db, erasure) if erasure.message_id == WHOLE else _erase_text(db, erasure)


def bury(db: Db, key: str, message_id: str, kind: Kind, at: float) -> None:
    db.execute(
        "INSERT INTO tombstones VALUES (?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET kind = excluded.kind, at = excluded.at WHERE kind != 'deleted'",
        (key, message_id, kind, at),
    )


def tombstone(db: Db, key: str, message_id: str) -> Kind | None:
    row = db.execute("SELECT kind FROM tombstones WHERE key = ? AND id = ?", (key, message_id)).fetchone()
    return row["kind"] if row else None


def was_forgotten(db: Db, key: str, sent: float) -> bool:
    query = "SELECT 1 FROM tombstones WHERE key = ? AND id = ? AND at >= ?"
    return db.execute(query, (key, WHOLE, sent)).fetchone() is not None


def _forget(db: Db, erasure: Erasure) -> bool:
    key, _, at = erasure
    if was_forgotten(db, key, at):
        return False
    bury(db, key, WHOLE, "forgotten", at)
    waiting = (
        "SELECT id FROM messages WHERE key = :key AND NOT failed"
        " AND (emotion IS NULL OR role = 'user' AND cause IS NULL)"
        " UNION SELECT id FROM inbox WHERE key = :key"
    )
    for row in db.execute(waiting, {"key": key}).fetchall():
        bury(db, key, row["id"], "in flight", at)
    tables = ("conversations", "messages", "trimmed", "events", "inbox")  # deliveries go with their events
    erased = sum(db.execute(f"DELETE FROM {table} WHERE key = ?", (key,)).rowcount for table in tables)
    count_up(db, "removals")
    count_up(db, "alerts")
    return erased > 0


def _erase_text(db: Db, erasure: Erasure) -> bool:
    key, message_id, at = erasure
    if tombstone(db, key, message_id) == "deleted":
        return False
    bury(db, key, message_id, "deleted", at)
    db.execute("DELETE FROM inbox WHERE key = ? AND id = ?", (key, message_id))
    query = "UPDATE messages SET text = '', clipped = 0, deleted = 1 WHERE key = ? AND id = ?"
    existed = db.execute(query, (key, message_id)).rowcount > 0
    for row in db.execute("SELECT id, json FROM events WHERE key = ? AND type = ?", (key, ALERT)).fetchall():
        unquoted = without_quote(Event(row["id"], ALERT, "", "", row["json"]), message_id)
        db.execute("UPDATE events SET json = ? WHERE id = ?", (unquoted.json, row["id"]))
    count_up(db, "alerts")
    refresh(db, [key])
    return existed
