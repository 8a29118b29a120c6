"""The store that workers share: one Redis hash a conversation."""

import asyncio
import contextlib
from collections.abc import Collection, Iterator, Mapping
from datetime import timedelta

from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError, ResponseError

from agent.errors import UserError
from agent.monitoring.outage import Unavailable
from agent.state.store import DEFAULT_IDLE_TIME, Entry, Write

_SMALL_SERVER_BYTES = 256 * 2**20
_REWRITE_TRIES = 20

# ARGV: the idle time, then for each key the expected revision and the entry's three fields.
_SAVE = """
local conflicts = {}
for i, key in ipairs(KEYS) do
  local at = 4 * i - 2
  local current = redis.call('HGET', key, 'revision') or ''
  if current == ARGV[at] then
    redis.call('HSET', key, 'revision', ARGV[at + 1], 'state', ARGV[at + 2], 'outbox', ARGV[at + 3])
    redis.call('PEXPIRE', key, ARGV[1])
  elseif current ~= ARGV[at + 1] then
    table.insert(conflicts, i - 1)
  end
end
return conflicts
"""
# HDEL, unlike HSET, is allowed when Redis is full.
_CLEAR_OUTBOXES = """
for i, key in ipairs(KEYS) do
  if redis.call('HGET', key, 'revision') == ARGV[i] then redis.call('HDEL', key, 'outbox') end
end
"""


class RedisStore:
    def __init__(self, url: str, prefix: str = "moodwire", idle_time: timedelta = DEFAULT_IDLE_TIME) -> None:
        try:
            # One retry replaces a connection that went stale; callers do the backing off.
            self.client = Redis.from_url(
                url, socket_connect_timeout=3, socket_timeout=10, retry=Retry(NoBackoff(), 1)
            )
            # This does not connect yet, but it meets any unknown option in the URL.
            pool = self.client.connection_pool
            pool.connection_class(**pool.connection_kwargs)
        except (ValueError, TypeError, RedisError):  # its text may quote a part of the password
            raise UserError(
                "the Redis URL must look like redis://[:PASSWORD@]HOST:PORT/0, or rediss:// for TLS, "
                "with the password percent-encoded"
            ) from None
        self._prefix = prefix
        self._idle_milliseconds = idle_time // timedelta(milliseconds=1)
        self._save = self.client.register_script(_SAVE)
        self._clear_outboxes = self.client.register_script(_CLEAR_OUTBOXES)

    def key(self, conversation_id: str) -> str:
        return f"{self._prefix}:conversation:{conversation_id}"

    async def load(self, conversation_ids: Collection[str]) -> dict[str, Entry]:
        pipeline = self.client.pipeline(transaction=False)
        for conversation_id in conversation_ids:
            pipeline.hmget(self.key(conversation_id), Entry._fields)
        with self._reporting_outages():
            rows = await pipeline.execute()
        return {
            conversation_id: Entry(revision, state or b"", outbox or b"")
            for conversation_id, (revision, state, outbox) in zip(conversation_ids, rows, strict=True)
            if revision
        }

    async def save(self, writes: Mapping[str, Write]) -> set[str]:
        ids = list(writes)
        fields = [field for write in writes.values() for field in (write.expected, *write.entry)]
        with self._reporting_outages():
            conflicts = await self._save(list(map(self.key, ids)), [self._idle_milliseconds, *fields])
        return {ids[index] for index in conflicts}

    async def clear_outboxes(self, revisions: Mapping[str, bytes]) -> None:
        with self._reporting_outages():
            await self._clear_outboxes(list(map(self.key, revisions)), list(revisions.values()))

    async def delete(self, conversation_id: str) -> bool:
        with self._reporting_outages():
            return bool(await self.client.delete(self.key(conversation_id)))

    async def scrub(self) -> None:
        """Have a small server rewrite its append-only file. A large one is busy, and soon does so itself."""
        with self._reporting_outages(), contextlib.suppress(ResponseError):  # an ACL may forbid this
            for _ in range(_REWRITE_TRIES):
                info = await self.client.info()
                if not info.get("aof_enabled") or info["used_memory"] > _SMALL_SERVER_BYTES:
                    return
                if not info["aof_rewrite_in_progress"]:  # one under way began too early
                    await self.client.bgrewriteaof()
                    return
                await asyncio.sleep(0.1)

    async def check(self) -> None:
        with self._reporting_outages():
            await self.client.ping()

    async def risks(self) -> list[str]:
        """The server's settings that can lose state."""
        with self._reporting_outages():
            try:
                info = await self.client.info()
            except ResponseError:  # an ACL may forbid INFO
                return []
        risks = []
        if info.get("maxmemory") and info.get("maxmemory_policy") != "noeviction":
            risks.append("Redis evicts conversations when it is full; set maxmemory-policy noeviction")
        if info.get("aof_enabled") == 0:
            risks.append("Redis loses recent state when it restarts; set appendonly yes")
        return risks

    async def close(self) -> None:
        await self.client.aclose()

    @contextlib.contextmanager
    def _reporting_outages(self) -> Iterator[None]:
        try:
            yield
        except (RedisError, OSError) as error:
            where = self.client.connection_pool.connection_kwargs
            address = where.get("path") or f"{where.get('host', 'localhost')}:{where.get('port', 6379)}"
            raise Unavailable(f"cannot use Redis at {address}: {error}") from None
