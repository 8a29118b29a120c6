"""All that the engine keeps of one conversation. Every part is bounded."""

import hashlib

import msgspec
from msgspec.structs import replace

from agent.engine.analysis import Analysis
from agent.engine.controls import Input, Tick
from agent.engine.excerpts import kept_text
from agent.engine.messages import Message, Role, Tags
from models.own_words import own_words

RECENT_MESSAGES = 16
SEEN_MESSAGES = 1024
KEPT_TAGS = 32
_DIGEST_BYTES = 8
SEEN_BLOCK_BYTES = 32 * _DIGEST_BYTES  # old digests go in blocks, so that the others are seldom written again


class Recent(msgspec.Struct, frozen=True, array_like=True):
    """A message kept for alerts to quote, and to rebuild `memory` from when the bundle changes."""

    message_id: str
    speaker: str
    role: Role
    text: str
    speaker_id: str | None = None

    @property
    def person_id(self) -> str:
        return self.speaker_id or self.speaker


class Conversation(msgspec.Struct, omit_defaults=True):
    """Fields are replaced, never changed in place, so `copy.copy` gives a state that is safe to change."""

    turn: int = 0
    model: str = ""  # the id of the bundle that wrote `memory`
    memory: dict[str, bytes] | bytes = b""  # the models' states and history; see `models.memory`
    recent: tuple[Recent, ...] = ()
    seen: bytes = b""  # digests of the latest messages' and controls' ids
    rules: bytes = b""  # the alert rules' state
    tags: Tags = {}

    def has_seen(self, message_id: str) -> bool:
        return _digest(message_id) in self.seen

    def has_applied(self, item: Input) -> bool:
        """A tick needs no record: a second one finds nothing left to do."""
        return not isinstance(item, Tick) and self.has_seen(id_of(item))

    def see(self, identity: str) -> None:
        self.seen += _digest(identity)
        if len(self.seen) >= SEEN_MESSAGES * _DIGEST_BYTES + SEEN_BLOCK_BYTES:
            self.seen = self.seen[SEEN_BLOCK_BYTES:]

    def remember(self, analysis: Analysis) -> None:
        message = analysis.message
        text = kept_text(message.own_words, analysis)
        kept = Recent(message.message_id, message.speaker, message.role, text, message.speaker_id)
        self.turn = analysis.turn
        self.recent = (*self.recent, kept)[-RECENT_MESSAGES:]
        self.see(message.message_id)
        if message.tags:
            self.tags = merged_tags(self.tags, message.tags)

    def rewrite(self, message_id: str, text: str) -> None:
        """An empty text erases it, for good."""
        words = kept_text(own_words(text))
        self.recent = tuple(
            replace(kept, text=words) if kept.message_id == message_id and kept.text else kept
            for kept in self.recent
        )


def merged_tags(kept: Tags, news: Tags) -> Tags:
    unchanged = [tag for tag in kept.items() if tag[0] not in news]
    return dict([*unchanged, *(tag for tag in news.items() if tag[1])][-KEPT_TAGS:])


def id_of(item: Input) -> str:
    """What a repeat is known by, within its conversation."""
    if isinstance(item, Message):
        return item.message_id
    return f"\0{item.after}\0{item.until}" if isinstance(item, Tick) else f"\0{item.control_id}"


def _digest(identity: str) -> bytes:
    return hashlib.blake2b(identity.encode(), digest_size=_DIGEST_BYTES).digest()
