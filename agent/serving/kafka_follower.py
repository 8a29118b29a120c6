"""The history follows our topics, from the offsets that it has saved."""

import asyncio
import functools
from collections.abc import Sequence
from typing import NoReturn

from prometheus_client import Gauge

from agent.engine.events import ALERT
from agent.history.database import History
from agent.history.deliveries import Router
from agent.history.marks import Db, mark, set_mark
from agent.monitoring.outage import Outages
from agent.serving import kafka_records
from agent.stream.cluster import Partition
from agent.stream.headers import as_record
from agent.stream.kafka import EVENT_STREAMS, STREAMS, Kafka
from agent.stream.reader import Fetched, Reader, reading

_SECONDS_BETWEEN_CHECKS = 2

LAG = Gauge("moodwire_board_lag", "Kafka records that `serve` has yet to read.")


class Follower:
    def __init__(self, history: History, router: Router, kafka: Kafka, kept_seconds: float) -> None:
        self._history, self._router, self._kafka, self._kept_seconds = history, router, kafka, kept_seconds
        self._streams = {kafka.topic(stream): stream for stream in STREAMS}
        self.outages = Outages()

    async def run(self) -> None:
        async def saved(partitions: list[Partition]) -> dict[Partition, int]:
            return await self._history.read(_saved_offsets, partitions)

        async with reading(self._kafka, self._streams, saved) as reader, asyncio.TaskGroup() as tasks:
            tasks.create_task(self._measure_lag(reader))
            while True:
                await self._record(await self.outages.patiently("reading", reader.read))
                # Alerts are also asked for by name, so that they never queue behind a backlog of transcripts.
                alerts = functools.partial(reader.read, self._holds_alerts, seconds=0)
                await self._record(await self.outages.patiently("reading", alerts))

    def _holds_alerts(self, partition: Partition) -> bool:
        return self._streams[partition.topic] == EVENT_STREAMS[ALERT]

    async def _measure_lag(self, reader: Reader) -> NoReturn:
        while True:
            LAG.set(sum((await self.outages.patiently("lag", reader.lags)).values()))
            await asyncio.sleep(_SECONDS_BETWEEN_CHECKS)

    async def _record(self, fetched: Sequence[Fetched]) -> None:
        if fetched:
            await self.outages.patiently("writing", lambda: self._history.write(self._apply, fetched))

    def _apply(self, db: Db, fetched: Sequence[Fetched]) -> None:
        records = [
            kafka_records.Arrival(self._streams[it.topic], it.timestamp / 1000, as_record(it))
            for _, records, _ in fetched
            for it in records
        ]
        kafka_records.apply(db, records, self._router, self._kept_seconds)
        for (topic, number, topic_id), _, offset in fetched:
            set_mark(db, f"offset:{topic}:{number}", offset)
            set_mark(db, f"topic id:{topic}:{number}", f"#{topic_id}")


def _saved_offsets(db: Db, partitions: Sequence[Partition]) -> dict[Partition, int]:
    """Release 0.1 saved no topic ids."""
    offsets = {it: mark(db, f"offset:{it.topic}:{it.number}") for it in partitions}
    ids = {it: mark(db, f"topic id:{it.topic}:{it.number}", None) for it in partitions}
    return {it: offset for it, offset in offsets.items() if offset and ids[it] in (None, f"#{it.topic_id}")}
