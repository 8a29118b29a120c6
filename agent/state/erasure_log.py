"""Erasures as a Redis stream, so that they reach a `serve` on another machine, or one that is down.

It also keeps a new history from restoring out of Kafka what was erased. It holds no conversation id.
"""

from typing import NamedTuple

from agent.state.erasure import Erasure, key_of
from agent.state.redis import RedisStore
from agent.state.redis_servers import Command

_MOST_ENTRIES = 100_000


class LoggedErasure(NamedTuple):
    key: str
    message_id: str
    at: float


class ErasureLog:
    def __init__(self, store: RedisStore, prefix: str) -> None:
        self._servers, self._key = store.servers, f"{prefix}:erasures"

    async def append(self, erasure: Erasure) -> None:
        key, message_id, at = key_of(erasure.conversation_id), erasure.message_id, str(erasure.at)
        fields = ("key", key, "id", message_id, "at", at)
        words = ("XADD", self._key, "MAXLEN", "~", str(_MOST_ENTRIES), "*", *fields)
        await self._servers.run([Command(self._key, words)], durable=True)

    async def after(self, entry_id: str, wait: bool) -> dict[str, LoggedErasure]:
        """The next entries by id. With `wait`, one is given a few seconds to come."""
        words = ("XREAD", "COUNT", 1000, *(("BLOCK", 3000) if wait else ()), "STREAMS", self._key, entry_id)
        (streams,) = await self._servers.run([Command(self._key, words)])
        return {
            found.decode(): LoggedErasure(
                fields[b"key"].decode(), fields[b"id"].decode(), float(fields[b"at"])
            )
            for _, entries in streams
            for found, fields in entries
        }
