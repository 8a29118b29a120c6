"""Erasures as a Redis stream, so that they reach a `serve` on another machine, or one that is down.

It also keeps a new history from restoring out of Kafka what was erased. It holds no conversation id.
"""

from typing import Any

from redis.exceptions import RedisError

from agent.history.erasure import Erasure
from agent.monitoring.outage import Unavailable
from agent.state.redis import RedisStore

_MOST_ENTRIES = 100_000


class ErasureLog:
    def __init__(self, store: RedisStore, prefix: str) -> None:
        self._client, self._key = store.client, f"{prefix}:erasures"

    async def append(self, erasure: Erasure) -> None:
        key, message_id, at = erasure
        try:
            await self._client.xadd(self._key, {"key": key, "id": message_id, "at": at}, maxlen=_MOST_ENTRIES)
        except (RedisError, OSError) as error:
            raise Unavailable(f"cannot announce the erasure in Redis: {error}") from None

    async def after(self, entry_id: str, wait: bool) -> dict[str, Erasure]:
        """The next entries by id. With `wait`, one is given a few seconds to come."""
        try:
            streams: Any = await self._client.xread({self._key: entry_id}, 1000, 3000 if wait else None)
        except (RedisError, OSError) as error:
            raise Unavailable(f"cannot read erasures from Redis: {error}") from None
        return {
            found.decode(): Erasure(fields[b"key"].decode(), fields[b"id"].decode(), float(fields[b"at"]))
            for _, entries in streams
            for found, fields in entries
        }
