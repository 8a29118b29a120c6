"""Giving a batch from Kafka to the five steps."""

import asyncio
import functools
import time
import weakref

from aiokafka import ConsumerRecord

from agent.engine.engine import Engine
from agent.monitoring import metrics
from agent.monitoring.logs import warn_now_and_then
from agent.state.processor import Processor
from agent.state.records import DeadLetter
from agent.state.redis import RedisStore
from agent.stream.backlog import Batch, Queue
from agent.stream.dead_letters import MAX_KEY_BYTES
from agent.stream.headers import as_record
from agent.stream.intake import Intake
from agent.stream.producer import Producer, partition_of
from agent.stream.suspects import FATAL_DEATHS, Suspects, Traces


class Applier:
    def __init__(self, engine: Engine, store: RedisStore, producer: Producer, intake: Intake) -> None:
        self._processor = Processor(engine, store, producer)
        self._cluster, self._health = intake.cluster, intake.health
        self.suspects = Suspects(store)
        self._traces: weakref.WeakKeyDictionary[Queue, Traces] = weakref.WeakKeyDictionary()
        self._gate = asyncio.Lock()
        self._running: set[asyncio.Future[None]] = set()

    async def apply(self, batch: Batch) -> None:
        """After `Unavailable`, call it again."""
        for queue in batch:
            if queue not in self._traces:
                self._traces[queue] = await self.suspects.traces(queue.partition)
        doubtful = [
            it for it in batch if any(self._traces[it].point_at(record.offset) for record in it.taken)
        ]
        await self._together([queue for queue in batch if queue not in doubtful])
        if doubtful:
            async with self._gate:  # so that nothing else can be what ends the process
                while self._running:
                    await asyncio.wait(self._running)
                for queue in doubtful:
                    for record in queue.taken:
                        await self._alone(queue, record)
                        self._health.progressed()
        now = time.time()
        for found in (record for queue in batch for record in queue.taken if record.timestamp > 0):
            metrics.LATENCY.observe(max(now - found.timestamp / 1000, 0))
        self._count_misplaced(batch)

    async def _together(self, batch: Batch) -> None:
        if not (records := [as_record(record) for queue in batch for record in queue.taken]):
            return
        guard = functools.partial(
            self.suspects.among_others, {it.partition: self._traces[it] for it in batch}
        )
        async with self._gate:
            self._running.add(ended := asyncio.get_running_loop().create_future())
        try:
            await self._processor.process(records, guard)
        finally:
            self._running.remove(ended)
            ended.set_result(None)

    async def _alone(self, queue: Queue, found: ConsumerRecord) -> None:
        record, deaths = as_record(found), self._traces[queue].deaths.get(found.offset, 0)
        if deaths >= FATAL_DEATHS:
            await self._processor.reject([DeadLetter(record, "this message kills or hangs the worker")])
        else:
            await self._processor.process(
                [record], lambda _: self.suspects.alone(queue.partition, found.offset, deaths)
            )

    def _count_misplaced(self, batch: Batch) -> None:
        """The processor counts wrong keys. These have a key that belongs in another partition."""
        count = len(self._cluster.view.partitions) if self._cluster.view else 0
        for record in (record for queue in batch for record in queue.taken if record.key and count):
            if partition_of(record.key[:MAX_KEY_BYTES], count) != record.partition:
                metrics.WRONGLY_KEYED.inc()
                warn_now_and_then(
                    "a producer chooses other partitions than Java's clients and moodwire do, which splits "
                    "conversations; in librdkafka (confluent-kafka, kcat) set partitioner=murmur2_random"
                )
