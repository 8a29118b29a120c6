"""Conversations' states, when the engine runs in this process."""

from collections.abc import Iterable

from agent.engine.events import Event
from agent.history.marks import Db
from agent.state.codec import decode_outbox
from agent.state.store import ABSENT, Entry


def load(db: Db, keys: Iterable[str]) -> dict[str, Entry]:
    query = "SELECT revision, state, outbox FROM states WHERE key = ?"
    return {key: Entry(*row) for key in keys if (row := db.execute(query, (key,)).fetchone())}


def revision(db: Db, key: str) -> bytes:
    row = db.execute("SELECT revision FROM states WHERE key = ?", (key,)).fetchone()
    return row["revision"] if row else ABSENT


def save(db: Db, key: str, entry: Entry, updated: float) -> None:
    query = "REPLACE INTO states (key, updated, revision, state, outbox) VALUES (?, ?, ?, ?, ?)"
    db.execute(query, (key, updated, *entry))


def take_outboxes(db: Db) -> list[Event]:
    """The events that format 1 had saved with a state, and was stopped before recording."""
    rows = db.execute("SELECT outbox FROM states WHERE length(outbox)").fetchall()
    db.execute("UPDATE states SET outbox = x'' WHERE length(outbox)")
    return [event for row in rows for event in decode_outbox(row["outbox"])]
