"""Conversations' states, when the engine runs in this process."""

from collections.abc import Iterable

import msgspec

from agent.engine.events import Event
from agent.history.marks import Db
from agent.state.codec import decode_outbox
from agent.state.store import ABSENT, Entry


def load(db: Db, keys: Iterable[str]) -> dict[str, Entry]:
    query = "SELECT revision, state, outbox, parts FROM states WHERE key = ?"
    rows = {key: row for key in keys if (row := db.execute(query, (key,)).fetchone())}
    return {
        key: Entry(revision, state, outbox, msgspec.msgpack.decode(parts))
        for key, (revision, state, outbox, parts) in rows.items()
    }


def revision(db: Db, key: str) -> bytes:
    row = db.execute("SELECT revision FROM states WHERE key = ?", (key,)).fetchone()
    return row["revision"] if row else ABSENT.revision


def save(db: Db, key: str, entry: Entry, updated: float) -> None:
    """SQLite writes whole pages, and a state fills few, so a row for each part would save nothing."""
    query = "REPLACE INTO states (key, updated, revision, state, outbox, parts) VALUES (?, ?, ?, ?, ?, ?)"
    db.execute(query, (key, updated, *entry[:-1], msgspec.msgpack.encode(entry.parts)))


def take_outboxes(db: Db) -> list[Event]:
    """The events that format 1 had saved with a state, and was stopped before recording."""
    rows = db.execute("SELECT outbox FROM states WHERE length(outbox)").fetchall()
    db.execute("UPDATE states SET outbox = x'' WHERE length(outbox)")
    return [event for row in rows for event in decode_outbox(row["outbox"])]
