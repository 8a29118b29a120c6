"""Chatwoot's webhooks. Its conversations are ours."""

import re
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
    chatwoot_url: str | None = settings.address(None, "Where agents open Chatwoot, for links.")

    def account(self) -> Account | None:
        return Account(self.chatwoot_secret, link=self._link) if self.chatwoot_secret else None

    def _link(self, conversation_id: str, message_id: str) -> str | None:
        path = message_id.isdecimal() and conversation_path(conversation_id)
        return (
            f"{self.chatwoot_url}/app/{path}?messageId={message_id}" if self.chatwoot_url and path else None
        )


def conversation_path(conversation_id: str) -> str | None:
    """The same under the app and under the API. None for a conversation from elsewhere."""
    found = re.fullmatch(r"chatwoot:([0-9]+):([0-9]+)", conversation_id)
    return f"accounts/{found[1]}/conversations/{found[2]}" if found else None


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
        return changed([conversation], str(event.id), draft, 0)
    return News([live_message(draft, conversation)]) if isinstance(draft, Draft) else News()
