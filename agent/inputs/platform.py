"""What a platform is: its settings, a reading of what it sends, and a proof of who sent a request."""

import hmac
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple, Protocol

from agent.engine.controls import Edit
from agent.engine.messages import MAX_ID_BYTES, MAX_TEXT_CHARACTERS, InvalidMessage, Message
from agent.inputs.connection import Client
from agent.inputs.drafts import Draft, Skip
from agent.inputs.times.spelling import read_time

ALERT_MARK = "[moodwire]"  # how our own posts are known when a platform sends them back
_SIGNATURE_SECONDS = 300


class Call(NamedTuple):
    headers: Mapping[str, str]  # by lower-case name
    query: Mapping[str, str]
    body: bytes


class Account(NamedTuple):
    """The settings of one connected platform."""

    secret: str | None  # turns on its webhook
    agents: frozenset[str] = frozenset()  # the team, where the platform does not say who that is
    ticket_channels: frozenset[str] = frozenset()  # where each new post opens a conversation
    name_of: Callable[[str], str | None] | None = None  # where the platform sends ids only
    client: Client | None = None
    link: Callable[[str, str], str | None] | None = None  # to a message, by its conversation's id and its own


class Deletion(NamedTuple):
    conversation_id: str
    message_id: str


class FirstPost(NamedTuple):
    """The post under which a thread has grown. It came before anyone knew, so it is in its channel."""

    channel: str  # a conversation's id
    message_id: str
    thread: str


class News(NamedTuple):
    """To be applied in this order: first posts, messages, edits, deletions."""

    messages: Sequence[Message] = ()
    deletions: Sequence[Deletion] = ()
    edits: Sequence[Edit] = ()
    first_posts: Sequence[FirstPost] = ()
    reply: Mapping[str, str] | None = None


class PlatformSettings(Protocol):
    """A dataclass whose fields become settings of `serve`; see `agent.settings`."""

    def account(self) -> Account | None:
        """None while the platform is off."""


class Platform(NamedTuple):
    settings: type[PlatformSettings]
    read: Callable[[bytes, Account], News]
    is_genuine: Callable[[Call, str], bool] | None = None  # if it has webhooks


def live_message(draft: Draft, conversation_id: str) -> Message:
    """A text past our limit is cut: a platform would not send a refused one again."""
    try:
        moment = read_time(draft.time)
    except ValueError:
        raise InvalidMessage("the message's time is not a date and time") from None
    timestamp = moment.replace(tzinfo=moment.tzinfo or UTC) if isinstance(moment, datetime) else None
    draft = draft._replace(text=draft.text[:MAX_TEXT_CHARACTERS])
    return draft.settled(conversation_id, draft.message_id or "", timestamp)


def changed(places: Sequence[str], message_id: str, now: Draft | Skip, version: float) -> News:
    """What is left of a message, in each conversation that may hold it. `version` grows with each edit."""
    if isinstance(now, Skip):
        return News(deletions=[Deletion(place, message_id) for place in places])
    text = now.text[:MAX_TEXT_CHARACTERS]
    # The history knows a repeat by its version and text. Not every platform gives an edit an id.
    return News(edits=[Edit(place, uuid.uuid4().hex, message_id, text, version) for place in places])


def same_secret(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode(errors="replace"))


def hex_signature(secret: str, content: bytes) -> str:
    return hmac.new(secret.encode(), content, "sha256").hexdigest()


def is_recent(timestamp: str) -> bool:
    """A signed time stops a recorded request from being played again later."""
    try:
        return timestamp.isascii() and abs(time.time() - int(timestamp)) <= _SIGNATURE_SECONDS
    except (ValueError, OverflowError):
        return False


def speaker_name(name: str, note: str = "") -> str:
    """`name (note)`, with a long name cut to fit: it must not cost its owner their messages."""
    suffix = f" ({note})" if note else ""
    return name.encode()[: MAX_ID_BYTES - len(suffix.encode())].decode(errors="ignore") + suffix
