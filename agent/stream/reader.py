"""The one way in which Kafka is read: by workers, by `serve` and by the commands.

It keeps the positions itself, so its client can be thrown away at any time. That is the answer to each
failure, and to each change among the brokers or partitions.
"""

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterable, Mapping
from typing import NamedTuple

import structlog
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition, errors

from agent.monitoring import metrics
from agent.monitoring.outage import until_available
from agent.stream.cluster import BEGINNING, END, Cluster, Partition, View
from agent.stream.kafka import FAILURES, SECONDS_TO_ANSWER, ClientBroken, Kafka

POLL_SECONDS = 0.2  # one fetch a broker is in flight, so this is how long idle partitions hold up a busy one
_MOST_RECORDS = 512
_LONGEST_SILENCE = 2 * SECONDS_TO_ANSWER

SavedOffsets = Callable[[list[Partition]], Awaitable[Mapping[Partition, int]]]

log = structlog.get_logger()


class Fetched(NamedTuple):
    partition: Partition
    records: list[ConsumerRecord]  # none, if only a transaction's marker or aborted records were passed
    next_offset: int


class Reader:
    """Reads committed records. A partition that is new to it starts at its saved offset, or at its beginning.

    Failures are `Unavailable`; nothing is skipped if the call is then made again.
    """

    def __init__(
        self,
        cluster: Cluster,
        saved: SavedOffsets | None = None,
        only: Collection[TopicPartition] | None = None,
    ) -> None:
        self.cluster, self._saved, self._only = cluster, saved, only
        self.positions: dict[Partition, int] = {}
        self._client: AIOKafkaConsumer | None = None
        self._made_for: object = None
        self._heard: dict[Partition, float] = {}

    async def read(
        self, wanted: Callable[[Partition], bool] = lambda _: True, seconds: float = POLL_SECONDS
    ) -> list[Fetched]:
        """What has arrived, or else what arrives first within `seconds`."""
        try:
            client = await self._current_client()
            if not client or not (partitions := self._choose(client, wanted)):
                await asyncio.sleep(seconds)
                return []
            found = await client.getmany(*(it.name for it in partitions), timeout_ms=int(seconds * 1000))
            fetched = [
                Fetched(it, found.get(it.name, []), await client.position(it.name)) for it in partitions
            ]
            if fetched := [it for it in fetched if it.next_offset != self.positions[it.partition]]:
                # A fetch names its topic only, and would not notice that this has been made anew.
                # That can take milliseconds, so only a view from after the fetch will do.
                present = (await self.cluster.look()).partitions
                fetched = [it for it in fetched if it.partition in present]
        except errors.OffsetOutOfRangeError as error:
            await self.close()
            await self._go_to_beginning(error.args[0])
            return []
        except BaseException as error:  # the client's positions may be past records that nobody got
            self._made_for = None
            if isinstance(error, errors.TopicAuthorizationFailedError):
                raise self.cluster.kafka.unavailable(
                    f"the Read right on the topic {error.args[0]} is missing"
                ) from None
            if isinstance(error, FAILURES):
                raise self.cluster.kafka.unavailable(error) from None
            raise
        for partition, _, offset in fetched:
            self.positions[partition], self._heard[partition] = offset, time.time()
        return fetched

    async def seek(self, when: int) -> None:
        """To the END or to a time, before the first read."""
        self.positions = await self.cluster.offsets((await self.cluster.look()).partitions, when)

    async def lags(self) -> dict[Partition, int]:
        """It asks each leader, so it is also a probe."""
        ends = await self.cluster.offsets(self._ours(await self.cluster.look(max_age=1)), END)
        return {it: max(end - self.positions.get(it, end), 0) for it, end in ends.items()}

    async def follow(self) -> AsyncIterator[list[ConsumerRecord]]:
        """For ever, through any outage."""
        while True:
            yield [record for it in await until_available(self.read) for record in it.records]

    async def until_end(self) -> AsyncIterator[list[ConsumerRecord]]:
        """Up to what is the end of each partition now, and across partitions in the order of their times."""
        await self._update_partitions()
        ends = await self.cluster.offsets((await self.cluster.look()).partitions, END)
        waiting: dict[Partition, deque[ConsumerRecord]] = {it: deque() for it in ends}
        while waiting := {
            it: held for it, held in waiting.items() if held or self.positions.get(it, ends[it]) < ends[it]
        }:
            if empty := {it for it, held in waiting.items() if not held}:
                for partition, records, _ in await self.read(empty.__contains__):
                    waiting[partition] += [record for record in records if record.offset < ends[partition]]
                continue
            merged = []
            while all(waiting.values()):
                merged.append(min(waiting.values(), key=lambda held: held[0].timestamp).popleft())
            yield merged

    async def close(self) -> None:
        client, self._client, self._made_for = self._client, None, None
        if client:
            await stop_consumer(client)

    def _ours(self, view: View) -> list[Partition]:
        return [it for it in view.partitions if self._only is None or it.name in self._only]

    async def _update_partitions(self) -> None:
        view = await self.cluster.look(max_age=1)
        ours = self._ours(view)
        ids = {it.topic: it.topic_id for it in view.partitions}
        if gone := [it for it in self.positions if ids.get(it.topic, it.topic_id) != it.topic_id]:
            log.warning("the topic was made anew, and is read from its beginning", topic=gone[0].topic)
        for partition in gone:
            del self.positions[partition]
        starts: dict[Partition, int] = {}
        if new := [it for it in ours if it not in self.positions and view.partitions[it].leader]:
            starts |= await self._saved(new) if self._saved else {}
            starts |= await self.cluster.offsets([it for it in new if it not in starts], BEGINNING)
        self.positions |= starts

    async def _current_client(self) -> AIOKafkaConsumer | None:
        await self._update_partitions()
        view = await self.cluster.look(max_age=1)
        # Given a partition without a leader, aiokafka asks for one in a loop that never pauses.
        led = [it for it in self.positions if it in view.partitions and view.partitions[it].leader]
        if self._made_for != (led_and_brokers := (set(led), view.brokers)):
            await self.close()
            self._heard = dict.fromkeys(led, time.time())
            if led:
                self._client = client = AIOKafkaConsumer(
                    **self.cluster.kafka.client_options(list(view.brokers)),
                    auto_offset_reset="none",
                    isolation_level="read_committed",
                    fetch_max_wait_ms=int(POLL_SECONDS * 1000),
                    max_poll_records=_MOST_RECORDS,
                )
                client.assign([it.name for it in led])
                await client.start()
                for partition in led:
                    client.seek(partition.name, self.positions[partition])
            self._made_for = led_and_brokers
        return self._client

    def _choose(self, client: AIOKafkaConsumer, wanted: Callable[[Partition], bool]) -> list[Partition]:
        """A healthy client hears of each partition several times a second, also when nothing is written."""
        chosen, now = [], time.time()
        for partition, heard in self._heard.items():
            if not wanted(partition):
                self._heard[partition] = now
            elif (
                now - max(heard, (client.last_poll_timestamp(partition.name) or 0) / 1000) > _LONGEST_SILENCE
            ):
                raise ClientBroken(f"Kafka has long been silent about {partition}; connecting anew")
            else:
                chosen.append(partition)
        return chosen

    async def _go_to_beginning(self, names: Collection[TopicPartition]) -> None:
        present = (await self.cluster.look()).partitions
        astray = [it for it in self.positions if it.name in names and it in present]
        for partition, beginning in (await self.cluster.offsets(astray, BEGINNING)).items():
            where = {"topic": partition.topic, "partition": partition.number}
            if (lost := beginning - self.positions[partition]) > 0:
                metrics.LOST.labels(partition.topic).inc(lost)
                log.warning("Kafka removed records before they were read", records=lost, **where)
            else:
                log.warning("the partition ends before our offset, and is read from its beginning", **where)
            self.positions[partition] = beginning


@contextlib.asynccontextmanager
async def reading(
    kafka: Kafka, topics: Iterable[str], saved: SavedOffsets | None = None
) -> AsyncIterator[Reader]:
    """A reader of all partitions, in no group."""
    async with Cluster(kafka, topics) as cluster:
        reader = Reader(cluster, saved)
        try:
            yield reader
        finally:
            await reader.close()


async def stop_consumer(consumer: AIOKafkaConsumer) -> None:
    """While a broker is away, `stop` alone may hang, or raise and leave the sockets open."""
    stopping = asyncio.create_task(consumer.stop())
    stopping.add_done_callback(lambda done: done.cancelled() or done.exception())
    try:
        await asyncio.wait([stopping], timeout=2)
    finally:
        stopping.cancel()
        await asyncio.shield(consumer._client.close())  # or it would swallow a cancellation
