"""Chatwoot webhooks. Its conversations are ours; contacts are users."""

from dataclasses import dataclass
from datetime import UTC, datetime

import msgspec

from agent import settings
from agent.engine.messages import MAX_TEXT_CHARACTERS, Message, Role
from agent.inputs.markdown import plain_text
from agent.inputs.platform import (
    Account,
    Call,
    Deletion,
    News,
    hex_signature,
    is_recent,
    same_secret,
    speaker_name,
)


class _Record(msgspec.Struct):
    id: int


class _Sender(_Record):
    name: str | None = None
    type: str | None = None


class _Attributes(msgspec.Struct):
    deleted: bool | None = None
    external_echo: bool | None = None  # an agent answered from the channel's own app


class _Envelope(msgspec.Struct):
    event: str


class _MessageEvent(_Envelope):
    id: int
    account: _Record
    conversation: _Record  # its id is the number that agents see, counted per account
    message_type: str
    content: str | None = None
    content_attributes: _Attributes | None = None
    created_at: str | int | None = None
    private: bool | None = None
    sender: _Sender | None = None


@dataclass(frozen=True)
class Settings:
    chatwoot_secret: str | None = settings.secret("Turns on /hooks/chatwoot.")

    def account(self) -> Account | None:
        return Account(self.chatwoot_secret) if self.chatwoot_secret else None


def is_genuine(call: Call, secret: str) -> bool:
    if "secret" in call.query:  # for versions that sign nothing
        return same_secret(call.query["secret"], secret)
    timestamp = call.headers.get("x-chatwoot-timestamp", "")
    return is_recent(timestamp) and same_secret(
        call.headers.get("x-chatwoot-signature", ""),
        "sha256=" + hex_signature(secret, f"{timestamp}.".encode() + call.body),
    )


def read(body: bytes, account: Account) -> News:
    if msgspec.json.decode(body, type=_Envelope).event not in {"message_created", "message_updated"}:
        return News()
    event = msgspec.json.decode(body, type=_MessageEvent)
    conversation = f"chatwoot:{event.account.id}:{event.conversation.id}"
    if event.content_attributes and event.content_attributes.deleted:
        return News(deletions=[Deletion(conversation, str(event.id))])
    role = _role(event)
    if event.event != "message_created" or event.private or not role or not event.content:
        return News()
    message = Message(
        conversation_id=conversation,
        message_id=str(event.id),
        speaker=_speaker(event.sender, role),
        # Chatwoot allows longer texts than we do, and would not send a refused one again.
        text=plain_text(event.content[:MAX_TEXT_CHARACTERS])[:MAX_TEXT_CHARACTERS],
        role=role,
        timestamp=_time(event.created_at) if event.created_at else None,
    )
    return News([message])


def _time(written: str | int) -> datetime:
    """Versions differ: RFC 3339, Unix seconds, or Ruby's `2020-03-03 13:05:57 UTC`."""
    time = msgspec.convert(str(written).replace(" UTC", "Z"), datetime, strict=False)
    return time.replace(tzinfo=time.tzinfo or UTC)


def _role(event: _MessageEvent) -> Role | None:
    if event.message_type == "incoming":
        return "user"
    if event.message_type == "outgoing":
        is_person = event.sender and event.sender.type in {"user", None}
        is_echo = event.content_attributes and event.content_attributes.external_echo
        return "agent" if is_person or is_echo else "bot"
    return "bot" if event.message_type == "template" else None


def _speaker(sender: _Sender | None, role: Role) -> str:
    """An agent who shares the customer's name must not share their mood."""
    if not sender or not sender.name:
        return "customer" if role == "user" else role
    return speaker_name(sender.name, "" if role == "user" else role)
