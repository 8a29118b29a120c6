"""A worker's life: process batches, commit offsets, watch the dependencies, and drain on a signal."""

import asyncio
import functools
import signal
import time
from typing import NoReturn

import structlog

from agent.engine.engine import Engine
from agent.errors import UserError
from agent.monitoring import metrics
from agent.monitoring.outage import until_available
from agent.state.processor import Processor
from agent.state.store import Store
from agent.stream.app import WorkerApp
from agent.stream.backlog import Backlog
from agent.stream.health import Health
from agent.stream.kafka import Kafka
from agent.stream.producer import Producer

LANES = 2  # one batch is in the engine while the other talks to Redis and Kafka
DRAIN_SECONDS = 15
_COMMIT_INTERVAL, _PROBE_INTERVAL = 1, 2
_SECONDS_TO_LEAVE = 5
_SIGNALS = (signal.SIGTERM, signal.SIGINT)

log = structlog.get_logger()


class Worker:
    def __init__(self, engine: Engine, store: Store, kafka: Kafka, health: Health) -> None:
        self.store, self.health = store, health
        self.producer = Producer(kafka)
        self.processor = Processor(engine, store, self.producer)
        self.backlog = Backlog()
        self.app = WorkerApp(kafka, self.backlog, health)
        health.is_in_group = lambda: self.app.reader.is_reading

    async def run(self) -> None:
        """Work until SIGTERM or SIGINT. Any failure that is not an outage ends it, with nothing skipped."""
        stop = asyncio.Event()
        for number in _SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        lanes = (self._work(f"lane {number}") for number in range(LANES))
        duties = (
            stop.wait(),
            self._run_app(),
            self._commit(),
            self._watch_store(),
            self._watch_kafka(),
            *lanes,
        )
        tasks = [asyncio.create_task(duty) for duty in duties]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
            for number in _SIGNALS:  # a second one ends the process at once, which is as safe as any kill
                signal.signal(number, signal.SIG_DFL)
            log.info("draining")
            self.app.reader.is_leaving = True
            await self.app.hand_over(DRAIN_SECONDS)
        finally:
            await asyncio.wait([asyncio.create_task(self.app.stop())], timeout=_SECONDS_TO_LEAVE)
            for task in tasks:
                task.cancel()
            await self.producer.close()
        log.info("stopped")

    async def _run_app(self) -> NoReturn:
        await self.app.start()
        await self.app.wait_until_stopped()
        raise UserError(f"the Kafka consumer stopped: {self.app.crash_reason!r}")

    async def _work(self, lane: str) -> NoReturn:
        while True:
            batch = await self.backlog.take()
            process = functools.partial(self.processor.process, batch.records)
            await until_available(process, functools.partial(self.health.report, lane))
            self.backlog.finish(batch)
            self.health.report(lane, None)
            self.health.progressed()
            now = time.time()
            for record in batch.records:
                if record.position and record.position.timestamp > 0:
                    metrics.LATENCY.observe(max(now - record.position.timestamp / 1000, 0))

    async def _commit(self) -> NoReturn:
        committed: dict[int, int] = {}
        while True:
            await asyncio.sleep(_COMMIT_INTERVAL)
            offsets = {number: partition.done for number, partition in self.backlog.partitions.items()}
            if offsets and offsets != committed and await self.app.reader.commit_offsets(offsets):
                committed = offsets

    async def _watch_store(self) -> NoReturn:
        while True:
            await until_available(self.store.check, functools.partial(self.health.report, "store"))
            self.health.report("store", None)
            await asyncio.sleep(_PROBE_INTERVAL)

    async def _watch_kafka(self) -> NoReturn:
        while not self.app.reader.is_connected:
            await asyncio.sleep(0.1)
        while True:
            lags = await until_available(self.app.reader.lags, functools.partial(self.health.report, "kafka"))
            self.health.report("kafka", None)
            metrics.LAG.clear()
            for number, lag in lags.items():
                metrics.LAG.labels(number).set(lag)
            if self.app.reader.is_reading and not any(lags.values()):
                self.health.progressed()
            await asyncio.sleep(_PROBE_INTERVAL)
