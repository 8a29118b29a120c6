"""The Slack Events API. A channel is one conversation, and each of its threads is another."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

import msgspec

from agent import settings
from agent.engine.messages import Message, Role
from agent.inputs.platform import (
    ALERT_MARK,
    Account,
    Call,
    Deletion,
    News,
    hex_signature,
    is_recent,
    same_secret,
    speaker_name,
)
from agent.inputs.slack.markup import plain_text
from agent.inputs.slack.names import SlackNames

_SPOKEN = {None, "bot_message", "file_share", "me_message", "thread_broadcast"}
_SLACKBOT = "USLACKBOT"

_Ts = Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,11}(\.[0-9]{1,9})?$")]


class _Post(msgspec.Struct, kw_only=True):
    ts: _Ts
    thread_ts: str | None = None
    subtype: str | None = None
    text: str | None = None
    user: str | None = None
    bot_id: str | None = None
    app_id: str | None = None


class _MessageEvent(_Post):
    channel: str
    deleted_ts: str | None = None
    message: _Post | None = None
    previous_message: _Post | None = None


class _Envelope(msgspec.Struct):
    type: str
    challenge: str = ""
    api_app_id: str = ""
    event: dict[str, object] = {}  # other events use the same field names for other shapes


@dataclass(frozen=True)
class Settings:
    slack_signing_secret: str | None = settings.secret("Turns on /hooks/slack.")
    slack_bot_token: str | None = settings.secret("xoxb-... with users:read, to show names beside ids.")
    slack_agents: frozenset[str] = settings.names("The member ids of your team.")
    slack_ticket_channels: frozenset[str] = settings.names(
        "Ids of channels where each new post opens a conversation."
    )

    def account(self) -> Account | None:
        if not self.slack_signing_secret:
            return None
        name_of = SlackNames(self.slack_bot_token) if self.slack_bot_token else None
        return Account(self.slack_signing_secret, self.slack_agents, self.slack_ticket_channels, name_of)


def is_genuine(call: Call, secret: str) -> bool:
    timestamp = call.headers.get("x-slack-request-timestamp", "")
    return is_recent(timestamp) and same_secret(
        call.headers.get("x-slack-signature", ""),
        "v0=" + hex_signature(secret, f"v0:{timestamp}:".encode() + call.body),
    )


def read(body: bytes, account: Account) -> News:
    envelope = msgspec.json.decode(body, type=_Envelope)
    if envelope.type == "url_verification":
        return News(reply={"challenge": envelope.challenge})
    if envelope.type != "event_callback" or envelope.event.get("type") != "message":
        return News()
    event = msgspec.convert(envelope.event, _MessageEvent)
    if event.deleted_ts:
        return _deleted(event.channel, event.deleted_ts, event.previous_message)
    # Deleting a post that has replies does not remove it, but changes it into a "tombstone".
    if event.message and event.message.subtype == "tombstone":
        return _deleted(event.channel, event.message.ts, event.message)
    speaker, text = event.user or event.bot_id, event.text or ""
    is_ours = event.bot_id and (event.app_id == envelope.api_app_id or text.startswith(ALERT_MARK))
    if event.subtype not in _SPOKEN or not speaker or is_ours:
        return News()
    name = account.name_of(event.user) if account.name_of and event.user else None
    thread = event.thread_ts or (event.ts if event.channel in account.ticket_channels else None)
    message = Message(
        conversation_id=_conversation(event.channel, thread),
        message_id=event.ts,
        speaker=speaker_name(name, speaker) if name else speaker,
        text=plain_text(text),
        role=_role(event, account),
        timestamp=datetime.fromtimestamp(float(event.ts), UTC),
    )
    return News([message])


def _role(post: _Post, account: Account) -> Role:
    if post.user in account.agents:
        return "agent"
    return "bot" if post.bot_id or post.user == _SLACKBOT else "user"


def _deleted(channel: str, ts: str, post: _Post | None) -> News:
    """A thread's first post may have been filed under the channel or under the thread."""
    thread = post.thread_ts if post and post.thread_ts else ts
    threads = [None, ts] if thread == ts else [thread]
    return News(deletions=[Deletion(_conversation(channel, thread), ts) for thread in threads])


def _conversation(channel: str, thread: str | None) -> str:
    return f"slack:{channel}:{thread}" if thread else f"slack:{channel}"
