"""Delivering one sink's queue. Each sink has a courier of its own, so none can hold up another."""

import asyncio
import contextlib
import random
import time
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from importlib.metadata import version
from typing import NamedTuple

import httpx
import structlog
from prometheus_client import Counter

from agent.alerts.destination import Destination
from agent.history import deliveries
from agent.history.database import History
from agent.history.deliveries import Delivery
from agent.monitoring.outage import until_available

_SECONDS_TO_ANSWER = 15
_LONGEST_RETRY_WAIT, _LONGEST_SINK_PAUSE, _LONGEST_RETRY_AFTER = 300, 60, 24 * 3600
_ABOUT_THE_BODY = {400, 413, 422}  # the endpoint works, and will hardly change its mind
_ATTEMPTS_IF_REFUSED = 8

ATTEMPTS = Counter("moodwire_deliveries", "Attempts to deliver an alert.", ["sink", "result"])
log = structlog.get_logger()


class Answer(NamedTuple):
    status: int  # 0 if none came
    reason: str
    retry_after: float = 0


class Sender:
    def __init__(self, sink: Destination, history: History, first_wait: float = 1) -> None:
        self.sink, self.history = sink, history
        self._name = sink.name
        self._first_wait = first_wait
        self._failures_in_a_row = 0
        self._is_gone = False

    async def run(self) -> None:
        headers = {"user-agent": f"moodwire/{version('moodwire')}"}
        async with httpx.AsyncClient(headers=headers, timeout=None) as client:
            while True:
                await until_available(lambda: self._step(client))

    async def _step(self, client: httpx.AsyncClient) -> None:
        seen = self.history.version
        delivery = await self.history.read(deliveries.next_due, self._name, time.time())
        if not delivery:
            await asyncio.sleep(0.05)  # a busy history changes far more often than alerts come
            await self.history.changed_since(seen, min(self._first_wait, 0.5))
        elif self._is_gone:
            ATTEMPTS.labels(self._name, "dropped").inc(
                await self.history.write(deliveries.abandon, self._name)
            )
        else:
            await self._settle(delivery, await self._post(client, delivery))
            await asyncio.sleep(self.sink.seconds_between_posts)

    async def _post(self, client: httpx.AsyncClient, delivery: Delivery) -> Answer:
        headers, body = self.sink.write(delivery.event_id, delivery.json)
        try:
            # The answer's body is never read, and a redirect is a failure, not a new address.
            async with (
                asyncio.timeout(_SECONDS_TO_ANSWER),
                client.stream("POST", self.sink.url, headers=headers, content=body) as response,
            ):
                wait = retry_after(response.headers.get("retry-after", ""))
                return Answer(response.status_code, f"HTTP {response.status_code}", wait)
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
            return Answer(0, type(error).__name__)  # its text may hold the URL

    async def _settle(self, delivery: Delivery, answer: Answer) -> None:
        attempts, is_refused = delivery.attempts + 1, answer.status in _ABOUT_THE_BODY
        details = {
            "sink": self._name,
            "alert": delivery.event_id,
            "reason": answer.reason,
            "attempt": attempts,
        }
        if 200 <= answer.status < 300:
            self._failures_in_a_row = 0
            await self._finish(delivery, "delivered")
        elif answer.status == HTTPStatus.GONE:
            self._is_gone = True
            log.error("the sink wants no more alerts, and is off until the next start", **details)
        elif is_refused and attempts >= _ATTEMPTS_IF_REFUSED:
            log.error("gave up on an alert that the sink keeps refusing", **details)
            await self._finish(delivery, "dropped")
        else:
            self._failures_in_a_row = 0 if is_refused else self._failures_in_a_row + 1
            pause = max(answer.retry_after, self._back_off(self._failures_in_a_row, _LONGEST_SINK_PAUSE))
            wait = max(pause, self._back_off(attempts, _LONGEST_RETRY_WAIT))
            now = time.time()
            await self.history.write(deliveries.postpone, delivery, now + wait, now + pause)
            ATTEMPTS.labels(self._name, "failed").inc()
            log.warning("could not deliver an alert", retry_in=round(wait, 1), **details)

    async def _finish(self, delivery: Delivery, result: str) -> None:
        # Retried here: going round again would post the alert once more for each failed write.
        await until_available(lambda: self.history.write(deliveries.finish, delivery))
        ATTEMPTS.labels(self._name, result).inc()

    def _back_off(self, failures: int, longest: float) -> float:
        doubled = self._first_wait * 2.0 ** min(failures - 1, 30) if failures else 0
        return min(doubled * random.uniform(1, 1.25), longest)


def retry_after(header: str) -> float:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    seconds = 0.0
    with contextlib.suppress(ValueError, OverflowError):
        is_number = header.replace(".", "", 1).isdecimal()
        seconds = float(header) if is_number else parsedate_to_datetime(header).timestamp() - time.time()
    return min(max(seconds, 0), _LONGEST_RETRY_AFTER)
