"""The options that name a company's own Kafka topic."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import click

from agent.cli._kafka import kafka_name
from agent.engine.durations import parse_duration
from agent.inputs.options import ReadOptions

if TYPE_CHECKING:
    from agent.stream.foreign import ForeignTopic

FROM_TOPIC: dict[str, Any] = {
    "type": kafka_name,
    "metavar": "NAME",
    "help": "Read this Kafka topic of yours, in its own fields.",
}
WHEN = "a time such as 2026-01-05T09:00, or a duration such as 1h"


def foreign_topic(name: str | None, since: str | None, reading: ReadOptions) -> "ForeignTopic | None":
    if not name:
        if since:
            raise click.UsageError("--since needs --from-topic")
        return None
    from agent.stream.foreign import ForeignTopic

    return ForeignTopic(name, reading, _moment(since, reading) if since else None)


def _moment(text: str, reading: ReadOptions) -> datetime:
    now = datetime.now(UTC)
    try:
        moment = datetime.fromisoformat(text) if "-" in text else now - parse_duration(text)
    except (ValueError, OverflowError):
        raise click.BadParameter(f"write {WHEN}", param_hint="--since") from None
    if (moment := moment.replace(tzinfo=moment.tzinfo or reading.timezone)) > now:
        raise click.BadParameter(f"{moment:%Y-%m-%d %H:%M %Z} has not come yet", param_hint="--since")
    return moment
