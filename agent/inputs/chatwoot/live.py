"""Chatwoot's webhooks. Its conversations are ours."""

from dataclasses import dataclass

import msgspec

from agent import settings
from agent.inputs.chatwoot.mapping import Conversation, Post, draft_of
from agent.inputs.drafts import Draft, Skip
from agent.inputs.platform import (
    Account,
    Call,
    News,
    changed,
    hex_signature,
    is_recent,
    live_message,
    same_secret,
)


class _Envelope(msgspec.Struct):
    event: str


class _Numbered(msgspec.Struct):
    id: int


class _NumberedConversation(Conversation, kw_only=True):
    id: int


class _MessageEvent(Post):
    account: _Numbered
    conversation: _NumberedConversation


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
    kind = msgspec.json.decode(body, type=_Envelope).event
    if kind not in {"message_created", "message_updated"}:
        return News()
    event = msgspec.json.decode(body, type=_MessageEvent)
    conversation = f"chatwoot:{event.account.id}:{event.conversation.id}"
    draft = draft_of(event, event.conversation)
    if draft is Skip.DELETED or (kind == "message_updated" and draft not in (Skip.PRIVATE, Skip.SYSTEM)):
        return changed([conversation], str(event.id), draft, event.conversation.updated_at)
    return News([live_message(draft, conversation)]) if isinstance(draft, Draft) else News()
