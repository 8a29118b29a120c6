"""Running commands on the Redis primary that holds each key: a lone one, Sentinel's, or one of a Cluster.

redis-py's Cluster and Sentinel clients repeat a command on another connection, where a WAIT that
follows it no longer speaks of that write. So each primary has a plain client of its own here.
"""

import asyncio
import bisect
import contextlib
import itertools
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from typing import Any, NamedTuple

import structlog
from redis.asyncio import Redis
from redis.crc import key_slot
from redis.exceptions import AskError, MovedError, OutOfMemoryError, RedisError, ResponseError

from agent.state.redis_discovery import Address, Discovery, unavailable

# After its last replica has gone, a primary counts as replicated for this long, since that replica may
# yet be promoted. Without an end, the loss of a replica would stop all work for good.
REPLICA_GRACE_SECONDS = 60
_SECONDS_BETWEEN_SURVEYS = 2
_WAIT_MILLISECONDS = 2000

log = structlog.get_logger()


class Command(NamedTuple):
    key: str
    words: Sequence[object]


class RedisServers:
    """Failures are `Unavailable`, and make the next call look for the primaries anew."""

    def __init__(self, url: str, prefix: str) -> None:
        self._discovery, self._prefix = Discovery(url), prefix
        self._primaries: dict[Address, _Primary] = {}
        self._slots: list[tuple[int, Address]] = []  # the first of each range, ascending
        self._is_stale = True
        self._discovering = asyncio.Lock()

    async def run(self, commands: Sequence[Command], durable: bool = False) -> list[Any]:
        """The replies. With `durable`, they come only once a replica, if there are any, holds the writes."""
        await self._discover()
        shares: dict[Address, list[int]] = defaultdict(list)
        for index, command in enumerate(commands):
            shares[self._address_of(command.key)].append(index)
        runs = (
            self._run_on(address, [commands[i] for i in share], durable) for address, share in shares.items()
        )
        replies: dict[int, Any] = {}
        for share, answers in zip(shares.values(), await asyncio.gather(*runs), strict=True):
            replies.update(zip(share, answers, strict=True))
        return [replies[index] for index in range(len(commands))]

    async def check(self) -> None:
        """Write to each primary: one that has been demoted still answers PING."""
        await self._discover()
        keys = [self._own_key(address, "probe") for address in self._addresses()]
        writes = [Command(key, it) for key in keys for it in (("HSET", key, "ok", 1), ("EXPIRE", key, 60))]
        await self.run(writes, durable=True)

    async def reports(self) -> list[dict[str, Any]]:
        """Each primary's INFO, which is empty where an ACL forbids it."""
        await self._discover()
        reports = []
        for address in self._addresses():
            async with self._reporting_outages(address):
                reports.append(await self._primary(address).info())
        return reports

    async def close(self) -> None:
        for primary in self._primaries.values():
            await primary.client.aclose()

    async def _run_on(self, address: Address, commands: Sequence[Command], durable: bool) -> list[Any]:
        async with self._reporting_outages(address):
            replies = await self._primary(address).run([command.words for command in commands], durable)
            for index, reply in enumerate(replies):
                if isinstance(reply, AskError):  # a Cluster is moving this key's slot, or has moved it
                    self._is_stale |= isinstance(reply, MovedError)
                    target = self._primary(Address(reply.host or address.host, reply.port))
                    _, replies[index] = await target.run([("ASKING",), commands[index].words], durable)
                if isinstance(replies[index], RedisError):
                    raise replies[index]
            return replies

    async def _discover(self) -> None:
        async with self._discovering:
            if self._is_stale:
                self._slots = await self._discovery.slots()
                self._is_stale = False
                for address, primary in self._primaries.items():
                    primary.marker = self._own_key(address, "replicated")

    def _addresses(self) -> set[Address]:
        return {address for _, address in self._slots}

    def _address_of(self, key: str) -> Address:
        slot = key_slot(key.encode()) if len(self._slots) > 1 else 0
        return self._slots[bisect.bisect(self._slots, slot, key=lambda item: item[0]) - 1][1]

    def _own_key(self, address: Address, name: str) -> str:
        """A key that lies on this primary, or none if it has no slots yet."""
        keys = (f"{self._prefix}:{name}:{number}" for number in itertools.count())
        return (
            next(it for it in keys if self._address_of(it) == address) if address in self._addresses() else ""
        )

    def _primary(self, address: Address) -> "_Primary":
        if address not in self._primaries:
            client = self._discovery.client(address)
            self._primaries[address] = _Primary(client, self._own_key(address, "replicated"))
        return self._primaries[address]

    @contextlib.asynccontextmanager
    async def _reporting_outages(self, address: Address) -> AsyncIterator[None]:
        try:
            yield
        except (RedisError, OSError) as error:
            if not isinstance(error, OutOfMemoryError):
                self._is_stale = True
                await self._primary(address).forget_connections()
            raise unavailable(address, error) from None


class _Primary:
    def __init__(self, client: Redis, marker: str) -> None:
        self.client = client
        self.marker = marker  # the key by which all processes know that it lately had a replica
        self._is_replicated = False
        self._next_survey = 0.0
        self._run: bytes | None = None

    async def run(self, commands: Sequence[Sequence[Any]], durable: bool) -> list[Any]:
        """Errors are among the replies, because those that redis-py raises quote the command's values."""
        must_wait = durable and await self._has_replicas()
        pipeline = self.client.pipeline(transaction=False)
        for words in commands:
            pipeline.execute_command(*words)
        if must_wait:
            pipeline.wait(1, _WAIT_MILLISECONDS)
        replies: list[Any] = await pipeline.execute(raise_on_error=False)
        if must_wait and (holders := replies.pop()) == 0:
            raise RedisError("no replica has confirmed the latest writes")
        if must_wait and isinstance(holders, RedisError):
            raise RedisError(f"it has replicas, and waiting for them failed: {holders}")
        return replies

    async def info(self) -> dict[str, Any]:
        try:
            return dict(await self.client.info())
        except ResponseError:
            return {}

    async def forget_connections(self) -> None:
        """After a failover the same name may lead to another server, but only on a new connection."""
        self._next_survey, self._run = 0, None
        with contextlib.suppress(RedisError, OSError):
            await self.client.connection_pool.disconnect(inuse_connections=False)

    async def _has_replicas(self) -> bool:
        if time.monotonic() < self._next_survey:
            return self._is_replicated
        info = await self.info()
        run = str(info.get("run_id")).encode()  # a promoted replica inherits the marker, but not this
        if self._run not in (None, run):  # it may believe that it still leads, so Sentinel is asked again
            raise RedisError("it has been restarted")
        self._run = run
        is_replicated = any(isinstance(it, dict) and it.get("state") == "online" for it in info.values())
        with contextlib.suppress(ResponseError):  # it is full or read-only, as the next write will tell
            if is_replicated:
                await self.client.hset(self.marker, "run", run)
                await self.client.expire(self.marker, REPLICA_GRACE_SECONDS)
            else:
                is_replicated = await self.client.hget(self.marker, "run") == run
        if self._is_replicated and not is_replicated:
            log.warning("Redis has no replica now: a failover would lose state")
        self._is_replicated, self._next_survey = is_replicated, time.monotonic() + _SECONDS_BETWEEN_SURVEYS
        return is_replicated
