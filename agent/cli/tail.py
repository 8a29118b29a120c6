"""`moodwire tail`"""

import asyncio
import contextlib

import click

from agent.cli._connections import Connections, connection_options

_SECONDS_FOR_A_WORKER_TO_START = 10  # and create the topics, as one may be doing just now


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
    from agent.stream.cluster import END
    from agent.stream.event_lines import describe, reading_order
    from agent.stream.kafka import EVENT_STREAMS
    from agent.stream.reader import reading
    from agent.stream.topics import wait_for_topics

    kafka = connections.require_kafka()
    topics = [kafka.topic(stream) for stream in dict.fromkeys(only or EVENT_STREAMS.values())]
    configure_logs("warning")

    async def show() -> None:
        async with reading(kafka, topics) as reader:
            if follow:
                if (await reader.cluster.look(may_be_missing=True)).missing:
                    await wait_for_topics(reader.cluster, _SECONDS_FOR_A_WORKER_TO_START)
                elif not from_start:
                    await reader.seek(END)
                click.echo(f"Following {', '.join(topics)}. Ctrl-C stops.", err=True)
            async for records in reader.follow() if follow else reader.until_end():
                for record in records if as_json else sorted(records, key=reading_order):
                    if record.value and (conversation is None or record.key == conversation.encode()):
                        click.echo(record.value if as_json else describe(record.value))

    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(show())
