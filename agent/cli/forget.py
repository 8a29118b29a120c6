"""`moodwire forget`"""

import asyncio
from pathlib import Path

import click

from agent.cli._connections import Connections, connection_options
from agent.cli._options import data_dir_option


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
    from agent.serving import forgetting
    from agent.state.erasure import erase_conversation
    from agent.state.sqlite import FILE_NAME, SqliteStore
    from agent.state.store import Store

    stores: list[Store] = [connections.redis_store()] if connections.redis_url else []
    if (data_dir / FILE_NAME).exists():
        stores.append(SqliteStore(data_dir / FILE_NAME))
    erased = await forgetting.forget(conversation_id, data_dir, connections.redis_url, connections.prefix)
    for store in stores:
        try:
            erased |= await erase_conversation(store, conversation_id)
        finally:
            await store.close()
    return erased
