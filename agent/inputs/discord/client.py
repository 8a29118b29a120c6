"""A bot on Discord's gateway. A resumed session is sent what it missed; a new one reads the history."""

import asyncio
import json
import logging
from collections.abc import Collection
from typing import Any

import discord
import yarl
from discord.gateway import DiscordWebSocket

from agent.inputs.catching_up import Arrival, LiveStream
from agent.inputs.connection import Connection, Lost, Payload, Refused
from agent.inputs.discord.missed import Missed

_EVENTS = {"MESSAGE_CREATE", "MESSAGE_UPDATE", "MESSAGE_DELETE", "MESSAGE_DELETE_BULK"}
_SECONDS_BETWEEN_GUILDS = 2  # Discord does not say when it has sent the last one
_SECONDS_TO_RESUME = 120  # after that the library would wait up to 17 minutes between attempts
_TOKEN = "Discord refused the token: set MOODWIRE_DISCORD_BOT_TOKEN to the one on the application's Bot page"
_INTENT = "the bot may not read messages: turn on Message Content Intent on the application's Bot page"

logging.getLogger("discord").setLevel(logging.CRITICAL)  # it warns of voice support, and of each rate limit


class _Bot(discord.Client):
    def __init__(self, connection: Connection, agents: Collection[str]) -> None:
        super().__init__(
            intents=discord.Intents(guilds=True, guild_messages=True, message_content=True),
            enable_debug_events=True,  # for Discord's own JSON, which the history gives too
            max_messages=None,
            guild_ready_timeout=_SECONDS_BETWEEN_GUILDS,
        )
        self.connection = connection
        self.missed = Missed(self, connection, agents)
        self.stream = LiveStream(connection, self._fetch_missed)
        self.has_lost_session = asyncio.Event()
        self._sessions = 0
        self._giving_up: asyncio.TimerHandle | None = None

    async def on_socket_raw_receive(self, text: str) -> None:
        """The library has taken the event in by now, so it knows a thread that was just made."""
        frame = json.loads(text)
        if frame.get("t") in _EVENTS and not self.has_lost_session.is_set():
            self.stream.add(Arrival(frame["d"]["channel_id"], self._payload(frame["t"], frame["d"])))

    async def on_connect(self) -> None:
        self._sessions += 1
        if self._sessions > 1:
            self.has_lost_session.set()

    async def on_disconnect(self) -> None:
        self.connection.interrupted("the connection to Discord was lost")
        self._giving_up = self._giving_up or asyncio.get_running_loop().call_later(
            _SECONDS_TO_RESUME, self.has_lost_session.set
        )

    async def on_resumed(self) -> None:
        if self._giving_up:
            self._giving_up.cancel()
            self._giving_up = None
        self.report()

    async def on_guild_join(self, _guild: discord.Guild) -> None:
        self.report()

    def report(self) -> None:
        access = discord.Permissions(view_channel=True, read_message_history=True)
        link = discord.utils.oauth_url(self.application_id or 0, permissions=access, scopes=["bot"])
        self.connection.connected(None if self.guilds else f"the bot is in no server: add it at {link}")

    async def _fetch_missed(self, channel_id: str, since: float) -> list[Payload]:
        return [self._payload(*event) for event in await self.missed.events(channel_id, since)]

    def _payload(self, kind: str, data: Any) -> Payload:
        """An event names its channel by id alone."""
        channel: Any = self.get_channel(int(data["channel_id"]))
        if channel is None:
            return {"t": kind, "d": data}
        place = {"name": channel.name, "guild_name": channel.guild.name}
        if isinstance(channel, discord.Thread) and channel.parent:
            tags = [tag.name for tag in channel.applied_tags]
            place |= {
                "parent_id": str(channel.parent_id),
                "parent_name": channel.parent.name,
                "applied_tags": tags,
            }
        return {"t": kind, "d": {"guild_id": str(channel.guild.id), **data}, "channel": place}


async def run(connection: Connection, token: str, api_url: str, agents: Collection[str]) -> None:
    discord.http.Route.BASE = api_url
    try:
        async with _Bot(connection, agents) as bot:
            await bot.login(token)
            # Asked first, since Discord allows only so many attempts to connect in a day.
            flags = bot.application_flags
            if not (flags.gateway_message_content or flags.gateway_message_content_limited):
                raise Refused(_INTENT)
            DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL((await bot.http.get_bot_gateway())[1])
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(bot.connect())
                tasks.create_task(_follow(bot))
                await bot.has_lost_session.wait()
                raise Lost("Discord could not resume the session")
    except* discord.LoginFailure:
        raise Refused(_TOKEN) from None
    except* discord.PrivilegedIntentsRequired:
        raise Refused(_INTENT) from None


async def _follow(bot: _Bot) -> None:
    await bot.wait_until_ready()
    bot.report()
    await bot.stream.run(bot.missed.channels())
