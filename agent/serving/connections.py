"""Keeping a platform's client connected, and telling how it is."""

import asyncio
import json
import random
import time
from collections.abc import Sequence

import structlog
from prometheus_client import Counter, Gauge

from agent.history.erasure import kept_texts
from agent.history.marks import mark, set_mark
from agent.history.shapes import PlatformState
from agent.inputs.connection import Client, Lost, Payload, Refused
from agent.inputs.platform import News
from agent.monitoring.logs import where_raised
from agent.monitoring.outage import Unavailable, until_available
from agent.web import intake
from agent.web.pipeline import Busy
from agent.web.service import Service

# A refusal is tried again too, since it may be mended on the platform. Discord allows 1,000 sign-ins a day.
_LONGEST_WAIT = 90
_SECONDS_TO_COUNT_AS_STEADY = 60
_BATCH = 100

CONNECTED = Gauge("moodwire_platform_connected", "1 while a platform's client is connected.", ["platform"])
LOSSES = Counter(
    "moodwire_platform_disconnections", "Connections to a platform that were lost.", ["platform"]
)
log = structlog.get_logger()


class PlatformConnection:
    def __init__(self, service: Service, platform: str, first_wait: float = 1) -> None:
        self._service, self._platform, self._first_wait = service, platform, first_wait
        self._status, self._mark = service.platforms[platform], f"read until:{platform}"
        self.read_until = time.time()  # a first start reads from now on
        CONNECTED.labels(platform).set(0)

    async def run(self, client: Client) -> None:
        if saved := await until_available(lambda: self._service.history.read(mark, self._mark)):
            self.read_until = saved
        else:
            await self.advance(self.read_until)
        wait = self._first_wait
        while True:
            self._service.catching_up.add(self._platform)
            started, lost = time.monotonic(), await _until_lost(client, self)
            was_steady = self.is_connected and time.monotonic() - started > _SECONDS_TO_COUNT_AS_STEADY
            self._report("refused" if isinstance(lost, Refused) else "connecting", str(lost))
            wait = 0 if was_steady else wait
            await asyncio.sleep(max(lost.retry_after, wait * random.uniform(1, 1.25)))
            wait = min(max(2 * wait, self._first_wait), _LONGEST_WAIT * self._first_wait)

    @property
    def is_connected(self) -> bool:
        return self._status.state == "connected"

    def connected(self, advice: str | None = None) -> None:
        self._report("connected", advice)

    def interrupted(self, reason: str) -> None:
        if self.is_connected:
            self._report("connecting", reason)

    def caught_up(self) -> None:
        self._service.catching_up.discard(self._platform)

    async def store(self, payloads: Sequence[Payload]) -> None:
        for start in range(0, len(payloads), _BATCH):
            await self._take(await asyncio.to_thread(self._read, payloads[start : start + _BATCH]))

    async def advance(self, read_until: float) -> None:
        self.read_until = max(self.read_until, read_until)
        await until_available(lambda: self._service.history.write(set_mark, self._mark, self.read_until))

    async def kept(self, channel: str, since: float) -> Sequence[tuple[str, str]]:
        return await until_available(lambda: self._service.history.read(kept_texts, channel, since))

    def _read(self, payloads: Sequence[Payload]) -> list[News]:
        """One that cannot be read is passed over: it would come again for ever, ahead of the others."""
        read = []
        for payload in payloads:
            try:
                read.append(intake.read(self._service, self._platform, json.dumps(payload).encode()))
            except intake.Unreadable as error:
                intake.note_refusal(self._platform, str(error))
        return read

    async def _take(self, news: Sequence[News]) -> None:
        async def attempt() -> None:
            try:
                await intake.take(self._service, self._platform, news)
            except Busy:
                raise Unavailable(f"too many messages are waiting to take {self._platform}'s") from None

        await until_available(attempt)

    def _report(self, state: PlatformState, problem: str | None) -> None:
        """Only a change is logged, so a wrong token is one line."""
        if (state, problem) == (self._status.state, self._status.problem):
            return
        LOSSES.labels(self._platform).inc(self.is_connected and state != "connected")
        self._status.state, self._status.problem = state, problem
        CONNECTED.labels(self._platform).set(self.is_connected)
        say = log.error if state == "refused" else log.warning if problem else log.info
        say(problem or "connected", platform=self._platform, state=state)


async def _until_lost(client: Client, connection: PlatformConnection) -> Lost:
    """No fault in a platform's library stops `serve`. Its text is not shown, since it may hold a token."""
    try:
        await client(connection)
    except Exception as failure:
        error = failure
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, Lost):
            return error
        log.debug("a platform's client failed", at=where_raised(error))
        return Lost(f"the connection failed ({type(error).__name__})")
    return Lost("the connection was closed")
