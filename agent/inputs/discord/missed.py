"""What a channel has had since a time, from Discord's history, as the events that would have told of it."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any

import discord

from agent.inputs.catching_up import SECONDS_RECHECKED
from agent.inputs.connection import Connection, Payload

_PAGE = 100


class Missed:
    def __init__(self, bot: discord.Client, connection: Connection, agents: Collection[str]) -> None:
        self._bot, self._connection, self._agents = bot, connection, agents
        self._members: dict[tuple[int, str], Payload | None] = {}

    def channels(self) -> list[str]:
        """Discord tells each channel's last message, so quiet ones cost no request."""
        back_to = _snowflake(self._connection.read_until - SECONDS_RECHECKED)
        return [
            str(channel.id)
            for guild in self._bot.guilds
            for channel in (*guild.channels, *guild.threads)
            if isinstance(channel, discord.abc.Messageable) and (channel.last_message_id or 0) > back_to
        ]

    async def events(self, channel_id: str, since: float) -> list[tuple[str, Payload]]:
        """Each is a kind and its data."""
        channel: Any = self._bot.get_channel(int(channel_id))
        back_to = since - SECONDS_RECHECKED
        # An empty history shows no deletions: it is also the answer to a bot that may not read it.
        if not channel or not (messages := await self._read(channel_id, back_to)):
            return []
        events: list[tuple[str, Payload]] = []
        for message in reversed(messages):
            edited = message.get("edited_timestamp")
            if int(message["id"]) > _snowflake(since):
                member = await self._member(channel.guild, message["author"])
                events.append(("MESSAGE_CREATE", {**message, "member": member}))
            elif edited and datetime.fromisoformat(edited).timestamp() > since:
                events.append(("MESSAGE_UPDATE", message))
        if deleted := await self._kept(channel, back_to) - {message["id"] for message in messages}:
            events.append(("MESSAGE_DELETE_BULK", {"channel_id": channel_id, "ids": sorted(deleted)}))
        return events

    async def _read(self, channel_id: str, back_to: float) -> list[Any]:
        """The newest first."""
        messages: list[Any] = []
        try:
            while not messages or int(messages[-1]["id"]) > _snowflake(back_to):
                before = messages[-1]["id"] if messages else None
                if not (page := await self._bot.http.logs_from(channel_id, _PAGE, before=before)):
                    break
                messages += page
        except (discord.Forbidden, discord.NotFound):
            return []
        return messages

    async def _kept(self, channel: Any, back_to: float) -> set[str]:
        kept = await self._connection.kept(f"discord:{channel.guild.id}:{channel.id}", back_to)
        ids = {it for _, it in kept if it.isdecimal() and int(it) > _snowflake(back_to)}
        # Outside a forum, the post that a thread grew from is in the channel's history, not the thread's.
        is_forum_post = isinstance(getattr(channel, "parent", None), discord.ForumChannel)
        return ids if is_forum_post else ids - {str(channel.id)}

    async def _member(self, guild: discord.Guild, author: Payload) -> Payload | None:
        """Unlike an event, the history does not give a writer's roles, by which the team may be named."""
        key = guild.id, author["id"]
        if key not in self._members and any(str(role.id) in self._agents for role in guild.roles):
            try:
                self._members[key] = await self._bot.http.get_member(*key)
            except (discord.Forbidden, discord.NotFound):  # a webhook, or one who has left
                self._members[key] = None
        return self._members.get(key)


def _snowflake(moment: float) -> int:
    return discord.utils.time_snowflake(datetime.fromtimestamp(moment, UTC))
