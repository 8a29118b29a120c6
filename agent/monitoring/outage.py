"""A dependency that is down is waited for, never skipped."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

import structlog

from agent.errors import UserError

_FIRST_WAIT, _LONGEST_WAIT = 0.1, 3.0

T = TypeVar("T")
log = structlog.get_logger()


class Unavailable(UserError):
    """The store, the broker or the model cannot work just now. The text holds no secret."""

    is_external = True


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
            log.warning("waiting for a dependency", reason=str(error))
        await asyncio.sleep(wait * random.uniform(0.5, 1))
        wait = min(wait * 2, _LONGEST_WAIT)
