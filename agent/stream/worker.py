"""A worker's life: apply batches, watch the dependencies and itself, and drain on a signal."""

import asyncio
import faulthandler
import signal
from collections.abc import Awaitable, Callable
from typing import NoReturn

import structlog
from prometheus_client import Gauge

from agent.engine.engine import Engine
from agent.monitoring import metrics
from agent.monitoring.logs import warn_now_and_then
from agent.state.redis import RedisStore
from agent.stream.app import WorkerApp
from agent.stream.applying import Applier
from agent.stream.backlog import Batch
from agent.stream.health import Health
from agent.stream.intake import Intake
from agent.stream.kafka import MESSAGES, Kafka
from agent.stream.producer import Producer
from agent.stream.relay import Plan, Relay

DRAIN_SECONDS = 15
_SECONDS_TO_LEAVE = 5
_PROBE_INTERVAL = 2
_SIGNALS = (signal.SIGTERM, signal.SIGINT)

log = structlog.get_logger()


class Worker:
    def __init__(
        self, engine: Engine, store: RedisStore, kafka: Kafka, health: Health, plan: Plan | None = None
    ) -> None:
        self.store, self.health = store, health
        self.producer = Producer(kafka)
        self.relay = Relay(plan, store, self.producer, health) if plan else None
        self.intake = Intake(kafka, kafka.topic(MESSAGES), kafka.worker_group, health)
        self.applier = Applier(engine, store, self.producer, self.intake)
        self.app = WorkerApp(kafka.worker_group, self._settle)

    async def run(self) -> None:
        """Work until SIGTERM or SIGINT. Any failure that is not an outage ends it, with nothing skipped."""
        stop = asyncio.Event()
        for number in _SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        intakes = {self.intake: metrics.LAG}
        duties = [
            self.app.run(self.intake.backlog),
            self._watch(self.store.check),
            self._watch(self.producer.check),
        ]
        if self.relay:
            intakes[self.relay] = metrics.RELAY_LAG
            duties.append(self.relay.copy())
        duties += [it.run() for it in intakes] + [self._watch_lag(*it) for it in intakes.items()]
        watchdog = asyncio.create_task(self._watch_self())
        tasks = [watchdog, asyncio.create_task(stop.wait()), *map(asyncio.create_task, duties)]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            watchdog.cancel()
            # Or Python would wait for an engine that hangs.
            _exit_after(DRAIN_SECONDS + 3 * _SECONDS_TO_LEAVE)
            for task in done:
                task.result()
            for number in _SIGNALS:  # a second one ends the process at once, which is as safe as any kill
                signal.signal(number, signal.SIG_DFL)
            log.info("draining")
            await asyncio.gather(*(intake.leave(DRAIN_SECONDS) for intake in intakes))
            await self.applier.suspects.settled()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks, timeout=_SECONDS_TO_LEAVE)
            await self.producer.close()
        log.info("stopped")

    async def _settle(self, batch: Batch) -> None:
        await self.intake.settle(batch, self.applier.apply)
        self.health.progressed()

    async def _watch(self, probe: Callable[[], Awaitable[None]]) -> NoReturn:
        while True:
            await self.health.patiently(probe, probe)
            await asyncio.sleep(_PROBE_INTERVAL)

    async def _watch_lag(self, intake: Intake, gauge: Gauge) -> NoReturn:
        async def measure() -> None:
            lags = await intake.lags()
            gauge.clear()
            for partition, lag in lags.items():
                gauge.labels(partition.number).set(lag)
            if intake is self.intake and not (self.health.waiting_for or any(lags.values())):
                self.health.progressed()

        await self._watch(measure)

    async def _watch_self(self) -> NoReturn:
        """A worker that stays stalled exits, so that it is started again."""
        while True:
            if self.health.stall():
                warn_now_and_then("stalled, and will exit unless that ends")
            else:
                _exit_after(self.health.stall_seconds)
            await asyncio.sleep(1)


def _exit_after(seconds: float) -> None:
    """With status 1 and each thread's place, unless this is called again. It needs no Python to run."""
    faulthandler.dump_traceback_later(seconds, exit=True)
