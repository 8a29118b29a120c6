"""Stored state: one byte of format version, then MessagePack. An outbox is also deflated.

What a message seldom changes is taken out of the state and stored in parts, so that it is not written again.

To change what is stored, raise FORMAT, keep reading the earlier formats, and add a sample of the
new one to tests/support/released/.
"""

import zlib
from collections.abc import Mapping, Sequence

import msgspec
from msgspec.structs import replace

from agent.engine.conversation import RECENT_MESSAGES, SEEN_BLOCK_BYTES, Conversation, Recent
from agent.engine.events import Event
from agent.engine.messages import Tags
from agent.engine.rules.migration import check_state
from agent.errors import UserError
from agent.state.progress import Progress
from agent.state.store import Entry, new_revision

FORMAT = 2  # format 1 has no parts, and lacks fields that have defaults
MAX_ENTRY_BYTES = 100_000  # a state and its outbox together


class UnreadableState(UserError):
    pass


class State(msgspec.Struct, frozen=True, omit_defaults=True):
    conversation: Conversation = msgspec.field(default_factory=Conversation)
    progress: Progress = msgspec.field(default_factory=dict)
    forgotten: float = 0  # the time of the last erasure before it began


_encode = msgspec.msgpack.Encoder().encode
_decode_state = msgspec.msgpack.Decoder(State).decode
_decode_events = msgspec.msgpack.Decoder(list[Event]).decode
_decode_recent = msgspec.msgpack.Decoder(Recent).decode
_decode_tags = msgspec.msgpack.Decoder(Tags).decode
_HEADER = bytes([FORMAT])
_MEMORY = "m:"  # before the name of each of its pieces
_RECENT = [f"r:{number}" for number in range(RECENT_MESSAGES)]
# Deflate's dictionary, which halves an outbox. Stored outboxes need these very bytes: never edit them.
_USUAL_WORDS = (
    b'moodwire.cause.v1","cause":"none","scores":{"career":0.0,"work_stress":0.0,"academic":0.0,'
    b'"bullying":0.0,"relationships":0.0,"romance":0.0,"partner_children":0.0,"family":0.0,"health":0.0,'
    b'"illness_death":0.0,"finance":0.0,"retirement":0.0,"billing":0.0,"delivery":0.0,"product_fault":0.0,'
    b'"account_access":0.0,"poor_service":0.0,"none":0.},"evidence":[{"message_id":"","weight":0.},'
    b'{"specversion":"1.0","id":"","source":"moodwire","type":"moodwire.emotion.v1","subject":"",'
    b'"time":"20","datacontenttype":"application/json","data":{"conversation_id":"","message_id":"",'
    b'"speaker":"agent","speaker_id":"","role":"user","turn":,"model":"default-","tags":{},'
    b'"emotion":"neutral","confidence":0.,"scores":{"neutral":0.0,"joy":0.0,"surprise":0.0,"anger":0.0,'
    b'"sadness":0.0,"disgust":0.0,"fear":0.0},"valence":-0.,"truncated":false,"signals":{"struggling":0.0,'
    b'"wants_human":0.0,"leaving":0.0,"legal":0.0,"urgent":0.0,"hostile":0.0,"self_harm":0.0,'
    b'"repeating":0.0,"resolved":0.0},"risk":0.'
)


def encode_entry(state: State, events: Sequence[Event] = ()) -> Entry:
    """At a new revision."""
    rest, parts = _taken_apart(state.conversation)
    encoded = _HEADER + _encode(replace(state, conversation=rest))
    return Entry(new_revision(), encoded, encode_outbox(events), parts)


def decode_state(entry: Entry) -> State:
    try:
        state = _decode_state(_body(entry.state))
        check_state(state.conversation.rules)
        return replace(state, conversation=_put_together(state.conversation, entry.parts))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise UnreadableState("the conversation's stored state is damaged, or from a later release") from None


def encode_outbox(events: Sequence[Event]) -> bytes:
    if not events:
        return b""
    deflater = zlib.compressobj(level=1, zdict=_USUAL_WORDS)
    return _HEADER + deflater.compress(_encode(events)) + deflater.flush()


def decode_outbox(stored: bytes) -> list[Event]:
    try:
        return (
            _decode_events(zlib.decompressobj(zdict=_USUAL_WORDS).decompress(_body(stored))) if stored else []
        )
    except (msgspec.DecodeError, UnicodeDecodeError, zlib.error):
        raise UnreadableState("the conversation's stored outbox is damaged") from None


def _taken_apart(whole: Conversation) -> tuple[Conversation, dict[str, bytes]]:
    settled = len(whole.seen) // SEEN_BLOCK_BYTES * SEEN_BLOCK_BYTES
    rest = replace(whole, recent=(), seen=whole.seen[settled:], tags={})
    parts = {"seen": whole.seen[:settled], "tags": _encode(whole.tags) if whole.tags else b""}
    parts |= zip(_recent_names(whole.turn)[::-1], map(_encode, whole.recent[::-1]), strict=False)
    if isinstance(whole.memory, dict):
        parts |= {_MEMORY + name: piece for name, piece in whole.memory.items()}
        rest.memory = b""
    return rest, {name: part for name, part in parts.items() if part}


def _put_together(rest: Conversation, parts: Mapping[str, bytes]) -> Conversation:
    memory = {name.removeprefix(_MEMORY): part for name, part in parts.items() if name.startswith(_MEMORY)}
    recent = tuple(_decode_recent(parts[name]) for name in _recent_names(rest.turn) if name in parts)
    return replace(
        rest,
        memory=memory or rest.memory,
        recent=recent or rest.recent,
        seen=parts.get("seen", b"") + rest.seen,
        tags=_decode_tags(parts["tags"]) if "tags" in parts else rest.tags,
    )


def _recent_names(turn: int) -> list[str]:
    """Oldest first. A message keeps its name until a new one takes it."""
    oldest = turn % RECENT_MESSAGES
    return _RECENT[oldest:] + _RECENT[:oldest]


def _body(stored: bytes) -> memoryview:
    if not 1 <= (found := int.from_bytes(stored[:1])) <= FORMAT:
        raise UnreadableState(
            f"the conversation is stored in format {found}; this release reads up to {FORMAT}"
        )
    return memoryview(stored)[1:]
