"""`moodwire tail`"""

import asyncio
import contextlib

import click

from agent.cli._connections import Connections, connection_options


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Write each event as it was sent, one a line.")
@click.option("--from-start", is_flag=True, help="Begin with the oldest events that Kafka still has.")
@click.option("--follow/--no-follow", default=True, help="Wait for new events, or stop at the present end.")
@click.option(
    "--only",
    type=click.Choice(["emotions", "causes", "alerts"]),
    multiple=True,
    help="Only this kind of event. May be repeated.",
)
@click.option("--conversation", metavar="ID", help="Only this conversation.")
@connection_options(state=False)
def tail(
    connections: Connections,
    as_json: bool,
    from_start: bool,
    follow: bool,
    only: tuple[str, ...],
    conversation: str | None,
) -> None:
    """Follow the events that the workers publish."""
    from agent.monitoring.logs import configure_logs
    from agent.stream.consumer import polls, reading
    from agent.stream.event_lines import describe, reading_order
    from agent.stream.kafka import EVENT_STREAMS

    kafka = connections.require_kafka()
    streams = only or tuple(EVENT_STREAMS.values())
    configure_logs("warning")

    async def show() -> None:
        async with reading(kafka, streams, from_start or not follow) as consumer:
            if follow:
                click.echo(f"Following {', '.join(map(kafka.topic, streams))}. Ctrl-C stops.", err=True)
            async for records in polls(consumer, follow):
                for record in records if as_json else sorted(records, key=reading_order):
                    if record.value and (conversation is None or record.key == conversation.encode()):
                        click.echo(record.value if as_json else describe(record.value))

    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(show())
