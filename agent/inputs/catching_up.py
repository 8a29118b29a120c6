"""Storing a live stream behind what was missed, for platforms that keep each channel's history."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import NamedTuple

from agent.inputs.connection import Connection, Lost, Payload

LONGEST_GAP = 24 * 3600
SECONDS_RECHECKED = 3600  # before a gap: messages this recent may well have been edited or deleted in it
_SECONDS_TO_NOTICE_A_LOSS = 90  # the libraries give up on a silent connection within a minute
_CLOCK_ERROR = 60
_MOST_WAITING = 10_000
_BATCH = 100


class Arrival(NamedTuple):
    channel: str
    payload: Payload
    acknowledge: Callable[[], Awaitable[None]] | None = None


class LiveStream:
    """A channel's live messages wait for its missed ones, and for no other channel's history to be read."""

    def __init__(
        self, connection: Connection, fetch_missed: Callable[[str, float], Awaitable[Sequence[Payload]]]
    ) -> None:
        """`fetch_missed` gives what a channel has had since a time, the oldest first."""
        self._connection, self._fetch_missed = connection, fetch_missed
        self._waiting: asyncio.Queue[Arrival] = asyncio.Queue()
        self._has_overflowed = False
        self._behind: dict[str, asyncio.Lock] = {}
        self._since = max(connection.read_until, time.time() - LONGEST_GAP)

    def add(self, arrival: Arrival) -> None:
        if self._waiting.qsize() < _MOST_WAITING:
            self._waiting.put_nowait(arrival)
        else:
            self._has_overflowed = True

    async def run(self, channels: Iterable[str]) -> None:
        self._behind = {channel: asyncio.Lock() for channel in channels}
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._store_arrivals())
            for channel in list(self._behind):
                await self._catch_up(channel)
            self._connection.caught_up()
            await self._keep_position()

    async def _catch_up(self, channel: str) -> None:
        if lock := self._behind.get(channel):
            async with lock:
                if channel in self._behind:
                    await self._connection.store(await self._fetch_missed(channel, self._since))
                    del self._behind[channel]

    async def _store_arrivals(self) -> None:
        while not self._has_overflowed:
            batch = [await self._waiting.get()]
            batch += [self._waiting.get_nowait() for _ in range(min(self._waiting.qsize(), _BATCH))]
            for arrival in batch:
                await self._catch_up(arrival.channel)
            await self._connection.store([arrival.payload for arrival in batch])
            for arrival in batch:
                if arrival.acknowledge:
                    await arrival.acknowledge()
                self._waiting.task_done()
        raise Lost("messages came faster than they could be stored")

    async def _keep_position(self) -> None:
        """A time counts as read only once the connection has outlived it: a dead one looks alive at first."""
        while True:
            moment = time.time() - _CLOCK_ERROR
            await asyncio.sleep(_SECONDS_TO_NOTICE_A_LOSS)
            await self._waiting.join()
            if self._connection.is_connected and not self._has_overflowed:
                await self._connection.advance(moment)
