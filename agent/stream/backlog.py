"""The records that a worker has fetched and not yet finished, by partition. It is bounded."""

import asyncio
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from agent.state.records import Record

BATCH_RECORDS = 256
BATCH_BYTES = 1_000_000
# A smaller batch would only queue at the engine, and make later arrivals wait for two runs instead of one.
OVERLAP_RECORDS = BATCH_RECORDS // 2


@dataclass(eq=False)
class Partition:
    """One stretch of owning a partition. A rebalance ends it, and what ends late then counts for nothing."""

    done: int  # the offset to commit: every record below it has had its events acknowledged
    waiting: deque[Record] = field(default_factory=deque)
    unfinished: int = 0  # fetched records, wherever they are now
    unfinished_bytes: int = 0
    is_taken: bool = False

    @property
    def has_room(self) -> bool:
        return self.unfinished < 2 * BATCH_RECORDS and self.unfinished_bytes < 2 * BATCH_BYTES


class Batch(NamedTuple):
    records: list[Record]
    shares: dict[Partition, list[Record]]


class Backlog:
    """A partition is in at most one batch at a time, which keeps its order while batches overlap."""

    def __init__(self) -> None:
        self.partitions: dict[int, Partition] = {}
        self._in_transit = 0  # fetched, and still on the way through Faust's queue
        self._batches = 0
        self._changed = asyncio.Event()

    def restart(self, offsets: dict[int, int]) -> None:
        """Drop all that waits, and expect these partitions from these offsets."""
        self.partitions = {number: Partition(offset) for number, offset in offsets.items()}
        self._in_transit = 0

    def expect(self, number: int, sizes: Sequence[int]) -> None:
        partition = self.partitions[number]
        partition.unfinished += len(sizes)
        partition.unfinished_bytes += sum(sizes)
        self._in_transit += len(sizes)

    def add(self, number: int, record: Record) -> None:
        self.partitions[number].waiting.append(record)
        self._in_transit -= 1
        if not self._in_transit:  # records that were fetched together make one batch
            self._changed.set()

    async def take(self) -> Batch:
        """Whatever waits now, without lingering: batches grow by themselves when the engine is busy."""
        while not (shares := self._share_out()):
            await self._change()
        self._batches += 1
        return Batch([record for share in shares.values() for record in share], shares)

    def finish(self, batch: Batch) -> None:
        for partition, records in batch.shares.items():
            assert records[-1].position
            partition.done = records[-1].position.offset + 1
            partition.unfinished -= len(records)
            partition.unfinished_bytes -= _size(records)
            partition.is_taken = False
        self._batches -= 1
        self._changed.set()

    async def drain(self, seconds: float) -> dict[int, int]:
        """Hand out no more, wait a while for the batches under way, and return the offsets to commit."""
        partitions = self.partitions
        self.restart({})
        try:
            async with asyncio.timeout(seconds):
                while self._batches:
                    await self._change()
        except TimeoutError:
            pass
        return {number: partition.done for number, partition in partitions.items()}

    def _share_out(self) -> dict[Partition, list[Record]]:
        free = {number: partition for number, partition in self.partitions.items() if not partition.is_taken}
        if self._batches and sum(len(partition.waiting) for partition in free.values()) < OVERLAP_RECORDS:
            return {}
        shares: dict[Partition, list[Record]] = {}
        count = size = 0
        for number, partition in free.items():
            while partition.waiting and count < BATCH_RECORDS and size < BATCH_BYTES:
                record = partition.waiting.popleft()
                shares.setdefault(partition, []).append(record)
                count, size = count + 1, size + len(record.value or b"")
            if partition in shares:
                partition.is_taken = True
                self.partitions[number] = self.partitions.pop(number)  # to the back of the line
        return shares

    async def _change(self) -> None:
        self._changed.clear()
        await self._changed.wait()


def _size(records: Iterable[Record]) -> int:
    return sum(len(record.value or b"") for record in records)
