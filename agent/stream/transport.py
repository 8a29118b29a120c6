"""Faust's aiokafka consumer, with our own fetching and offsets in place of the parts that lose records.

As shipped (0.15.3) it acknowledges the records that it skips during a rebalance, does not seek back
over dropped records in a partition that has no commit yet, and crashes when a commit fails.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

import structlog
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import CommitFailedError
from faust.transport.drivers import aiokafka as driver
from faust.types import TP

from agent.monitoring.outage import Unavailable, until_available
from agent.stream.backlog import BATCH_RECORDS
from agent.stream.consumer import stop_consumer
from agent.stream.kafka import FAILURES, MESSAGES

if TYPE_CHECKING:
    from agent.stream.app import WorkerApp

SESSION_SECONDS = 8  # how long a dead worker keeps its partitions; brokers allow 6 or more
_SECONDS_TO_ANSWER = 5

T = TypeVar("T")
log = structlog.get_logger()


class _Thread(driver.AIOKafkaConsumerThread):
    """The client lives in a thread of its own, so that heartbeats go on whatever the worker does."""

    def _create_worker_consumer(self, transport: driver.Transport) -> AIOKafkaConsumer:
        return AIOKafkaConsumer(
            **cast("WorkerApp", self.app).kafka.client_options(),
            group_id=self.app.conf.id,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            session_timeout_ms=SESSION_SECONDS * 1000,
            heartbeat_interval_ms=1000,
            rebalance_timeout_ms=30_000,
            max_poll_records=2 * BATCH_RECORDS,
            # One fetch a broker is in flight, so this is how long idle partitions can hold up a busy one.
            fetch_max_wait_ms=200,
            metadata_max_age_ms=30_000,
        )

    @property
    def client_is_dead(self) -> bool:
        """A reply that aiokafka does not expect, such as an empty assignment, ends its tasks for good."""
        client = self._ensure_consumer()
        return bool(client._coordinator._coordination_task.done() or client._fetcher._fetch_task.done())

    async def replace_client(self, dead: AIOKafkaConsumer) -> None:
        fresh = self._create_consumer(self.thread_loop)
        try:
            await fresh.start()
        except BaseException:
            await fresh._client.close()
            raise
        fresh.subscribe(list(dead.subscription()), listener=self._rebalance_listener)
        self._consumer = fresh
        await stop_consumer(dead)


class Consumer(driver.Consumer):
    """After any interruption it reads each partition again from its committed offset, with no gap."""

    app: "WorkerApp"
    _thread: _Thread
    epoch = 0  # counts the interruptions
    is_leaving = False
    _epoch_of_position = -1

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    def stop_flow(self) -> None:
        self.epoch += 1
        super().stop_flow()

    def resume_flow(self) -> None:
        self.epoch += 1  # Faust has just emptied its queues
        if not self.is_leaving:
            super().resume_flow()

    @property
    def is_reading(self) -> bool:
        return self.flow_active and self._epoch_of_position == self.epoch

    @property
    def is_connected(self) -> bool:
        return self._thread._consumer is not None and bool(self._thread._consumer.subscription())

    async def perform_seek(self) -> None:
        """Seeking is left to the task that fetches, so that the two cannot cross."""

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust's stall warnings go by its own acknowledgements, which are off; see `Health`."""

    async def commit_offsets(self, offsets: dict[int, int]) -> bool:
        """A commit that fails only means that some records are delivered again."""
        try:
            await self._ask(lambda client: _commit(client, {self._tp(n): at for n, at in offsets.items()}))
        except Unavailable as error:
            log.warning("offsets were not committed", reason=str(error))
            return False
        return True

    async def lags(self) -> dict[int, int]:
        """The records to do in each of our partitions. It always asks the broker, so it is also a probe."""
        if self._thread.client_is_dead:
            log.warning("the Kafka client failed; joining the group again with a new one")
            self.stop_flow()
            await self._ask(self._thread.replace_client)
        partitions = dict(self.app.backlog.partitions)

        async def ends_and_positions(client: AIOKafkaConsumer) -> dict[int, tuple[int, int]]:
            client._coordinator.check_errors()  # a refusal to let us join waits there until it is collected
            if not (owned := [tp for tp in client.assignment() if tp.partition in partitions]):
                await client.topics()
                return {}
            ends = await client.end_offsets(owned)
            still_owned = client.assignment() & set(owned)
            return {tp.partition: (ends[tp], await client.position(tp)) for tp in still_owned}

        return {
            number: max(end - position, 0) + partitions[number].unfinished
            for number, (end, position) in (await self._ask(ends_and_positions)).items()
        }

    async def _drain_messages(self, fetcher: Any) -> None:
        with contextlib.suppress(asyncio.CancelledError):  # Faust would log its own stop as a crash
            while not (self.should_stop or fetcher.should_stop):
                await until_available(self._fetch, lambda error: self.app.health.report("fetching", error))
                self.app.health.report("fetching", None)

    async def _fetch(self) -> None:
        if not self.flow_active:
            await self.can_resume_flow.wait()
        epoch, backlog = self.epoch, self.app.backlog
        if self._epoch_of_position != epoch:
            offsets = await self._ask(_rewind)
            if epoch == self.epoch:
                backlog.restart(offsets)
                self._epoch_of_position = epoch
            return

        wanted = [self._tp(number) for number, partition in backlog.partitions.items() if partition.has_room]
        wait = 0.2 if len(wanted) == len(backlog.partitions) else 0.02  # a full one may soon have room
        if not wanted:
            await self._ask(lambda client: client.getmany(_NO_PARTITION))  # tells the group that we live
            await asyncio.sleep(wait)
            return
        try:
            fetched = await self._ask(lambda client: client.getmany(*wanted, timeout_ms=int(wait * 1000)))
        except Unavailable:
            if epoch != self.epoch:  # no outage: the client was waiting for a rebalance to end
                return
            self.epoch += 1  # the client's positions may have moved past records that we never got
            raise
        for tp, records in fetched.items():
            if epoch == self.epoch:
                backlog.expect(tp.partition, [len(record.value or b"") for record in records])
            for record in records:
                if epoch == self.epoch:
                    message: Any = self._to_message(TP(*tp), record)
                    message.epoch = epoch
                    await self.callback(message)

    async def _ask(self, question: Callable[[AIOKafkaConsumer], Awaitable[T]]) -> T:
        async def in_time() -> T:
            async with asyncio.timeout(_SECONDS_TO_ANSWER):
                return await question(self._thread._ensure_consumer())

        try:
            return cast(T, await self._thread.call_thread(in_time))
        except FAILURES as error:
            raise self.app.kafka.unavailable(error) from None

    def _tp(self, number: int) -> TopicPartition:
        return TopicPartition(self.app.kafka.topic(MESSAGES), number)


_NO_PARTITION = TopicPartition("", 0)


async def _commit(client: AIOKafkaConsumer, offsets: dict[TopicPartition, int]) -> None:
    """When a commit crosses a rebalance, aiokafka drops its member id and joins as a stranger.

    The group then waits a whole session for the old id, whose expiry can start the next rebalance.
    So the id is put back; if it really is unknown, joining finds that out.
    """
    group = client._coordinator
    identity = group.member_id, group.generation
    try:
        await client.commit(offsets)
    except CommitFailedError:
        if not group.member_id:
            group.member_id, group.generation = identity
        raise


async def _rewind(client: AIOKafkaConsumer) -> dict[int, int]:
    if not (partitions := list(client.assignment())):
        return {}
    offsets = await client.beginning_offsets(partitions)
    for tp in partitions:
        offsets[tp] = max(offsets[tp], await client.committed(tp) or 0)
        client.seek(tp, offsets[tp])
    return {tp.partition: offset for tp, offset in offsets.items()}


class Transport(driver.Transport):
    Consumer = Consumer
