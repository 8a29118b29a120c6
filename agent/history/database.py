"""The history's file, its transactions, and waiting for it to change."""

import asyncio
import contextlib
import shutil
import sqlite3
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar

from agent.history import scrubbing
from agent.history.formats import FIRST_STATES_FILE, upgrade
from agent.history.marks import Db, set_mark
from agent.monitoring.outage import Unavailable

FILE_NAME = "board.sqlite3"
_ROOM_BYTES = 4_000_000  # for the largest request
_PRAGMAS = ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON", "foreign_keys = ON")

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
        self._has_failed = False
        self._erasing_many = 0

    @classmethod
    def if_present(cls, folder: Path) -> Self | None:
        is_present = any((folder / name).exists() for name in (FILE_NAME, FIRST_STATES_FILE))
        return cls(folder / FILE_NAME) if is_present else None

    async def read(self, query: Callable[Concatenate[Db, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._transact("BEGIN", lambda db: query(db, *args, **kwargs))

    async def write(self, change: Callable[Concatenate[Db, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Returns once the change is on disk."""

        def counted(db: Db) -> tuple[T, bool]:
            before = db.total_changes
            return change(db, *args, **kwargs), db.total_changes > before

        try:
            result, has_changed = await self._transact("BEGIN IMMEDIATE", counted)
        except Unavailable:
            self._has_failed = True
            raise
        if has_changed:
            self.wake()
        return result

    async def check(self) -> None:
        """Raise `Unavailable` while writes would fail. After one has, a large one must succeed."""
        await self.read(lambda db: None)
        if shutil.disk_usage(self.path).free < _ROOM_BYTES:
            raise Unavailable(f"the disk of {self.path} is full")
        if self._has_failed:
            await self.write(set_mark, "probe", bytes(_ROOM_BYTES))
            await self.write(set_mark, "probe", b"")
            self._has_failed = False

    async def scrub(self) -> None:
        if not self._erasing_many:
            await self._transact("", scrubbing.scrub)

    @contextlib.asynccontextmanager
    async def scrubbing_once(self) -> AsyncIterator[None]:
        """Around a run of erasures, each of which would rewrite the file."""
        self._erasing_many += 1
        try:
            yield
        finally:
            self._erasing_many -= 1
        await self.scrub()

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
    try:
        for pragma in _PRAGMAS:
            db.execute(f"PRAGMA {pragma}")
        upgrade(db, path.parent)
    except BaseException:
        db.close()
        raise
    return db
