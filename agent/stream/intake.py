"""This process's share of a topic: the group gives it partitions, the reader fills the backlog from them,
and offsets are committed for what is finished.
"""

import asyncio
import contextlib
import functools
from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import NoReturn, TypeVar

import structlog
from aiokafka import TopicPartition

from agent.monitoring.outage import Unavailable
from agent.stream.backlog import Backlog, Batch
from agent.stream.cluster import Cluster, Partition
from agent.stream.group import Group
from agent.stream.health import Health
from agent.stream.kafka import Kafka
from agent.stream.producer import Refused
from agent.stream.reader import POLL_SECONDS, Reader

_HANDOVER_SECONDS = 5
_COMMIT_INTERVAL = 1

T = TypeVar("T")
log = structlog.get_logger()


class Intake:
    """Whoever takes a batch from `backlog` passes it to `settle`."""

    def __init__(self, kafka: Kafka, topic: str, group: str, health: Health) -> None:
        self.topic, self.health = topic, health
        self.cluster = Cluster(kafka, [topic])
        self.backlog = Backlog()
        self._group = Group(self.cluster, group, self)
        self._reader: Reader | None = None
        self._duties: list[asyncio.Task[NoReturn]] = []
        self._set_aside: set[asyncio.Task[None]] = set()
        self._handing_over = asyncio.Lock()
        self._is_leaving = False
        self._crash: asyncio.Future[NoReturn] = asyncio.get_running_loop().create_future()
        health.waiting_for.add(topic)

    async def run(self) -> NoReturn:
        """Until cancelled, when it leaves the group, or until a failure that is not an outage."""
        attending = self._begin(self.health.patiently(f"{self.topic} group", self._group.attend))
        try:
            await self._crash
        finally:
            self._is_leaving = True
            attending.cancel()
            await asyncio.wait([attending])
            self.cluster.close()

    async def settle(self, batch: Batch, apply: Callable[[Batch], Awaitable[None]]) -> None:
        """Apply it, however long an outage lasts. What Kafka refuses holds up its own partition only."""

        async def attempt() -> bool:
            with contextlib.suppress(Refused):
                await apply(batch)
                return True
            return False

        if await self.health.patiently(id(batch), attempt):
            self.backlog.finish(batch)
            return
        self.backlog.set_aside(batch)
        for queue in filter(self.backlog.is_current, batch):
            self._set_aside.add(task := self._begin(self._settle_aside([queue], apply)))
            task.add_done_callback(self._set_aside.discard)

    async def lags(self) -> dict[Partition, int]:
        """The records to do in each of our partitions."""
        if not self._reader:
            await self.cluster.look()
            return {}
        lags = await self._reader.lags()
        return {it: lag + len(self.backlog.queues.get(it, ())) for it, lag in lags.items()}

    async def leave(self, seconds: float) -> None:
        self._is_leaving = True
        await self.hand_over(seconds)

    def take_over(self, partitions: Collection[TopicPartition]) -> None:
        if self._is_leaving:
            return
        log.info(
            "partitions assigned", topic=self.topic, partitions=sorted(it.partition for it in partitions)
        )
        self._reader = reader = Reader(self.cluster, self.saved_offsets, only=set(partitions))
        self._duties = [self._begin(self._fetch(reader)), self._begin(self._keep_committing(reader))]
        self.health.report(f"{self.topic} group", None)

    async def hand_over(self, seconds: float = _HANDOVER_SECONDS) -> None:
        """Finish and commit the batches under way, so that the next owner repeats nothing."""
        async with self._handing_over:
            reader, self._reader = self._reader, None
            if not reader:
                return
            self.health.waiting_for.add(self.topic)
            for task in (*self._duties, *self._set_aside):
                task.cancel()
            try:
                unfinished = await self.backlog.drain(seconds)
                await self.commit(reader.positions | unfinished)
            except Unavailable as error:  # which only means that some records are delivered again
                log.warning("offsets were not committed", reason=str(error))
            finally:
                await reader.close()

    async def saved_offsets(self, partitions: list[Partition]) -> Mapping[Partition, int]:
        return await self._group.committed(partitions)

    async def commit(self, offsets: Mapping[Partition, int]) -> None:
        await self._group.commit(offsets)

    async def _fetch(self, reader: Reader) -> NoReturn:
        while True:
            has_room = self.backlog.has_room
            seconds = POLL_SECONDS if all(map(has_room, reader.positions)) else 0.02  # one may soon have room
            read = functools.partial(reader.read, has_room, seconds)
            self.backlog.add(await self.health.patiently(f"{self.topic} reading", read))
            self.health.waiting_for.discard(self.topic)

    async def _keep_committing(self, reader: Reader) -> NoReturn:
        committed: dict[Partition, int] = {}

        async def commit_changes() -> None:
            nonlocal committed
            if (offsets := reader.positions | self.backlog.first_unfinished()) != committed:
                await self.commit(offsets)
                committed = offsets

        while True:
            await asyncio.sleep(_COMMIT_INTERVAL)
            await self.health.patiently(f"{self.topic} commit", commit_changes)

    async def _settle_aside(self, batch: Batch, apply: Callable[[Batch], Awaitable[None]]) -> None:
        await self.health.patiently(id(batch), functools.partial(apply, batch))
        self.backlog.finish(batch)

    def _begin(self, work: Awaitable[T]) -> asyncio.Task[T]:
        def pass_on_failure(task: asyncio.Future[T]) -> None:
            if not task.cancelled() and (error := task.exception()) and not self._crash.done():
                self._crash.set_exception(error)

        task = asyncio.ensure_future(work)
        task.add_done_callback(pass_on_failure)
        return task
