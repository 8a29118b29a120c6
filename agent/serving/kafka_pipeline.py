"""The front of the workers: messages go to Kafka, and the history follows the topics."""

import asyncio
import time
from collections.abc import Collection, Sequence

from aiokafka import AIOKafkaConsumer, TopicPartition
from prometheus_client import Gauge

from agent.engine.events import ALERT
from agent.engine.messages import Message
from agent.history.database import History, mark, set_mark
from agent.history.erasure import Erasure, erase
from agent.history.writing import is_news, record_messages
from agent.monitoring.outage import until_available
from agent.serving import kafka_records
from agent.serving.erasure_log import ErasureLog
from agent.serving.kafka_records import Fetched
from agent.state.redis import RedisStore
from agent.stream.consumer import reading
from agent.stream.kafka import EVENT_STREAMS, FAILURES, STREAMS, Kafka
from agent.stream.producer import Producer
from agent.stream.topics import ensure_topics
from agent.web.pipeline import Busy, Pipeline

_BATCH = 1000
_SECONDS_BETWEEN_CHECKS = 5

BOARD_LAG = Gauge("moodwire_board_lag", "Kafka records that `serve` has yet to read.")


class KafkaPipeline(Pipeline):
    def __init__(
        self, history: History, store: RedisStore, sinks: Collection[str], kafka: Kafka, kept_seconds: float
    ) -> None:
        super().__init__(history, store, sinks)
        self._kafka, self._kept_seconds = kafka, kept_seconds
        self._streams = {kafka.topic(stream): stream for stream in STREAMS}
        self._producer = Producer(kafka)
        self._erasures = ErasureLog(store, kafka.prefix)
        self._unacknowledged = 0

    async def start(self) -> None:
        await self.store.check()
        await ensure_topics(self._kafka)
        while await self._apply_erasures(wait=False):  # those made while this process was away
            pass

    async def submit(self, messages: Sequence[Message], max_backlog: int) -> None:
        if self._unacknowledged >= max_backlog:
            raise Busy
        self._unacknowledged += len(messages)
        try:
            news = await self.history.read(
                lambda db: [message for message in messages if is_news(db, message)]
            )
            sent = time.time()
            await self._producer.send_messages(news)
            # Kafka will bring them too, but their sender may look at once.
            await self.history.write(record_messages, [(message, sent) for message in news])
        finally:
            self._unacknowledged -= len(messages)

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._follow_erasures())
            await until_available(self._follow_topics, self._note_trouble)

    async def close(self) -> None:
        await self._producer.close()
        await super().close()

    async def _erase(self, erasure: Erasure) -> bool:
        existed = await super()._erase(erasure)
        await self._erasures.append(erasure)
        return existed

    async def _follow_topics(self) -> None:
        """One consumer lasts through outages: it reconnects by itself, and cannot stop cleanly during one."""
        async with reading(self._kafka, STREAMS, from_start=True) as consumer:
            partitions: set[TopicPartition] = set()
            next_check = 0.0
            while True:
                if consumer.assignment() != partitions:  # at the start, and when partitions are added
                    partitions = consumer.assignment()
                    await until_available(lambda: self._resume(consumer), self._note_trouble)
                if time.monotonic() > next_check:
                    await until_available(lambda: self._measure_lag(consumer), self._note_trouble)
                    next_check = time.monotonic() + _SECONDS_BETWEEN_CHECKS
                self._trouble = None
                await self._read_batch(consumer)

    async def _resume(self, consumer: AIOKafkaConsumer) -> None:
        ends = await self._end_offsets(consumer)
        offsets = await self.history.read(kafka_records.saved_offsets, list(ends))
        for (partition, end), offset in zip(ends.items(), offsets, strict=True):
            if 0 < offset <= end:  # past the end, the topic was made anew
                consumer.seek(partition, offset)

    async def _measure_lag(self, consumer: AIOKafkaConsumer) -> None:
        """Also how a missing broker is noticed: fetching would just stay silent."""
        ends = await self._end_offsets(consumer)
        BOARD_LAG.set(sum([end - await consumer.position(partition) for partition, end in ends.items()]))

    async def _end_offsets(self, consumer: AIOKafkaConsumer) -> dict[TopicPartition, int]:
        try:
            async with asyncio.timeout(_SECONDS_BETWEEN_CHECKS):
                return dict(await consumer.end_offsets(list(consumer.assignment())))
        except FAILURES as error:
            raise self._kafka.unavailable(error) from None

    async def _read_batch(self, consumer: AIOKafkaConsumer) -> None:
        # Alerts are asked for by name, so that they never queue behind a backlog of transcripts.
        alerts = [it for it in consumer.assignment() if self._streams[it.topic] == EVENT_STREAMS[ALERT]]
        batches = [*(await consumer.getmany(timeout_ms=1000, max_records=_BATCH)).values()]
        batches += (await consumer.getmany(*alerts, max_records=_BATCH)).values()
        fetched = [
            Fetched(
                self._streams[it.topic],
                it.topic,
                it.partition,
                it.offset,
                it.timestamp / 1000,
                it.value or b"",
            )
            for records in batches
            for it in records
        ]
        if fetched:
            leftovers = await until_available(
                lambda: self.history.write(kafka_records.apply, fetched, self.sinks, self._kept_seconds),
                self._note_trouble,
            )
            await until_available(lambda: self._clean_up(leftovers))

    async def _follow_erasures(self) -> None:
        while True:
            await until_available(lambda: self._apply_erasures(wait=True))

    async def _apply_erasures(self, wait: bool) -> bool:
        entries = await self._erasures.after(await self.history.read(mark, "erasure", "0"), wait)
        if entries:
            await self.history.write(lambda db: [erase(db, erasure) for erasure in entries.values()])
            await self.history.write(set_mark, "erasure", list(entries)[-1])
            await self.history.scrub()
        return bool(entries)
