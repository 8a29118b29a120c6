"""Finding a message that kills or hangs the process, which no `except` can catch.

Redis is told what goes into the engine, and told again when it comes out. Whoever finds a batch that never
came out takes its records one at a time. One that twice never came out alone becomes a dead letter.
"""

import asyncio
import contextlib
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import NamedTuple

from agent.monitoring.outage import Unavailable
from agent.state.records import Record
from agent.state.redis import RedisStore
from agent.state.redis_servers import Command
from agent.stream.cluster import Partition

FATAL_DEATHS = 2  # one may have been a kill that happened to fall there
_FEW = 8  # more get a second try together: singly they are slow, and most deaths are ordinary kills
_SECONDS_KEPT = 30 * 24 * 3600


class Traces(NamedTuple):
    """What earlier owners of a partition left."""

    batch: range
    was_second_try: bool
    deaths: dict[int, int]  # by offset, of records that were alone

    def point_at(self, offset: int) -> bool:
        return offset in self.deaths or (
            offset in self.batch and (self.was_second_try or len(self.batch) <= _FEW)
        )


class Suspects:
    def __init__(self, store: RedisStore) -> None:
        self._store = store
        self._unmarking: set[asyncio.Task[None]] = set()

    async def traces(self, partition: Partition) -> Traces:
        key = self._key(partition)
        (fields,) = await self._store.servers.run([Command(key, ("HGETALL", key))])
        first, end, is_again = map(int, fields.pop(b"batch", b"0 0 0").split())
        return Traces(
            range(first, end), bool(is_again), {int(at): int(count) for at, count in fields.items()}
        )

    @contextlib.asynccontextmanager
    async def among_others(
        self, traces: Mapping[Partition, Traces], records: Sequence[Record]
    ) -> AsyncIterator[None]:
        marks, positions = [], [record.position for record in records if record.position]
        for partition, earlier in traces.items():
            if offsets := [it.offset for it in positions if it.partition == partition.number]:
                is_again = any(offset in earlier.batch for offset in offsets)
                key, mark = self._key(partition), f"{min(offsets)} {max(offsets) + 1} {is_again:d}"
                marks.append(Command(key, ("HSET", key, "batch", mark)))
        await self.settled()
        await self._store.servers.run(marks)
        try:
            yield
        finally:
            if _came_out():  # beside the save, so that it adds nothing to a message's latency
                self._unmarking.add(
                    task := asyncio.create_task(self._unmark([it.key for it in marks], "batch"))
                )
                task.add_done_callback(self._unmarking.discard)

    @contextlib.asynccontextmanager
    async def alone(self, partition: Partition, offset: int, deaths: int) -> AsyncIterator[None]:
        key = self._key(partition)
        marks = [("HSET", key, offset, deaths + 1), ("EXPIRE", key, _SECONDS_KEPT)]
        await self._store.servers.run([Command(key, words) for words in marks])
        try:
            yield
        finally:
            if _came_out():
                await self._unmark([key], offset)

    async def settled(self) -> None:
        if self._unmarking:
            await asyncio.wait(self._unmarking)

    async def _unmark(self, keys: Sequence[str], field: str | int) -> None:
        with contextlib.suppress(Unavailable):  # a stale mark costs the next owner some single steps
            await self._store.servers.run([Command(key, ("HDEL", key, field)) for key in keys])

    def _key(self, partition: Partition) -> str:
        return self._store.key(f"{partition.topic_id}:{partition.number}", "analysing")


def _came_out() -> bool:
    """A worker that is stopped for hanging cancels the call, and leaves the engine where it is."""
    return not isinstance(sys.exception(), asyncio.CancelledError)
