"""The options that say where Kafka and the state are."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agent.cli._options import setting
from agent.engine.durations import parse_duration
from agent.errors import UserError

if TYPE_CHECKING:  # these are imported on use: a plain `replay` needs neither client
    from agent.state.redis import RedisStore
    from agent.stream.kafka import Kafka

Command = Callable[..., Any]

_FILE = {"type": click.Path(exists=True, dir_okay=False, path_type=Path)}


@dataclass(frozen=True)
class Connections:
    kafka: "Kafka | None"
    redis_url: str | None = field(repr=False)
    prefix: str
    state_ttl: timedelta

    def require_kafka(self) -> "Kafka":
        if not self.kafka:
            raise UserError("no Kafka broker is set: give --kafka HOST:PORT or set MOODWIRE_KAFKA")
        return self.kafka

    def redis_store(self) -> "RedisStore":
        """Its `client` is a ready redis.asyncio client."""
        from agent.state.redis import RedisStore

        if not self.redis_url:
            raise UserError("no Redis is set: give --redis redis://HOST:PORT or set MOODWIRE_REDIS")
        return RedisStore(self.redis_url, self.prefix, self.state_ttl)


def _duration(text: str) -> timedelta:
    duration = parse_duration(f"{text}s" if text.isdecimal() else text)
    if duration < timedelta(seconds=1):
        raise ValueError("write a time of 1s or more")
    return duration


def _prefix(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,200}", text):
        raise ValueError("use letters, digits, dots, hyphens and underscores only")
    return text


def _servers(text: str) -> str:
    for address in text.split(","):
        match = re.fullmatch(r"(?:[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::([0-9]{1,5}))?", address.strip())
        if not match or int(match[1] or 0) > 65535:
            raise ValueError("write HOST:PORT, or several of them separated by commas")
    return text


_KAFKA = [
    setting(
        "kafka", type=_servers, metavar="HOST:PORT", help="Kafka's bootstrap servers, separated by commas."
    ),
    setting("kafka-tls", is_flag=True, help="Use TLS. A CA or certificate file also turns it on."),
    setting("kafka-ca-file", **_FILE, help="Trust this CA instead of the system's."),
    setting("kafka-cert-file", **_FILE, help="A client certificate."),
    setting("kafka-key-file", **_FILE, help="The client certificate's key."),
    setting("kafka-username", help="Sign in with SASL."),
    setting("kafka-password", help="The SASL password. Prefer the variable: others can see options."),
    setting(
        "kafka-sasl-mechanism",
        type=click.Choice(["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]),
        default="PLAIN",
        help="How to sign in.",
    ),
    setting("kafka-partitions", type=click.IntRange(1), default=12, help="Of each topic that is created."),
]
_STATE = [
    setting("redis", metavar="URL", help="redis://[:PASSWORD@]HOST:PORT/0, or rediss:// for TLS."),
    setting(
        "state-ttl",
        type=_duration,
        default="7d",
        metavar="TIME",
        help="Drop a conversation after this idle time.",
    ),
]
_PREFIX = setting(
    "prefix",
    type=_prefix,
    default="moodwire",
    metavar="NAME",
    help="Of the topics, consumer group and Redis keys.",
)


def connection_options(*, kafka: bool = True, state: bool = True) -> Callable[[Command], Command]:
    """Add the options, and pass them to the command as one argument: `connections`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathered(*arguments: Any, prefix: str, **options: Any) -> Any:
            connections = Connections(
                kafka=_take_kafka(options, prefix) if kafka else None,
                redis_url=options.pop("redis", None),
                prefix=prefix,
                state_ttl=options.pop("state_ttl", timedelta(days=7)),
            )
            return command(*arguments, connections=connections, **options)

        decorated: Command = gathered
        for option in reversed([*(_KAFKA if kafka else []), *(_STATE if state else []), _PREFIX]):
            decorated = option(decorated)
        return decorated

    return decorate


def _take_kafka(options: dict[str, Any], prefix: str) -> "Kafka | None":
    servers = options.pop("kafka")
    details = {
        name.removeprefix("kafka_"): options.pop(name) for name in list(options) if name.startswith("kafka_")
    }
    if not servers:
        return None
    if bool(details["username"]) != bool(details["password"]):
        raise UserError("Kafka's SASL needs both --kafka-username and --kafka-password")
    from agent.stream.kafka import Kafka

    return Kafka(servers, prefix, **details)
