"""The options that say where Kafka and the state are."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from agent.cli._kafka import KafkaSettings, kafka_name
from agent.cli._options import setting, settings_of
from agent.engine.durations import parse_duration
from agent.errors import UserError

if TYPE_CHECKING:  # these are imported on use: a plain `replay` needs neither client
    from agent.state.redis import RedisStore
    from agent.stream.kafka import Kafka

Command = Callable[..., Any]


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
        from agent.state.redis import RedisStore

        if not self.redis_url:
            raise UserError("no Redis is set: give --redis redis://HOST:PORT or set MOODWIRE_REDIS")
        return RedisStore(self.redis_url, self.prefix, self.state_ttl)


def _duration(text: str) -> timedelta:
    duration = parse_duration(f"{text}s" if text.isdecimal() else text)
    if duration < timedelta(seconds=1):
        raise ValueError("write a time of 1s or more")
    return duration


_STATE = [
    setting(
        "redis",
        metavar="URL",
        help="redis://[:PASSWORD@]HOST:PORT/0, or rediss:// for TLS; also of Sentinels or a Cluster.",
    ),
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
    type=kafka_name,
    default="moodwire",
    metavar="NAME",
    help="Of the topics, consumer group and Redis keys.",
)


def connection_options(*, kafka: bool = True, state: bool = True) -> Callable[[Command], Command]:
    """Add the options, and pass them to the command as one argument: `connections`."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gathered(
            *arguments: Any, prefix: str, kafka_settings: KafkaSettings | None = None, **options: Any
        ) -> Any:
            connections = Connections(
                kafka=kafka_settings.resolve(prefix) if kafka_settings else None,
                redis_url=options.pop("redis", None),
                prefix=prefix,
                state_ttl=options.pop("state_ttl", timedelta(days=7)),
            )
            return command(*arguments, connections=connections, **options)

        decorated: Command = gathered
        for option in reversed([*(_STATE if state else []), _PREFIX]):
            decorated = option(decorated)
        return settings_of("kafka_settings", KafkaSettings)(decorated) if kafka else decorated

    return decorate
