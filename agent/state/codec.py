"""Stored state: one byte of format version, then MessagePack. An outbox is also deflated.

To change what is stored, raise FORMAT, keep reading the earlier formats, and add a sample of the
new one to tests/support/released/.
"""

import zlib
from collections.abc import Sequence

import msgspec

from agent.engine.conversation import Conversation
from agent.engine.events import Event
from agent.engine.rules.migration import check_state
from agent.errors import UserError
from agent.state.progress import Progress

FORMAT = 2  # format 1 differs only by lacking fields that have defaults
MAX_ENTRY_BYTES = 100_000  # a state and its outbox together


class UnreadableState(UserError):
    pass


class State(msgspec.Struct, frozen=True):
    conversation: Conversation = msgspec.field(default_factory=Conversation)
    progress: Progress = msgspec.field(default_factory=dict)
    forgotten: float = 0  # the time of the last erasure before it began


_encode = msgspec.msgpack.Encoder().encode
_decode_state = msgspec.msgpack.Decoder(State).decode
_decode_events = msgspec.msgpack.Decoder(list[Event]).decode
_HEADER = bytes([FORMAT])


def encode_state(state: State) -> bytes:
    return _HEADER + _encode(state)


def decode_state(stored: bytes) -> State:
    try:
        state = _decode_state(_body(stored))
        check_state(state.conversation.rules)
        return state
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise UnreadableState("the conversation's stored state is damaged, or from a later release") from None


def encode_outbox(events: Sequence[Event]) -> bytes:
    return _HEADER + zlib.compress(_encode(events), level=1) if events else b""


def decode_outbox(stored: bytes) -> list[Event]:
    try:
        return _decode_events(zlib.decompress(_body(stored))) if stored else []
    except (msgspec.DecodeError, UnicodeDecodeError, zlib.error):
        raise UnreadableState("the conversation's stored outbox is damaged") from None


def _body(stored: bytes) -> memoryview:
    if not 1 <= (found := int.from_bytes(stored[:1])) <= FORMAT:
        raise UnreadableState(
            f"the conversation is stored in format {found}; this release reads up to {FORMAT}"
        )
    return memoryview(stored)[1:]
