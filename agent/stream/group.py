"""A place in a consumer group: which partitions are ours, and their committed offsets. It reads no record."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Collection, Mapping
from typing import NoReturn, Protocol

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition

from agent.stream.cluster import Cluster, Partition
from agent.stream.kafka import FAILURES
from agent.stream.reader import stop_consumer

SESSION_SECONDS = 8  # how long a dead worker keeps its partitions; brokers allow 6 or more
_SECONDS_TO_COMMIT = 5


class Owner(Protocol):
    def take_over(self, partitions: Collection[TopicPartition]) -> None: ...

    async def hand_over(self) -> None:
        """Commit what is done. No commit may follow before `take_over`, or aiokafka forgets who we are."""


class Group(ConsumerRebalanceListener):  # type: ignore[misc]
    """Failures are `Unavailable`."""

    _member: AIOKafkaConsumer

    def __init__(self, cluster: Cluster, name: str, owner: Owner) -> None:
        self._cluster, self._name, self._owner = cluster, name, owner

    async def attend(self) -> NoReturn:
        """Until cancelled, or until anything fails: then call it again, to join with a new client."""
        self._member = member = AIOKafkaConsumer(
            **self._cluster.kafka.client_options(list((await self._cluster.look()).brokers)),
            group_id=self._name,
            enable_auto_commit=False,
            session_timeout_ms=SESSION_SECONDS * 1000,
            heartbeat_interval_ms=1000,
            rebalance_timeout_ms=30_000,
            max_poll_interval_ms=2**31 - 1,  # once it has passed, aiokafka never joins again
            metadata_max_age_ms=5000,  # how soon added partitions are shared out
        )
        try:
            async with self._answering(None):
                member.subscribe(self._cluster.topics, listener=self)
                await member.start()
                while True:
                    await member.getmany(timeout_ms=1000)  # which is where the group's errors are raised
        finally:
            await self._owner.hand_over()
            await stop_consumer(member)

    async def committed(self, partitions: Collection[Partition]) -> dict[Partition, int]:
        async with self._answering(_SECONDS_TO_COMMIT):
            offsets = await asyncio.gather(*(self._member.committed(it.name) for it in partitions))
        return {it: offset for it, offset in zip(partitions, offsets, strict=True) if offset is not None}

    async def commit(self, offsets: Mapping[Partition, int]) -> None:
        """Kafka drops the offsets of a deleted topic. They must not come back under its successor's name."""
        present = (await self._cluster.look()).partitions
        async with self._answering(_SECONDS_TO_COMMIT):
            # None is left if the topic was made again meanwhile, and aiokafka refuses an empty commit.
            if current := {it.name: offset for it, offset in offsets.items() if it in present}:
                await self._member.commit(current)

    def on_partitions_assigned(self, assigned: Collection[TopicPartition]) -> None:
        self._member.pause(*assigned)
        self._owner.take_over(assigned)

    async def on_partitions_revoked(self, revoked: Collection[TopicPartition]) -> None:
        await self._owner.hand_over()

    @contextlib.asynccontextmanager
    async def _answering(self, seconds: float | None) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(seconds):
                yield
        except TimeoutError:
            raise self._cluster.kafka.unavailable(
                f"the coordinator of {self._name} does not answer"
            ) from None
        except FAILURES as error:
            raise self._cluster.kafka.unavailable(error) from None
