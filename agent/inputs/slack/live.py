"""Slack's events. A channel is one conversation, and each of its threads is another."""

import re
import time
from dataclasses import dataclass
from functools import partial

import msgspec

from agent import settings
from agent.inputs.connection import client_of
from agent.inputs.drafts import Skip
from agent.inputs.platform import (
    Account,
    Call,
    FirstPost,
    News,
    changed,
    hex_signature,
    is_recent,
    live_message,
    same_secret,
    speaker_name,
)
from agent.inputs.slack.mapping import Post, Ts, draft_of
from agent.inputs.slack.names import SlackNames

_SECONDS_OF_RETRIES = 600


class _MessageEvent(Post):
    channel: str
    deleted_ts: Ts | None = None
    message: Post | None = None
    previous_message: Post | None = None


class _Envelope(msgspec.Struct):
    type: str
    challenge: str = ""
    api_app_id: str = ""
    event: dict[str, object] = {}  # other events use the same field names for other shapes


@dataclass(frozen=True)
class Settings:
    slack_app_token: str | None = settings.token("xapp-... Connects to Slack in Socket Mode.")
    slack_bot_token: str | None = settings.token("xoxb-... For names, and to catch up after a gap.")
    slack_signing_secret: str | None = settings.secret("Turns on /hooks/slack.")
    slack_agents: frozenset[str] = settings.names("The member ids of your team.")
    slack_ticket_channels: frozenset[str] = settings.names(
        "Ids of channels where each new post opens a conversation."
    )
    slack_api_url: str = settings.address("https://slack.com/api", "Another for GovSlack.")

    def account(self) -> Account | None:
        app_token, bot_token, url = self.slack_app_token, self.slack_bot_token, self.slack_api_url
        connects = app_token or (bot_token and not self.slack_signing_secret)
        if not (connects or self.slack_signing_secret):
            return None
        return Account(
            self.slack_signing_secret,
            self.slack_agents,
            self.slack_ticket_channels,
            SlackNames(bot_token, url) if bot_token else None,
            client_of("slack", app_token=app_token, bot_token=bot_token, api_url=url) if connects else None,
            partial(_link, url.removesuffix("/api")),
        )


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
        places = _places(event.channel, event.previous_message or Post(ts=event.deleted_ts))
        return changed(places, event.deleted_ts, Skip.DELETED, 0)
    if event.message:
        news = _changed(event.channel, event.message, event.previous_message)
        # An edit can overtake the retry of its post, which would then bring the old words.
        if news.edits and time.time() - float(event.message.ts) < _SECONDS_OF_RETRIES:
            post = _MessageEvent(**msgspec.structs.asdict(event.message), channel=event.channel)
            return _posted(post, account)._replace(edits=news.edits)
        return news
    return News() if event.bot_id and event.app_id == envelope.api_app_id else _posted(event, account)


def _posted(event: _MessageEvent, account: Account) -> News:
    if isinstance(draft := draft_of(event, {}), Skip):
        return News()
    name_of = account.name_of or (lambda _: None)
    member = event.member or event.bot_id or draft.speaker
    name = (event.member and name_of(event.member)) or draft.speaker
    # A look-up that fails must not replace the name that the conversation has, by which it is routed.
    channel = name_of(event.channel) if account.name_of else event.channel
    draft = draft._replace(
        speaker=speaker_name(name, member if name != member else ""),
        role="agent" if event.member in account.agents else draft.role,
        tags=({"channel": channel} if channel else {}) | {"channel_id": event.channel},
    )
    is_ticket = event.channel in account.ticket_channels
    conversation = _conversation(event.channel, event.thread_ts or (event.ts if is_ticket else None))
    news = News([live_message(draft, conversation)])
    if event.thread_ts and event.thread_ts != event.ts and not is_ticket:
        news = news._replace(
            first_posts=[FirstPost(_conversation(event.channel, None), event.thread_ts, conversation)]
        )
    # A message that is fetched after an outage may have been stored before, and edited since.
    return news._replace(edits=_changed(event.channel, event, None).edits) if event.edited else news


def _changed(channel: str, post: Post, before: Post | None) -> News:
    """Link previews and replies change a message too. A deleted post with replies becomes a "tombstone"."""
    now = draft_of(post, {})
    is_edit = now != draft_of(before, {}) if before else post.edited
    if not is_edit and now is not Skip.DELETED:
        return News()
    return changed(_places(channel, post), post.ts, now, float(post.edited.ts) if post.edited else 0)


def _places(channel: str, post: Post) -> list[str]:
    """A thread's first post may be in the channel, in the thread, or in both."""
    thread = post.thread_ts or post.ts
    return [_conversation(channel, each) for each in ([None, thread] if thread == post.ts else [thread])]


def _conversation(channel: str, thread: str | None) -> str:
    return f"slack:{channel}:{thread}" if thread else f"slack:{channel}"


def _link(site: str, conversation_id: str, ts: str) -> str | None:
    """Slack leads on to the workspace that its reader is signed in to."""
    found = re.fullmatch(r"slack:(\w+)(?::([0-9.]+))? ([0-9]+\.[0-9]+)", f"{conversation_id} {ts}", re.ASCII)
    if not found:
        return None
    in_thread = f"?thread_ts={found[2]}&cid={found[1]}" if found[2] not in (None, ts) else ""
    return f"{site}/archives/{found[1]}/p{ts.replace('.', '')}{in_thread}"
