"""Bringing a database to this release's format, in one transaction: a kill half way loses nothing."""

import contextlib
import sqlite3
import time
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from agent.engine.events import ALERT
from agent.history import erasure, incidents, queries, states
from agent.history.marks import Db, set_mark
from agent.history.summaries import refresh
from agent.state.erasure import WHOLE, key_of
from agent.state.store import Entry

FORMAT = 2
FIRST_STATES_FILE = "state.sqlite3"  # format 1 kept the states beside the database


def upgrade(db: Db, folder: Path) -> None:
    if _format(db) != FORMAT:
        with db:
            db.execute("BEGIN IMMEDIATE")
            _take_steps(db, folder)
    for suffix in ("-wal", "-shm", ""):
        (folder / (FIRST_STATES_FILE + suffix)).unlink(missing_ok=True)


def _format(db: Db) -> int:
    found: int = db.execute("PRAGMA user_version").fetchone()[0]
    if found > FORMAT:
        raise sqlite3.DatabaseError("a later release of moodwire wrote it")
    return found


def _take_steps(db: Db, folder: Path) -> None:
    found = _format(db)  # again, now that no other process can be upgrading it
    for step in range(found + 1, FORMAT + 1):
        for statement in _statements(f"format-{step}.sql"):
            db.execute(statement)
    if not found:
        set_mark(db, "created", time.time())
    if found < 2:
        _find_incidents(db)
        if (folder / FIRST_STATES_FILE).exists():
            _import_states(db, folder / FIRST_STATES_FILE)
    refresh(db, [row["key"] for row in db.execute("SELECT key FROM conversations").fetchall()])
    db.execute(f"PRAGMA user_version = {FORMAT}")


def _statements(name: str) -> Iterator[str]:
    """`executescript` would commit first."""
    statement = ""
    for line in files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""


def _find_incidents(db: Db) -> None:
    query = "SELECT events.*, handled_event, handled_message FROM events JOIN conversations USING (key)"
    for row in db.execute(f"{query} WHERE type = ? ORDER BY seq", (ALERT,)).fetchall():
        alert = queries.raised_alert(row["json"], row["received"])
        incidents.follow(db, row["key"], alert, row["seq"])
        if row["seq"] <= row["handled_event"]:
            incidents.mark_handled(db, row["key"], None, alert.raised, row["handled_message"])


def _import_states(db: Db, path: Path) -> None:
    """Format 1 could leave a state behind when it was stopped during an erasure; that is finished here."""
    with contextlib.closing(sqlite3.connect(path)) as first:
        if not first.execute("PRAGMA user_version").fetchone()[0]:  # it was stopped while making the file
            return
        query = "SELECT id, revision, state, outbox FROM conversations WHERE expires > ?"
        for conversation_id, *entry in first.execute(query, (time.time(),)):
            key = key_of(conversation_id)
            shown = db.execute("SELECT updated FROM conversations WHERE key = ?", (key,)).fetchone()
            if shown or not erasure.tombstone(db, key, WHOLE):
                states.save(db, key, Entry(*entry), shown["updated"] if shown else time.time())
                erasure.blank_state(db, key)
