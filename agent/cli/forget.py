"""`moodwire forget`"""

import asyncio
import contextlib
from pathlib import Path

import click

from agent.cli._connections import Connections, connection_options
from agent.cli._options import data_dir_option
from agent.errors import UserError


@click.command()
@click.argument("conversation")
@data_dir_option
@connection_options(kafka=False)
def forget(conversation: str, data_dir: Path, connections: Connections) -> None:
    """Erase all that moodwire holds of a conversation.

    It is safe while workers or `serve` run. Records on Kafka stay until their topics' retention ends.
    """
    erased = asyncio.run(_forget(conversation, data_dir, connections))
    places = f"{'Redis or ' if connections.redis_url else ''}{data_dir}"
    click.echo(f"Erased {conversation!r}." if erased else f"Nothing is held of {conversation!r} in {places}.")


async def _forget(conversation_id: str, data_dir: Path, connections: Connections) -> bool:
    from agent.history.database import History
    from agent.history.erasure import unfinished
    from agent.serving.erasing import Eraser

    async with contextlib.AsyncExitStack() as stack:
        history = History.if_present(data_dir)
        store = connections.redis_store() if connections.redis_url else None
        if history:
            stack.push_async_callback(history.close)
        if store:
            stack.push_async_callback(store.close)
        found, delay = await Eraser(history, store, connections.prefix).erase(conversation_id)
        is_noted = bool(history and await history.read(unfinished))
    if delay:
        then = "`serve` will finish the erasure when Redis is back" if is_noted else "run this again"
        raise UserError(f"the workers' state is not yet erased ({delay}); {then}")
    return found
