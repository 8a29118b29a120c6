"""Discord's gateway events, with what the client knows of their channel. Each thread is a conversation."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec

from agent import settings
from agent.inputs.connection import client_of
from agent.inputs.discord.mapping import Bridges, Post, draft_of, tags_of
from agent.inputs.drafts import Draft, Skip
from agent.inputs.platform import Account, Deletion, FirstPost, News, changed, live_message

_bridges = Bridges()


class _Channel(msgspec.Struct):
    name: str | None = None
    parent_id: str | None = None
    parent_name: str | None = None  # of a thread or a forum post
    guild_name: str | None = None
    applied_tags: list[str] = []


class _Event(msgspec.Struct):
    kind: str = msgspec.field(name="t")
    data: dict[str, Any] = msgspec.field(name="d")
    channel: _Channel = msgspec.field(default_factory=_Channel)


class _Place(msgspec.Struct):
    channel_id: str
    guild_id: str | None = None
    id: str = ""
    ids: list[str] = []
    edited_timestamp: datetime | None = None

    def conversation(self, channel_id: str) -> str:
        return f"discord:{self.guild_id or '@me'}:{channel_id}"

    def holding(self, message_id: str, channel: _Channel) -> list[str]:
        """A thread has the id of the post that it grew from, and a copy of it."""
        channels = [self.channel_id] if channel.parent_name else [self.channel_id, message_id]
        return [self.conversation(each) for each in channels]


@dataclass(frozen=True)
class Settings:
    discord_bot_token: str | None = settings.token("Connects to Discord as this bot.")
    discord_agents: frozenset[str] = settings.names("The usernames, user ids or role ids of your team.")
    discord_api_url: str = settings.address("https://discord.com/api/v10", "Another for a proxy.")

    def account(self) -> Account | None:
        if not self.discord_bot_token:
            return None
        token, url, agents = self.discord_bot_token, self.discord_api_url, self.discord_agents
        client = client_of("discord", token=token, api_url=url, agents=agents)
        return Account(None, agents, client=client, link=_link)


def read(body: bytes, account: Account) -> News:
    event = msgspec.json.decode(body, type=_Event)
    if not event.kind.startswith("MESSAGE_"):
        return News()
    place, channel = msgspec.convert(event.data, _Place), event.channel
    if event.kind in ("MESSAGE_DELETE", "MESSAGE_DELETE_BULK"):
        deleted = place.ids or [place.id]
        return News(deletions=[Deletion(at, each) for each in deleted for at in place.holding(each, channel)])
    # A link's preview and a pin are updates too, but not edits.
    if event.kind != "MESSAGE_CREATE" and not (event.kind == "MESSAGE_UPDATE" and place.edited_timestamp):
        return News()
    post = msgspec.convert(event.data, Post)
    draft, news = draft_of(post, _bridges), News()
    if place.edited_timestamp:
        news = changed(place.holding(place.id, channel), place.id, draft, place.edited_timestamp.timestamp())
    if event.kind == "MESSAGE_UPDATE" or isinstance(draft, Skip):
        return news
    conversation = place.conversation(place.channel_id)
    if channel.parent_name and channel.parent_id and place.id != place.channel_id:
        first = FirstPost(place.conversation(channel.parent_id), place.channel_id, conversation)
        news = news._replace(first_posts=[first])
    return news._replace(messages=[live_message(_placed(draft, post, channel, account), conversation)])


def _placed(draft: Draft, post: Post, channel: _Channel, account: Account) -> Draft:
    # Anyone behind a bridge can take any name, so only an account can be of the team.
    has_account = draft.speaker_id == str(post.author.id)
    known_as = {str(post.author.id), post.author.username, *(post.member.roles if post.member else ())}
    is_agent = has_account and known_as & {name.lstrip("@").lower() for name in account.agents}
    tags = tags_of(channel.parent_name or channel.name, channel.guild_name)
    if channel.applied_tags:
        tags["labels"] = ", ".join(channel.applied_tags)
    return draft._replace(role="agent" if is_agent else draft.role, tags=tags)


def _link(conversation_id: str, message_id: str) -> str | None:
    found = re.fullmatch(r"discord:([0-9]+):([0-9]+) [0-9]+", f"{conversation_id} {message_id}")
    return f"https://discord.com/channels/{found[1]}/{found[2]}/{message_id}" if found else None
