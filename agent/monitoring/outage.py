"""A dependency that is down is waited for, never skipped."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

from agent.errors import UserError
from agent.monitoring.logs import warn_now_and_then

_FIRST_WAIT, _LONGEST_WAIT = 0.1, 3.0

T = TypeVar("T")


class Unavailable(UserError):
    """The store, the broker or the model cannot work just now. The text holds no secret."""

    is_external = True
    code = ""  # the dependency's own name for the cause, which even a stranger may be told


class EngineBroken(Unavailable):
    """Unlike an outage of Redis or Kafka, a restart of this process may mend it."""

    is_external = False


async def until_available(
    attempt: Callable[[], Awaitable[T]], on_failure: Callable[[Unavailable], None] = lambda _: None
) -> T:
    """Repeat `attempt`, with back-off, for as long as it raises Unavailable."""
    wait = _FIRST_WAIT
    while True:
        try:
            return await attempt()
        except Unavailable as error:
            on_failure(error)
            warn_now_and_then("waiting for a dependency", reason=str(error))
        await asyncio.sleep(wait * random.uniform(0.5, 1))
        wait = min(wait * 2, _LONGEST_WAIT)


class Outages:
    """What a process is waiting for just now, by activity."""

    def __init__(self) -> None:
        self._reasons: dict[object, str] = {}

    async def patiently(self, activity: object, attempt: Callable[[], Awaitable[T]]) -> T:
        try:
            return await until_available(attempt, lambda outage: self.report(activity, outage))
        finally:
            self.report(activity, None)

    def report(self, activity: object, outage: Unavailable | None) -> None:
        if outage:
            self._reasons[activity] = str(outage)
        else:
            self._reasons.pop(activity, None)

    def first(self) -> str | None:
        return next(iter(self._reasons.values()), None)
