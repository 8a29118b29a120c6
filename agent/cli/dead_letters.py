"""`moodwire dead-letters`"""

import asyncio
import base64
from datetime import UTC, datetime

import click
import msgspec

from agent.cli._connections import Connections, connection_options

_PREVIEW_BYTES = 100


@click.group()
def dead_letters() -> None:
    """List the records that workers refused, and send them again."""


@dead_letters.command("list")
@click.option("--json", "as_json", is_flag=True, help="One object a line, with the whole record in base64.")
@connection_options(state=False)
def list_letters(connections: Connections, as_json: bool) -> None:
    """Show each dead letter's id, time, reason and first bytes."""
    from agent.stream.event_lines import printable
    from agent.stream.redelivery import stored_letters

    async def show() -> int:
        count = 0
        async for letter in stored_letters(connections.require_kafka()):
            count += 1
            when = datetime.fromtimestamp(letter.timestamp / 1000, UTC)
            if as_json:
                fields = letter._asdict() | {"timestamp": when}
                for name, raw in (("key", letter.key), ("value", letter.value)):
                    del fields[name]
                    fields[f"{name}_base64"] = None if raw is None else base64.b64encode(raw).decode()
                click.echo(msgspec.json.encode(fields))
            else:
                preview = (letter.value or b"")[:_PREVIEW_BYTES].decode(errors="backslashreplace")
                click.echo(f"{letter.id}  {when:%Y-%m-%d %H:%M:%SZ}  {printable(letter.reason)}")
                click.echo(f"    {printable(preview)}")
        return count

    if not asyncio.run(show()):
        click.echo("There are no dead letters.", err=True)


@dead_letters.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--all", "everything", is_flag=True, help="All that came since the last time this was used.")
@connection_options(state=False)
def resend(connections: Connections, ids: tuple[str, ...], everything: bool) -> None:
    """Put dead letters back among the messages, once their cause is mended."""
    from agent.stream.redelivery import resend_chosen, resend_new

    if bool(ids) == everything:
        raise click.UsageError("give either ids from `moodwire dead-letters list` or --all")
    kafka = connections.require_kafka()
    count = asyncio.run(resend_new(kafka) if everything else resend_chosen(kafka, ids))
    click.echo(f"Sent {count:,} again.")
