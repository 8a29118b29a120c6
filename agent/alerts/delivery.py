"""Delivering one destination's queue. Each has a sender of its own, so none can hold up another."""

import asyncio
import random
import time
from collections import deque
from collections.abc import Sequence
from http import HTTPStatus

import httpx
import structlog
from prometheus_client import Counter

from agent.alerts.destination import Destination, Failure, Parcel, new_client
from agent.engine.rules.rule import SEVERITIES
from agent.history import deliveries
from agent.history.database import History
from agent.history.deliveries import Delivery
from agent.monitoring.outage import until_available

_LONGEST_RETRY_WAIT, _LONGEST_PAUSE = 300, 60
_ABOUT_THE_BODY = {400, 413, 422}  # the endpoint works, and will hardly change its mind
_ATTEMPTS_IF_REFUSED = 8
_STORM = 10  # more alerts than this waiting for a chat; so many are posted singly in a minute

ATTEMPTS = Counter("moodwire_deliveries", "Attempts to deliver an alert.", ["sink", "result"])
log = structlog.get_logger()


class Sender:
    def __init__(self, destination: Destination, history: History, second: float = 1) -> None:
        """`second` is the first wait after a failure, and that between two posts to a chat."""
        self._destination, self._history, self._second = destination, history, second
        self._name = destination.name
        self._failures_in_a_row = 0
        self._is_gone = False
        self._latest_posts = deque([-float("inf")], maxlen=_STORM)

    async def run(self) -> None:
        async with new_client() as client:
            while True:
                await until_available(lambda: self._step(client))

    async def _step(self, client: httpx.AsyncClient) -> None:
        seen = self._history.version
        chosen = await self._choose()
        if not chosen:
            await asyncio.sleep(0.05)  # a busy history changes far more often than alerts come
            await self._history.changed_since(seen, self._second / 2)
        elif self._is_gone:
            dropped = await self._history.write(deliveries.abandon, self._name)
            ATTEMPTS.labels(self._name, "dropped").inc(dropped)
        else:
            first, *others = (Parcel.of(delivery.json) for delivery in chosen)
            parcel = first._replace(others=[other.alert for other in others])
            if failure := await self._destination.attempt(client, parcel):
                await self._fail(chosen[0], failure)
            else:
                self._failures_in_a_row = 0
                self._latest_posts.append(time.monotonic())
                await self._finish(chosen, "delivered")
            await asyncio.sleep(self._second if self._destination.is_chat else 0)

    async def _choose(self) -> Sequence[Delivery]:
        """The alert to send next, then any that its post is to count."""
        is_chat = self._destination.is_chat
        due = await self._history.read(deliveries.due, self._name, time.time(), only_next=not is_chat)
        due.sort(key=lambda delivery: -SEVERITIES.index(Parcel.of(delivery.json).alert.severity))
        if len(due) <= _STORM:  # only in a storm may an alert overtake one of its own conversation
            return [delivery for delivery in due if delivery.is_first][:1]
        has_posted_enough = time.monotonic() - self._latest_posts[0] < 60
        return due if has_posted_enough else due[:1]

    async def _fail(self, delivery: Delivery, failure: Failure) -> None:
        attempts, is_refused = delivery.attempts + 1, failure.status in _ABOUT_THE_BODY
        details = {
            "sink": self._name,
            "alert": delivery.event_id,
            "reason": str(failure),
            "attempt": attempts,
        }
        if failure.status == HTTPStatus.GONE:
            self._is_gone = True
            log.error("the destination wants no more alerts, and is off until the next start", **details)
        elif is_refused and attempts >= _ATTEMPTS_IF_REFUSED:
            log.error("gave up on an alert that the destination keeps refusing", **details)
            await self._finish([delivery], "dropped")
        else:
            self._failures_in_a_row = 0 if is_refused else self._failures_in_a_row + 1
            pause = max(failure.retry_after, self._back_off(self._failures_in_a_row, _LONGEST_PAUSE))
            wait = max(pause, self._back_off(attempts, _LONGEST_RETRY_WAIT))
            now = time.time()
            await self._history.write(deliveries.postpone, delivery, now + wait, now + pause)
            ATTEMPTS.labels(self._name, "failed").inc()
            log.warning("could not deliver an alert", retry_in=round(wait, 1), **details)

    async def _finish(self, chosen: Sequence[Delivery], result: str) -> None:
        # Retried here: going round again would post the alert once more for each failed write.
        await until_available(lambda: self._history.write(deliveries.finish, chosen))
        ATTEMPTS.labels(self._name, result).inc()
        if counted := len(chosen) - 1:
            ATTEMPTS.labels(self._name, "counted").inc(counted)

    def _back_off(self, failures: int, longest: float) -> float:
        doubled = self._second * 2.0 ** min(failures - 1, 30) if failures else 0
        return min(doubled * random.uniform(1, 1.25), longest)
