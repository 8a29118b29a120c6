"""What a platform is: a proof of who sent a request, and a reading of its body."""

import hmac
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol

from agent.engine.messages import MAX_ID_BYTES, Message

ALERT_MARK = "[moodwire]"  # how our own posts are known when a platform sends them back
_SIGNATURE_SECONDS = 300


class Call(NamedTuple):
    headers: Mapping[str, str]  # by lower-case name
    query: Mapping[str, str]
    body: bytes


class Account(NamedTuple):
    """The settings of one connected platform."""

    secret: str
    agents: frozenset[str] = frozenset()  # the team, where the platform does not say who that is
    ticket_channels: frozenset[str] = frozenset()  # where each new post opens a conversation
    name_of: Callable[[str], str | None] | None = None  # where the platform sends ids only


class Deletion(NamedTuple):
    conversation_id: str
    message_id: str


class News(NamedTuple):
    messages: Sequence[Message] = ()
    deletions: Sequence[Deletion] = ()
    reply: Mapping[str, str] | None = None


class PlatformSettings(Protocol):
    """A dataclass whose fields become settings of `serve`; see `agent.settings`."""

    def account(self) -> Account | None:
        """None while the platform is off."""


class Platform(NamedTuple):
    settings: type[PlatformSettings]
    is_genuine: Callable[[Call, str], bool]
    read: Callable[[bytes, Account], News]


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
