"""Erasing from a conversation's state, so that no batch in flight, retry or rewind brings anything back.

An erasure first writes a tombstone and then cleans the entry. A worker first writes the entry and then
looks at the tombstone again. Whichever comes second sees what the other did.
"""

import hashlib
from collections.abc import Collection, Iterable, Sequence

import msgspec
from msgspec.structs import replace

from agent.engine.controls import Input
from agent.engine.events import ALERT, Event
from agent.engine.messages import Message
from agent.state.codec import State, UnreadableState, decode_outbox, decode_state, encode_entry
from agent.state.store import ABSENT, Entry, Store, Write, new_revision

WHOLE = ""  # in place of a message id
FINGERPRINTED_CHARACTERS = 100  # a state keeps at least this much of a text's start
_REMEMBERED = 1024
_KIND = "erased"


class Erasure(msgspec.Struct, frozen=True, tag="moodwire.erasure.v1"):
    """The wish to erase a conversation as it was `at` that time, or one message's text.

    Carrying it out again, or late, changes nothing.
    """

    conversation_id: str
    message_id: str
    at: float
    fingerprints: tuple[bytes, ...] = ()  # of the conversation's messages, where the asker knows them


_RECORD_START = msgspec.json.encode(Erasure("", "", 0)).partition(b",")[0]


def parse_erasure(record: bytes) -> Erasure | None:
    try:
        return msgspec.json.decode(record, type=Erasure) if record.startswith(_RECORD_START) else None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


def key_of(conversation_id: str) -> str:
    """Stands for the id, so that a tombstone need not name what it erased."""
    return hashlib.blake2b(conversation_id.encode(errors="replace"), digest_size=16).hexdigest()


def fingerprint(key: str, message_id: str, text: str) -> bytes:
    """A retry has the same one. A conversation that starts again may reuse its ids for other words."""
    content = msgspec.json.encode([key, message_id, text[:FINGERPRINTED_CHARACTERS]])
    return hashlib.blake2b(content, digest_size=8).digest()


class Tombstone(msgspec.Struct, frozen=True):
    """All that has been erased of one conversation."""

    key: str
    forgotten: float = 0  # when it was last erased whole
    fingerprints: tuple[bytes, ...] = ()  # of the messages that went then
    blanked: tuple[str, ...] = ()  # the ids of messages whose text was erased

    def covers(self, item: Input, sent: float | None) -> bool:
        if sent is not None and sent <= self.forgotten:
            return True
        return (
            isinstance(item, Message)
            and fingerprint(self.key, item.message_id, item.text) in self.fingerprints
        )

    def blank(self, state: State, events: Sequence[Event]) -> tuple[State, list[Event]]:
        blanked = set(self.blanked)
        recent = tuple(
            replace(kept, text="") if kept.message_id in blanked else kept
            for kept in state.conversation.recent
        )
        state = replace(state, conversation=replace(state.conversation, recent=recent))
        return state, [without_quotes(event, blanked) for event in events]

    def clean(self, entry: Entry) -> Entry | None:
        """What may stay of an entry: the entry itself if all of it, and None if nothing."""
        try:
            state, events = decode_state(entry), decode_outbox(entry.outbox)
        except UnreadableState:
            return None if self.forgotten else entry
        if state.forgotten < self.forgotten:
            return None
        if (cleaned := self.blank(state, events)) == (state, events):
            return entry
        return encode_entry(*cleaned)


async def erase(store: Store, erasure: Erasure) -> bool:
    """Says whether the conversation had a state."""
    conversation_id, key = erasure.conversation_id, key_of(erasure.conversation_id)
    entry = (await store.load([conversation_id])).get(conversation_id)
    while True:
        stored = (await store.load([key], _KIND)).get(key)
        tombstone = _extended(_decode(stored) if stored else Tombstone(key), erasure, entry)
        written = Entry(new_revision(), msgspec.msgpack.encode(tombstone), b"")
        if not await store.save({key: Write(stored or ABSENT, written)}, _KIND):
            break
    await clean_entry(store, conversation_id, tombstone)
    return entry is not None


async def load_tombstones(store: Store, conversation_ids: Iterable[str]) -> dict[str, Tombstone]:
    ids = {key_of(conversation_id): conversation_id for conversation_id in conversation_ids}
    return {ids[key]: _decode(entry) for key, entry in (await store.load(ids, _KIND)).items()}


async def clean_entry(store: Store, conversation_id: str, tombstone: Tombstone) -> Entry | None:
    """Take out of the store what the tombstone covers, and return what is left."""
    while entry := (await store.load([conversation_id])).get(conversation_id):
        cleaned = tombstone.clean(entry)
        if cleaned is None:
            await store.delete(conversation_id, entry.revision)
        elif cleaned is entry or not await store.save({conversation_id: Write(entry, cleaned)}):
            return cleaned
    return None


def without_quotes(event: Event, message_ids: Collection[str]) -> Event:
    if event.type != ALERT or not message_ids:
        return event
    envelope = msgspec.json.decode(event.json)
    quotes = [item for item in envelope["data"]["evidence"] if item["message_id"] in message_ids]
    for item in quotes:
        item["quote"] = ""
    return replace(event, json=msgspec.json.encode(envelope)) if quotes else event


def _decode(entry: Entry) -> Tombstone:
    return msgspec.msgpack.decode(entry.state, type=Tombstone)


def _extended(tombstone: Tombstone, erasure: Erasure, entry: Entry | None) -> Tombstone:
    if erasure.message_id != WHOLE:
        blanked = tuple(dict.fromkeys([*tombstone.blanked, erasure.message_id]))
        return replace(tombstone, blanked=blanked[-_REMEMBERED:])
    fingerprints = [*tombstone.fingerprints, *erasure.fingerprints]
    try:
        if entry and (state := decode_state(entry)).forgotten < erasure.at:
            recent = state.conversation.recent
            fingerprints += [fingerprint(tombstone.key, kept.message_id, kept.text) for kept in recent]
    except UnreadableState:
        pass
    return replace(
        tombstone,
        forgotten=max(tombstone.forgotten, erasure.at),
        fingerprints=tuple(dict.fromkeys(fingerprints))[-_REMEMBERED:],
    )
