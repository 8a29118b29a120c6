"""What lies between the HTTP API and the history: the engine in this process, or Kafka and its workers."""

import sys
from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from agent.engine.controls import Input
from agent.state.erasure import WHOLE


class Busy(Exception):
    """Too many messages are waiting. None of these was taken."""


class Pipeline(Protocol):
    async def start(self) -> None:
        """Raise a UserError if a setting is wrong or a dependency is away."""

    async def submit(
        self, inputs: Sequence[Input], max_backlog: int = sys.maxsize, is_history: bool = False
    ) -> None:
        """Return once the inputs are durable, or raise `Busy` or `Unavailable`. History pages nobody."""

    def hurrying(self, conversation_ids: Collection[str]) -> AbstractContextManager[None]:
        """Someone waits for these conversations, so they go ahead of the others where that can be done."""

    async def erase(self, conversation_id: str, message_id: str = WHOLE) -> bool:
        """Erase a conversation or one message's text. False says that the workers' part is still to come."""

    async def run(self) -> None:
        """Bring results to the history until cancelled."""

    async def check(self) -> None:
        """Raise `Unavailable` while messages cannot be analysed."""

    async def close(self) -> None: ...
