"""The one owner of erasure. The API, the platforms, the demo and `moodwire forget` all come here.

1. One transaction erases the history, leaves tombstones and, before workers, notes the wish.
2. The workers' state is erased, and any other `serve` is told.
3. The note goes. Until then `serve` keeps trying step 2.
"""

import asyncio
import time
from typing import NamedTuple

from agent.history import erasure as in_history
from agent.history.database import History
from agent.monitoring.outage import Unavailable
from agent.state import erasure as in_state
from agent.state.erasure import WHOLE, Erasure
from agent.state.erasure_log import ErasureLog
from agent.state.redis import RedisStore

_KAFKA_CLOCK_SECONDS = 0.002


class Erased(NamedTuple):
    found: bool
    delay: Unavailable | None = None  # why step 2 has yet to be done


class Eraser:
    def __init__(self, history: History | None, store: RedisStore | None = None, prefix: str = "") -> None:
        self._history, self._store, self._prefix = history, store, prefix

    async def erase(self, conversation_id: str, message_id: str = WHOLE) -> Erased:
        erasure, found = Erasure(conversation_id, message_id, time.time()), False
        if self._history:
            erasure, found = await self._history.write(in_history.erase_now, conversation_id, message_id)
            await self._history.scrub()
        try:
            return Erased(await self.finish(erasure) or found)
        except Unavailable as error:
            return Erased(found, error)
        finally:
            await asyncio.sleep(_KAFKA_CLOCK_SECONDS)  # so that the next message is dated after the erasure

    async def finish(self, erasure: Erasure) -> bool:
        if not self._store:
            return False
        found = await in_state.erase(self._store, erasure)
        await ErasureLog(self._store, self._prefix).append(erasure)
        if self._history:
            await self._history.write(in_history.finish, erasure)
            await self._history.scrub()  # the note named the conversation
        return found
