"""From a Redis URL to the primaries: its servers tell whether they are Sentinels or a Cluster."""

import re
from typing import Any, NamedTuple

from redis.asyncio import ConnectionPool, Redis
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.crc import REDIS_CLUSTER_HASH_SLOTS
from redis.exceptions import AuthenticationError, RedisError, ResponseError

from agent.errors import UserError
from agent.monitoring.outage import Unavailable

_URL = re.compile(r"(?P<start>\w+://(?:[^/?#]*@)?)(?P<hosts>[^/?#]*)(?P<end>.*)")
_SECONDS_TO_CONNECT, _SECONDS_TO_ANSWER = 3, 5


class Address(NamedTuple):
    host: str
    port: int | None  # None: the host is the path of a Unix socket

    def __str__(self) -> str:
        return f"{self.host}:{self.port}" if self.port else self.host


def unavailable(address: Address, error: Exception) -> Unavailable:
    return Unavailable(f"cannot use Redis at {address}: {error}")


class Discovery:
    def __init__(self, url: str) -> None:
        try:
            if not (parts := _URL.fullmatch(url)):
                raise ValueError
            each = [dict(parse_url(parts["start"] + it + parts["end"])) for it in parts["hosts"].split(",")]
            self._named = [_take_address(options) for options in each]
            self._options: dict[str, Any] = each[0]
            self._service = self._options.pop("master", None)
            self._sentinel_password = self._options.pop("sentinel_password", None)
            self.client(self._named[0]).connection_pool.make_connection()  # meets any unknown option
        except (ValueError, TypeError, RedisError):  # its text may quote a part of the password
            raise UserError(
                "the Redis URL must look like redis://[:PASSWORD@]HOST:PORT/0, or rediss:// for TLS, "
                "with the password percent-encoded"
            ) from None
        self._peers: list[Address] = []  # so that the one server that was named may fail

    def client(self, address: Address, **changes: Any) -> Redis:
        where = {"host": address.host, "port": address.port} if address.port else {"path": address.host}
        defaults = {"socket_connect_timeout": _SECONDS_TO_CONNECT, "socket_timeout": _SECONDS_TO_ANSWER}
        # One retry replaces a connection that went stale; callers do the backing off. Replies have one
        # shape in protocol 2, which every server speaks.
        fixed = {"retry": Retry(NoBackoff(), 1), "protocol": 2, "decode_responses": False}
        options: dict[str, Any] = defaults | self._options | where | fixed | changes
        return Redis.from_pool(ConnectionPool(**options))

    async def slots(self) -> list[tuple[int, Address]]:
        """The first slot of each range, and its primary. Outside a Cluster there is one range."""
        failures = []
        for address in dict.fromkeys([*self._named, *self._peers]):
            for credentials in self._credentials():
                try:
                    async with self.client(address, db=0, **credentials) as client:
                        return await self._ask(client, address, is_ours=not credentials)
                except (RedisError, OSError) as error:
                    failures.append(unavailable(address, error))
                    if not isinstance(error, AuthenticationError):
                        break
        raise failures[0]

    def _credentials(self) -> list[dict[str, Any]]:
        """Sentinels may have the primary's password, one of their own, or none."""
        return [{}, {"username": None, "password": self._sentinel_password}]

    async def _ask(self, client: Redis, address: Address, is_ours: bool) -> list[tuple[int, Address]]:
        try:
            words = await client.execute_command("HELLO", 2)
        except ResponseError as error:
            if not is_ours or "NOAUTH" in str(error):
                raise AuthenticationError(str(error)) from None
            return [(0, address)]  # a proxy, or a server older than Redis 6
        hello = dict(zip(words[::2], words[1::2], strict=True))
        if hello.get(b"mode") == b"sentinel":
            return [(0, await self._ask_sentinel(client))]
        if not is_ours:
            raise AuthenticationError("it does not take this password")
        if hello.get(b"mode") == b"cluster":
            return await self._ask_cluster(client, address)
        if hello.get(b"role") == b"replica":
            raise RedisError("it is a read-only replica")
        return [(0, address)]

    async def _ask_sentinel(self, client: Redis) -> Address:
        services: Any = await client.sentinel_masters()
        name = self._service or (next(iter(services)) if len(services) == 1 else None)
        if name not in services:
            raise RedisError(f"it is a Sentinel; add ?master= and one of its names: {', '.join(services)}")
        peers: Any = await client.sentinel_sentinels(name)
        self._peers = [Address(peer["ip"], peer["port"]) for peer in peers]
        if services[name]["is_disconnected"]:  # another Sentinel may know its successor
            raise RedisError(f"this Sentinel cannot reach the primary of {name}")
        return Address(services[name]["ip"], services[name]["port"])

    async def _ask_cluster(self, client: Redis, asked: Address) -> list[tuple[int, Address]]:
        def address(node: list[Any]) -> Address:
            return Address(node[0].decode() if node[0] else asked.host, node[1])

        ranges = sorted(await client.execute_command("CLUSTER", "SLOTS"))
        if sum(last - first + 1 for first, last, *_ in ranges) < REDIS_CLUSTER_HASH_SLOTS:
            raise RedisError("some slots of its Cluster have no primary")
        self._peers = [address(node) for _, _, *nodes in ranges for node in nodes]
        return [(first, address(primary)) for first, _, primary, *_ in ranges]


def _take_address(options: dict[str, Any]) -> Address:
    if "path" in options:
        return Address(options.pop("path"), None)
    return Address(options.pop("host", "localhost"), options.pop("port", 6379))
