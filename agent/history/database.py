"""The history's file, its transactions, and waiting for it to change."""

import asyncio
import contextlib
import hashlib
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from agent.monitoring.outage import Unavailable

FILE_NAME = "board.sqlite3"
_SCHEMA_VERSION = 1
_PRAGMAS = ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON", "foreign_keys = ON")

Db = sqlite3.Connection
P = ParamSpec("P")
T = TypeVar("T")


class History:
    """One thread owns the connection, so the event loop never waits for the disk."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.version = 0  # counts the writes of this process that changed something
        self._changed = asyncio.Event()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="history")
        self._db: Db | None = None

    async def read(self, query: Callable[Concatenate[Db, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._transact("BEGIN", lambda db: query(db, *args, **kwargs))

    async def write(self, change: Callable[Concatenate[Db, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Returns once the change is on disk."""

        def counted(db: Db) -> tuple[T, bool]:
            before = db.total_changes
            return change(db, *args, **kwargs), db.total_changes > before

        result, has_changed = await self._transact("BEGIN IMMEDIATE", counted)
        if has_changed:
            self.wake()
        return result

    async def scrub(self) -> None:
        """Empty the write-ahead log, which still holds what was just erased."""
        await self._transact("", lambda db: db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall())

    def wake(self) -> None:
        self.version += 1
        self._changed.set()
        self._changed = asyncio.Event()

    async def changed_since(self, version: int, timeout: float = 1.0) -> None:
        """The timeout is how a change by another process, such as `forget`, gets noticed."""
        if version == self.version:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    await self._changed.wait()

    async def close(self) -> None:
        if self._db:
            await asyncio.wrap_future(self._thread.submit(self._db.close))
        self._thread.shutdown()

    async def _transact(self, begin: str, work: Callable[[Db], T]) -> T:
        def transaction() -> T:
            db = self._db = self._db or connect(self.path)
            with db:
                db.execute(begin)
                return work(db)

        try:
            return await asyncio.wrap_future(self._thread.submit(transaction))
        except (sqlite3.Error, OSError) as error:
            raise Unavailable(f"cannot use {self.path}: {error}") from None


def connect(path: Path) -> Db:
    if not path.exists():
        path.touch(mode=0o600)
    db = sqlite3.connect(path, timeout=10, isolation_level=None)
    db.row_factory = sqlite3.Row
    version = db.execute("PRAGMA user_version").fetchone()[0]
    if version > _SCHEMA_VERSION:
        db.close()
        raise sqlite3.DatabaseError("a later release of moodwire wrote it")
    for pragma in _PRAGMAS:
        db.execute(f"PRAGMA {pragma}")
    if not version:
        schema = files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")
        db.executescript(f"BEGIN IMMEDIATE; {schema} PRAGMA user_version = {_SCHEMA_VERSION};")
        set_mark(db, "created", time.time())
        db.commit()
    return db


def key_of(conversation_id: str) -> str:
    return hashlib.blake2b(conversation_id.encode(errors="replace"), digest_size=16).hexdigest()


def mark(db: Db, name: str, default: Any = 0) -> Any:
    row = db.execute("SELECT value FROM marks WHERE name = ?", (name,)).fetchone()
    return row[0] if row else default


def set_mark(db: Db, name: str, value: float | str) -> None:
    db.execute("REPLACE INTO marks VALUES (?, ?)", (name, value))


def count_up(db: Db, name: str) -> int:
    value: int = mark(db, name) + 1
    set_mark(db, name, value)
    return value
