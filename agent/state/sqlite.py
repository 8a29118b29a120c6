"""The store of a single `serve` process: one SQLite file."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

from agent.monitoring.outage import Unavailable
from agent.state.store import ABSENT, DEFAULT_IDLE_TIME, Entry, Write

FILE_NAME = "state.sqlite3"
_SCHEMA_VERSION = 1
_SET_UP = f"""
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS conversations (
    id TEXT PRIMARY KEY, expires REAL NOT NULL,
    revision BLOB NOT NULL, state BLOB NOT NULL, outbox BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS conversations_by_expiry ON conversations (expires);
PRAGMA user_version = {_SCHEMA_VERSION};
"""

T = TypeVar("T")


class SqliteStore:
    """The file is opened on first use. Other processes, such as `forget`, may open it too."""

    def __init__(self, path: Path, idle_time: timedelta = DEFAULT_IDLE_TIME) -> None:
        self.path = path
        self._idle_seconds = idle_time.total_seconds()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="sqlite")
        self._db: sqlite3.Connection | None = None

    async def load(self, conversation_ids: Collection[str]) -> dict[str, Entry]:
        def load(db: sqlite3.Connection) -> dict[str, Entry]:
            query = "SELECT revision, state, outbox FROM conversations WHERE id = ? AND expires > ?"
            rows = {key: db.execute(query, (key, time.time())).fetchone() for key in conversation_ids}
            return {key: Entry(*row) for key, row in rows.items() if row}

        return await self._run(load)

    async def save(self, writes: Mapping[str, Write]) -> set[str]:
        def save(db: sqlite3.Connection) -> set[str]:
            db.execute("BEGIN IMMEDIATE")
            _expire(db)
            conflicts = set()
            for key, (expected, entry) in writes.items():
                row = db.execute("SELECT revision FROM conversations WHERE id = ?", (key,)).fetchone()
                current = row[0] if row else ABSENT
                if current == expected:
                    expires = time.time() + self._idle_seconds
                    db.execute("REPLACE INTO conversations VALUES (?, ?, ?, ?, ?)", (key, expires, *entry))
                elif current != entry.revision:
                    conflicts.add(key)
            return conflicts

        return await self._run(save)

    async def clear_outboxes(self, revisions: Mapping[str, bytes]) -> None:
        query = "UPDATE conversations SET outbox = x'' WHERE id = ? AND revision = ?"
        await self._run(lambda db: db.executemany(query, revisions.items()).rowcount)

    async def delete(self, conversation_id: str) -> bool:
        def delete(db: sqlite3.Connection) -> bool:
            _expire(db)
            return db.execute("DELETE FROM conversations WHERE id = ?", (conversation_id,)).rowcount > 0

        return await self._run(delete)

    async def scrub(self) -> None:
        await self._run(lambda db: db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall())

    async def check(self) -> None:
        """Also drops expired conversations, which would otherwise wait for the next write."""
        await self._run(_expire)

    async def close(self) -> None:
        if self._db:
            await asyncio.get_running_loop().run_in_executor(self._thread, self._db.close)
            self._db = None
        self._thread.shutdown()

    async def _run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        def transaction() -> T:
            self._db = self._db or _open(self.path)
            with self._db:
                return work(self._db)

        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, transaction)
        except (sqlite3.Error, OSError) as error:
            raise Unavailable(f"cannot use {self.path}: {error}") from None


def _open(path: Path) -> sqlite3.Connection:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():  # closing another descriptor of an open database would drop its locks
        path.touch(mode=0o600)
    db = sqlite3.connect(path, timeout=10)
    try:
        if db.execute("PRAGMA user_version").fetchone()[0] > _SCHEMA_VERSION:
            raise sqlite3.DatabaseError("a later release of moodwire wrote it")
        db.executescript(_SET_UP)
    except sqlite3.Error:
        db.close()
        raise
    return db


def _expire(db: sqlite3.Connection) -> None:
    db.execute("DELETE FROM conversations WHERE expires <= ?", (time.time(),))
