"""What lies between the HTTP API and the history: the engine in this process, or Kafka and its workers."""

import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence

from agent.engine.messages import Message
from agent.history.database import History, key_of
from agent.history.erasure import WHOLE, Erasure, erase
from agent.history.writing import Leftover
from agent.monitoring.outage import Unavailable
from agent.state.erasure import erase_conversation, erase_text
from agent.state.store import Store


class Busy(Exception):
    """Too many messages are waiting. None of these was taken."""


class Pipeline(ABC):
    def __init__(self, history: History, store: Store, sinks: Collection[str]) -> None:
        self.history, self.store, self.sinks = history, store, sinks
        self._trouble: Unavailable | None = None

    @abstractmethod
    async def start(self) -> None:
        """Raise a UserError if a setting is wrong or a dependency is away."""

    @abstractmethod
    async def submit(self, messages: Sequence[Message], max_backlog: int) -> None:
        """Return once the messages are durable, or raise `Busy` or `Unavailable`."""

    @abstractmethod
    async def run(self) -> None:
        """Bring results to the history until cancelled."""

    async def close(self) -> None:
        await self.store.close()

    async def check(self) -> None:
        """Raise `Unavailable` while messages cannot be analysed."""
        await self.store.check()
        if self._trouble:
            raise Unavailable(str(self._trouble))

    async def forget(self, conversation_id: str) -> bool:
        was_shown = await self._erase(Erasure(key_of(conversation_id), WHOLE, time.time()))
        return await erase_conversation(self.store, conversation_id) or was_shown

    async def delete_text(self, conversation_id: str, message_id: str) -> None:
        await self._erase(Erasure(key_of(conversation_id), message_id, time.time()))
        await erase_text(self.store, conversation_id, message_id)

    async def _erase(self, erasure: Erasure) -> bool:
        existed = await self.history.write(erase, erasure)
        await self.history.scrub()
        return existed

    async def _clean_up(self, leftovers: Iterable[Leftover]) -> None:
        for conversation_id, message_id, is_whole in leftovers:
            if is_whole:
                await erase_conversation(self.store, conversation_id)
            else:
                await erase_text(self.store, conversation_id, message_id)

    def _note_trouble(self, error: Unavailable) -> None:
        self._trouble = error
