"""All that the engine keeps of one conversation. Every part is bounded."""

import hashlib

import msgspec

from agent.engine.analysis import Analysis
from agent.engine.messages import Role

RECENT_MESSAGES = 16
RECENT_TEXT_BYTES = 1200
SEEN_MESSAGES = 1024
_DIGEST_BYTES = 8


class Recent(msgspec.Struct, frozen=True, array_like=True):
    """A message kept for alerts to quote, and to rebuild `memory` from when the bundle changes."""

    message_id: str
    speaker: str
    role: Role
    text: str


class Conversation(msgspec.Struct):
    """Fields hold immutable values, so `copy.copy` gives a state that is safe to change."""

    turn: int = 0
    model: str = ""  # the id of the bundle that wrote `memory`
    memory: bytes = b""  # the models' recurrent states and history
    recent: tuple[Recent, ...] = ()
    seen: bytes = b""  # digests of the latest message ids
    rules: bytes = b""  # the alert rules' state

    def has_seen(self, message_id: str) -> bool:
        return _digest(message_id) in self.seen

    def remember(self, analysis: Analysis) -> None:
        message = analysis.message
        kept = Recent(message.message_id, message.speaker, message.role, _both_ends(message.text))
        self.turn = analysis.turn
        self.recent = (*self.recent, kept)[-RECENT_MESSAGES:]
        self.seen = (self.seen + _digest(message.message_id))[-SEEN_MESSAGES * _DIGEST_BYTES :]


def _digest(message_id: str) -> bytes:
    return hashlib.blake2b(message_id.encode(), digest_size=_DIGEST_BYTES).digest()


def _both_ends(text: str) -> str:
    encoded = text.encode()
    if len(encoded) <= RECENT_TEXT_BYTES:
        return text
    half = RECENT_TEXT_BYTES // 2
    return f"{encoded[:half].decode(errors='ignore')} … {encoded[-half:].decode(errors='ignore')}"
