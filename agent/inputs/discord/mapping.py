"""A Discord message. DiscordChatExporter's JSON has the API's fields, some under names of its own."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import msgspec

from agent.engine.messages import Role
from agent.inputs.drafts import Draft, Skip
from agent.inputs.markup import markdown
from agent.inputs.markup.blocks import outside_code, quoted
from agent.inputs.people import plain

# 20 and 23 answer a command.
_SPOKEN = {"default", "reply", "chatinputcommand", "contextmenucommand", "0", "19", "20", "23"}
_REFERENCE = re.compile(r"<(?:(@!?|@&|#)(\d+)|a?(:\w+:)\d+|t:(\d{1,10})(?::\w)?|(/[\w -]{1,100}):\d+)>")
_UNNAMED = {"@": "@someone", "@!": "@someone", "@&": "@role", "#": "#channel"}
_SPOILER_OR_SMALL = re.compile(r"\|\|([^|]+)\|\||^-# ", re.MULTILINE)
# nora@irc, [irc] nora, nora (Telegram), nora[m]
_NETWORK = "irc|libera|matrix|telegram|tg|slack|xmpp|whatsapp|signal|twitch|minecraft|mattermost|m"
_BRIDGED_NAME = re.compile(rf"[@\[(](?:{_NETWORK})\b|^@\S+:\S+\.\w+$", re.IGNORECASE)
# <nora> text, **<nora>** text, [irc] <nora> text
_RELAYED = re.compile(r"(?:\[[\w .-]{1,30}\] )?(?:\*\*|`)?<([^\W\d][^<>:\n]{0,39})>(?:\*\*|`)? (?=\S)")
_MAX_WEBHOOKS = 10_000


class Person(msgspec.Struct):
    id: str | int = ""
    username: str | None = None
    global_name: str | None = None
    bot: bool = False
    system: bool = False
    discriminator: str | None = None
    # The exporter's names for the same.
    name: str | None = None
    nickname: str | None = None
    is_bot: bool = msgspec.field(name="isBot", default=False)

    @property
    def shown(self) -> str:
        return self.nickname or self.global_name or self.username or self.name or str(self.id) or "someone"


class _Member(msgspec.Struct):
    nick: str | None = None
    roles: list[str] = []


class Post(msgspec.Struct, kw_only=True):
    id: str | int
    author: Person
    member: _Member | None = None
    type: str | int = 0
    timestamp: str | int | None = None
    content: str | None = None
    mentions: list[Person] | None = None
    webhook_id: str | None = None
    interaction: Any = None
    interaction_metadata: Any = None
    attachments: Any = None
    embeds: Any = None
    stickers: Any = None
    sticker_items: Any = None
    forwarded: Any = msgspec.field(name="forwardedMessage", default=None)

    @property
    def is_from_webhook(self) -> bool:
        """The exporter drops `webhook_id`, but a bot with an account has a discriminator."""
        has_no_account = self.webhook_id or (self.author.is_bot and self.author.discriminator == "0000")
        return bool(has_no_account) and not (self.interaction or self.interaction_metadata)


class Bridges:
    """The webhooks through which people of another network write, each under their own name."""

    def __init__(self) -> None:
        self._only_name: dict[object, str | None] = {}  # None once a webhook has had two

    def carry(self, post: Post) -> bool:
        if not post.is_from_webhook:
            return False
        if len(self._only_name) > _MAX_WEBHOOKS:
            self._only_name.clear()
        webhook, name = post.author.id, post.author.shown
        if self._only_name.setdefault(webhook, name) != name or _BRIDGED_NAME.search(name):
            self._only_name[webhook] = None
        return self._only_name[webhook] is None


def draft_of(post: Post, bridges: Bridges, where: str = "") -> Draft | Skip:
    if plain(str(post.type)) not in _SPOKEN:
        return Skip.SYSTEM
    author, content = post.author, post.content or ""
    name = (post.member and post.member.nick) or author.shown
    is_bot = (author.bot or author.is_bot or author.system) and not bridges.carry(post)
    is_guest = post.is_from_webhook
    if is_bot and (relayed := _RELAYED.match(content)):
        name, content, is_bot, is_guest = relayed[1], content[relayed.end() :], False, True
    if not (text := plain_text(content, {str(each.id): each.shown for each in post.mentions or ()})):
        has_media = post.attachments or post.embeds or post.stickers or post.sticker_items or post.forwarded
        return Skip.MEDIA if has_media else Skip.BLANK
    account = f"{author.id}/{name[:50]}" if is_guest else str(author.id) or None
    role: Role = "bot" if is_bot else "user"
    return Draft(where, name[:60], text, post.timestamp, role, str(post.id), speaker_id=account)


def tags_of(channel: str | None, server: str | None) -> dict[str, str]:
    """A thread counts to the channel that it is in."""
    return {name: value for name, value in (("channel", channel), ("server", server)) if value}


def plain_text(content: str, names: Mapping[str, str]) -> str:
    def referred(found: re.Match[str]) -> str:
        sign, number, emoji, seconds, command = found.groups()
        if seconds:
            return f"{datetime.fromtimestamp(int(seconds), UTC):%Y-%m-%d %H:%M} UTC"
        return emoji or command or (sign[0] + names[number] if number in names else _UNNAMED[sign])

    def prose(text: str) -> str:
        return _SPOILER_OR_SMALL.sub(r"\1", _REFERENCE.sub(referred, text))

    # `>>> ` quotes all that follows. Unlike Markdown's, a `> ` quotes its own line only.
    own, _, rest = f"\n{outside_code(content, prose)}".partition("\n>>> ")
    return markdown.plain_text(outside_code(f"{own}\n{quoted(rest)}", _end_quotations))


def _end_quotations(text: str) -> str:
    return re.sub(r"(?m)^> .*\n", r"\g<0>\n", text)
