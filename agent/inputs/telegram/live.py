"""The Bot API's updates. A chat is one conversation, and each forum topic is another."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec

from agent import settings
from agent.engine.messages import Role
from agent.inputs.connection import client_of
from agent.inputs.drafts import Draft, Skip
from agent.inputs.platform import (
    Account,
    Call,
    Deletion,
    News,
    changed,
    live_message,
    same_secret,
    speaker_name,
)
from agent.inputs.telegram.mapping import Run, role_of, tags_of, text_of

_MEANINGFUL = {"pre", "blockquote", "expandable_blockquote", "bot_command"}  # other entities only decorate


class _Party(msgspec.Struct):
    """A User or a Chat."""

    id: int
    is_bot: bool = False
    username: str = ""
    first_name: str = ""
    last_name: str = ""
    title: str = ""


class _Sticker(msgspec.Struct):
    emoji: str = ""


class _Entity(msgspec.Struct):
    type: str
    offset: int
    length: int


class _Topic(msgspec.Struct):
    topic_id: int


class _Post(msgspec.Struct):
    message_id: int
    date: Annotated[int, msgspec.Meta(ge=0, lt=2**35)]
    chat: _Party
    edit_date: int = 0
    sender: _Party | None = msgspec.field(name="from", default=None)
    sender_chat: _Party | None = None
    sender_business_bot: _Party | None = None
    business_connection_id: str = ""
    message_thread_id: int | None = None
    is_topic_message: bool = False
    direct_messages_topic: _Topic | None = None
    is_automatic_forward: bool = False
    is_from_offline: bool = False
    text: str = ""  # formatting comes apart from it, in `entities`
    entities: list[_Entity] = []
    caption: str = ""
    caption_entities: list[_Entity] = []
    rich_message: Any = None
    sticker: _Sticker | None = None
    location: Any = None


class _Deleted(msgspec.Struct):
    business_connection_id: str
    chat: _Party
    message_ids: list[int]


class _Update(msgspec.Struct):
    update_id: int
    message: _Post | None = None
    business_message: _Post | None = None
    edited_message: _Post | None = None
    edited_business_message: _Post | None = None
    deleted_business_messages: _Deleted | None = None


@dataclass(frozen=True)
class Settings:
    telegram_bot_token: str | None = settings.token("From @BotFather. Polls Telegram for the bot's messages.")
    telegram_secret: str | None = settings.secret("Turns on /hooks/telegram.")
    telegram_agents: frozenset[str] = settings.names("The usernames or ids of your team.")
    telegram_api_url: str = settings.address(
        "https://api.telegram.org", "Another for a Bot API server of yours."
    )

    def account(self) -> Account | None:
        token = self.telegram_bot_token
        if not (token or self.telegram_secret):
            return None
        client = client_of("telegram", token=token, api_url=self.telegram_api_url) if token else None
        return Account(self.telegram_secret, self.telegram_agents, client=client, link=_link)


def is_genuine(call: Call, secret: str) -> bool:
    return same_secret(call.headers.get("x-telegram-bot-api-secret-token", ""), secret)


def read(body: bytes, account: Account) -> News:
    update = msgspec.json.decode(body, type=_Update)
    if deleted := update.deleted_business_messages:
        conversation = _conversation(deleted.chat, deleted.business_connection_id)
        return News(deletions=[Deletion(conversation, str(number)) for number in deleted.message_ids])
    edited = update.edited_message or update.edited_business_message
    if not (post := update.message or update.business_message or edited):
        return News()
    conversation = _conversation(post.chat, post.business_connection_id or _topic(post))
    message_id = str(post.message_id or f"update-{update.update_id}")  # ephemeral messages are all 0
    draft = _draft(post, message_id, account)
    if edited:
        # A live location is edited every few seconds, and never had a text.
        return News() if post.location else changed([conversation], message_id, draft, post.edit_date)
    return News() if isinstance(draft, Skip) else News([live_message(draft, conversation)])


def _draft(post: _Post, message_id: str, account: Account) -> Draft | Skip:
    runs = _runs(post.text, post.entities) if post.text else _runs(post.caption, post.caption_entities)
    if isinstance(
        text := text_of(runs, post.rich_message, post.sticker.emoji if post.sticker else None), Skip
    ):
        return text
    # For a post in a chat's name, `from` holds a made-up user.
    if not (author := post.sender_chat or post.sender):
        return Skip.NO_SPEAKER
    role, tags = _role(post, author, account), tags_of(post.chat.title)
    return Draft(
        "", _speaker(author), text, post.date, role, message_id, speaker_id=str(author.id), tags=tags
    )


def _runs(text: str, entities: list[_Entity]) -> list[Run]:
    units = text.encode("utf-16-le")  # in which offsets count

    def piece(start: int, end: int) -> str:
        return units[2 * start : 2 * end].decode("utf-16-le", errors="ignore")

    runs, done = [], 0
    for entity in sorted(entities, key=lambda each: (each.offset, -each.length)):
        if entity.type in _MEANINGFUL and entity.offset >= done and entity.length > 0:
            end = entity.offset + entity.length
            runs += [Run("plain", piece(done, entity.offset)), Run(entity.type, piece(entity.offset, end))]
            done = end
    return [*runs, Run("plain", piece(done, len(units)))]


def _topic(post: _Post) -> int | None:
    if post.direct_messages_topic:
        return post.direct_messages_topic.topic_id
    # Plain replies in a supergroup carry a thread id too, yet people read them as part of the chat.
    return post.message_thread_id if post.is_topic_message else None


def _conversation(chat: _Party, part: str | int | None) -> str:
    return f"telegram:{chat.id}:{part}" if part else f"telegram:{chat.id}"


def _speaker(author: _Party) -> str:
    """Names repeat, so one without a username carries its id."""
    if author.username:
        return f"@{author.username}"
    return speaker_name(author.title or f"{author.first_name} {author.last_name}".strip(), f"id{author.id}")


def _role(post: _Post, author: _Party, account: Account) -> Role:
    is_bot = author.is_bot or post.sender_business_bot or post.is_from_offline or post.is_automatic_forward
    role = role_of(bool(is_bot), bool(post.sender_chat and post.sender_chat.id == post.chat.id))
    team = {name.lstrip("@").lower() for name in account.agents}
    is_owner = post.business_connection_id and author.id != post.chat.id  # the chat has the customer's id
    return (
        "agent" if role == "user" and (is_owner or {str(author.id), author.username.lower()} & team) else role
    )


def _link(conversation_id: str, message_id: str) -> str | None:
    """Only a supergroup's messages have one."""
    found = re.fullmatch(r"telegram:-100([0-9]{10,}(?::[0-9]+)?) [0-9]+", f"{conversation_id} {message_id}")
    return f"https://t.me/c/{found[1].replace(':', '/')}/{message_id}" if found else None
