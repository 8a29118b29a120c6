"""The history follows our topics, from the offsets that it has saved."""

import asyncio
import time

from aiokafka import AIOKafkaConsumer, TopicPartition
from prometheus_client import Gauge

from agent.engine.events import ALERT
from agent.history.database import History
from agent.history.deliveries import Router
from agent.monitoring.outage import Unavailable, until_available
from agent.serving import kafka_records
from agent.serving.kafka_records import Fetched
from agent.stream.consumer import reading
from agent.stream.kafka import EVENT_STREAMS, FAILURES, STREAMS, Kafka

_BATCH = 1000
_SECONDS_BETWEEN_CHECKS = 5

LAG = Gauge("moodwire_board_lag", "Kafka records that `serve` has yet to read.")


class Follower:
    def __init__(self, history: History, router: Router, kafka: Kafka, kept_seconds: float) -> None:
        self._history, self._router, self._kafka, self._kept_seconds = history, router, kafka, kept_seconds
        self._streams = {kafka.topic(stream): stream for stream in STREAMS}
        self.trouble: Unavailable | None = None

    async def run(self) -> None:
        await until_available(self._follow, self._note_trouble)

    async def _follow(self) -> None:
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
                self.trouble = None
                await self._read_batch(consumer)

    async def _resume(self, consumer: AIOKafkaConsumer) -> None:
        ends = await self._end_offsets(consumer)
        offsets = await self._history.read(kafka_records.saved_offsets, list(ends))
        for (partition, end), offset in zip(ends.items(), offsets, strict=True):
            if 0 < offset <= end:  # past the end, the topic was made anew
                consumer.seek(partition, offset)

    async def _measure_lag(self, consumer: AIOKafkaConsumer) -> None:
        """Also how a missing broker is noticed: fetching would just stay silent."""
        ends = await self._end_offsets(consumer)
        LAG.set(sum([end - await consumer.position(partition) for partition, end in ends.items()]))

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
            await until_available(
                lambda: self._history.write(kafka_records.apply, fetched, self._router, self._kept_seconds),
                self._note_trouble,
            )

    def _note_trouble(self, error: Unavailable) -> None:
        self.trouble = error
