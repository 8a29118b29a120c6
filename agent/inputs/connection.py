"""What a platform's client is: it connects outward, so that `serve` needs no public address.

A client runs until its connection fails, and `serve` then starts it again.
"""

import importlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import Any, Protocol

Payload = Mapping[str, Any]  # the platform's own JSON


class Lost(Exception):
    """Trouble that should pass by itself. The text is shown and logged, so it holds no secret."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Refused(Lost):
    """A setting is wrong, here or on the platform. The text says what to change."""


class Connection(Protocol):
    """What `serve` lends to a client."""

    read_until: float  # whatever was written before this time has been stored

    @property
    def is_connected(self) -> bool: ...

    def connected(self, advice: str | None = None) -> None: ...

    def interrupted(self, reason: str) -> None: ...

    def caught_up(self) -> None:
        """What was missed is stored. Until then, a conversation's silence proves nothing."""

    async def store(self, payloads: Sequence[Payload]) -> None:
        """Return once they are durable, however long that takes. Repeats count once."""

    async def advance(self, read_until: float) -> None: ...

    async def kept(self, channel: str, since: float) -> Sequence[tuple[str, str]]:
        """The conversation and id of each text stored since then, in this conversation and those under it."""


Client = Callable[[Connection], Awaitable[None]]


def client_of(platform: str, **settings: object) -> Client:
    """Its library is imported only now, when it is known to be needed."""
    return partial(importlib.import_module(f"agent.inputs.{platform}.client").run, **settings)
