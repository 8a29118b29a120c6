"""Telegram Bot API webhooks. A chat is one conversation, and each forum topic is another."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

import msgspec

from agent import settings
from agent.engine.messages import Message, Role
from agent.inputs.platform import Account, Call, Deletion, News, same_secret, speaker_name
from agent.inputs.short_codes import emojize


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
    sticker: _Sticker | None = None


class _Deleted(msgspec.Struct):
    business_connection_id: str
    chat: _Party
    message_ids: list[int]


class _Update(msgspec.Struct):
    update_id: int
    message: _Post | None = None
    business_message: _Post | None = None
    deleted_business_messages: _Deleted | None = None


@dataclass(frozen=True)
class Settings:
    telegram_secret: str | None = settings.secret("Turns on /hooks/telegram.")
    telegram_agents: frozenset[str] = settings.names("The usernames or ids of your team.")

    def account(self) -> Account | None:
        return Account(self.telegram_secret, self.telegram_agents) if self.telegram_secret else None


def is_genuine(call: Call, secret: str) -> bool:
    return same_secret(call.headers.get("x-telegram-bot-api-secret-token", ""), secret)


def read(body: bytes, account: Account) -> News:
    update = msgspec.json.decode(body, type=_Update)
    if deleted := update.deleted_business_messages:
        conversation = _conversation(deleted.chat, deleted.business_connection_id)
        return News(deletions=[Deletion(conversation, str(number)) for number in deleted.message_ids])
    post = update.message or update.business_message
    # For a post in a chat's name, `from` holds a made-up user.
    author = post and (post.sender_chat or post.sender)
    if not post or not author or _is_bare_command(post):
        return News()
    text = post.text or post.caption or (post.sticker.emoji if post.sticker else "")
    message = Message(
        conversation_id=_conversation(post.chat, post.business_connection_id or _topic(post)),
        message_id=str(post.message_id or f"update-{update.update_id}"),  # ephemeral messages are all 0
        speaker=_speaker(author),
        text=emojize(text),
        role=_role(post, author, account),
        timestamp=datetime.fromtimestamp(post.date, UTC),
    )
    return News([message] if text else [])


def _is_bare_command(post: _Post) -> bool:
    return _Entity("bot_command", 0, len(post.text)) in post.entities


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
    if author.is_bot or post.sender_business_bot or post.is_from_offline or post.is_automatic_forward:
        return "bot"
    if {str(author.id), author.username.lower()} & {name.lstrip("@").lower() for name in account.agents}:
        return "agent"
    if post.business_connection_id:
        return "user" if author.id == post.chat.id else "agent"  # the chat bears the customer's id
    is_anonymous_admin = post.sender_chat and post.sender_chat.id == post.chat.id
    return "agent" if is_anonymous_admin else "user"
