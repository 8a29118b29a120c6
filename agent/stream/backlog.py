"""The records that have been fetched and are not yet finished, by partition. It is bounded."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from aiokafka import ConsumerRecord

from agent.stream.cluster import Partition
from agent.stream.reader import Fetched

BATCH_RECORDS = 256
BATCH_BYTES = 1_000_000
# A smaller batch would only queue at the engine, and make later arrivals wait for two runs instead of one.
OVERLAP_RECORDS = BATCH_RECORDS // 2


@dataclass(eq=False)
class Queue:
    """One stretch of owning a partition. A rebalance ends it, and what ends late then counts for nothing."""

    partition: Partition
    waiting: deque[ConsumerRecord] = field(default_factory=deque)
    taken: list[ConsumerRecord] = field(default_factory=list)  # in a batch
    size: int = 0  # the bytes of both

    def __len__(self) -> int:
        return len(self.waiting) + len(self.taken)


Batch = list[Queue]  # each with its `taken` records


class Backlog:
    """A partition is in at most one batch at a time, which keeps its order while batches overlap."""

    def __init__(self) -> None:
        self.queues: dict[Partition, Queue] = {}
        self._under_way: set[Queue] = set()
        self._changed = asyncio.Event()

    def has_room(self, partition: Partition) -> bool:
        queue = self.queues.get(partition)
        return not queue or (len(queue) < 2 * BATCH_RECORDS and queue.size < 2 * BATCH_BYTES)

    def add(self, fetched: Iterable[Fetched]) -> None:
        for partition, records, _ in fetched:
            queue = self.queues.setdefault(partition, Queue(partition))
            queue.waiting += records
            queue.size += sum(map(_size, records))
            self._changed.set()

    def first_unfinished(self) -> dict[Partition, int]:
        return {it: (queue.taken or queue.waiting)[0].offset for it, queue in self.queues.items() if queue}

    async def take(self) -> Batch:
        """Whatever waits now, without lingering: batches grow by themselves when the engine is busy."""
        while not (batch := self._share_out()):
            await self._change()
        self._under_way.update(batch)
        return batch

    def finish(self, batch: Batch) -> None:
        for queue in batch:
            queue.size -= sum(map(_size, queue.taken))
            queue.taken = []
        self.set_aside(batch)

    def set_aside(self, batch: Batch) -> None:
        """These partitions wait until they are finished, and nothing else waits for them."""
        self._under_way.difference_update(batch)
        self._changed.set()

    def is_current(self, queue: Queue) -> bool:
        return self.queues.get(queue.partition) is queue

    async def drain(self, seconds: float) -> dict[Partition, int]:
        """Hand out no more, wait a while for the batches under way, and say where each partition stopped."""
        stopped = Backlog()
        stopped.queues, self.queues = self.queues, {}
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not self._under_way.isdisjoint(stopped.queues.values()):
                    await self._change()
        return stopped.first_unfinished()

    def _share_out(self) -> Batch:
        """Evenly from several partitions: the engine steps their conversations side by side."""
        free = [queue for queue in self.queues.values() if queue and not queue.taken]
        waiting = sum(map(len, free))
        if self._under_way and waiting < OVERLAP_RECORDS:
            return []
        if not self._under_way and waiting > BATCH_RECORDS:
            free = free[: (len(free) + 1) // 2]  # the others make the batch that overlaps this one
        count, size, turns = 0, 0, deque(free)
        while turns and count < BATCH_RECORDS and size < BATCH_BYTES:
            queue = turns.popleft()
            queue.taken.append(queue.waiting.popleft())
            count, size = count + 1, size + _size(queue.taken[-1])
            if queue.waiting:
                turns.append(queue)
        batch = [queue for queue in free if queue.taken]
        for queue in batch:
            self.queues[queue.partition] = self.queues.pop(queue.partition)  # to the back of the line
        return batch

    async def _change(self) -> None:
        self._changed.clear()
        await self._changed.wait()


def _size(record: ConsumerRecord) -> int:
    return len(record.value or b"")
