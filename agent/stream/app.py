"""The Faust app: one agent, which applies the batches that it is fed.

Faust's own Kafka transport is not started. As shipped (0.15.3) it acknowledges the records that it skips
during a rebalance, and crashes when a commit fails.
"""

import asyncio
from collections.abc import AsyncIterable, Awaitable, Callable
from typing import NoReturn

import faust
from faust.app.base import BootStrategy

from agent.stream.backlog import Backlog, Batch

LANES = 2  # one batch is in the engine while the other talks to Redis and Kafka


class _AgentsOnly(BootStrategy):
    enable_kafka = False
    enable_web = False


class WorkerApp(faust.App):
    BootStrategy = _AgentsOnly

    def __init__(self, name: str, apply: Callable[[Batch], Awaitable[None]]) -> None:
        super().__init__(name, loop=asyncio.get_running_loop())
        self._apply = apply
        self._free_lanes = asyncio.Semaphore(LANES)
        self._failure: asyncio.Future[NoReturn] = self.loop.create_future()
        self._analyser = self.agent(self.channel(), name="analyse", concurrency=LANES)(self._analyse)

    async def run(self, backlog: Backlog) -> NoReturn:
        """Until cancelled, or until a batch fails: Faust would restart the agent, and go on past it."""
        await self.start()
        self.flow_control.resume()
        feeding = asyncio.create_task(self._feed(backlog))
        try:
            await self._failure
        finally:
            feeding.cancel()
            await self.stop()

    async def on_first_start(self) -> None:
        """Faust would make folders for tables, and we have none."""

    async def on_started(self) -> None:
        """Faust would wait for its tables to be recovered."""

    async def _feed(self, backlog: Backlog) -> NoReturn:
        while True:
            await self._free_lanes.acquire()  # first, so that the batch holds all that came meanwhile
            await self._analyser.channel.put(await backlog.take())  # type: ignore[arg-type]

    async def _analyse(self, batches: AsyncIterable[Batch]) -> None:
        async for batch in batches:
            try:
                await self._apply(batch)
            except Exception as error:
                if not self._failure.done():
                    self._failure.set_exception(error)
            else:
                self._free_lanes.release()
