"""Step 3: from stored entries and new messages to what must be written and published. No I/O."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from agent.engine.controls import Input
from agent.engine.conversation import SEEN_MESSAGES
from agent.engine.engine import Effect, Engine, Outcome
from agent.engine.events import Event
from agent.engine.messages import Message
from agent.state import codec
from agent.state.codec import MAX_ENTRY_BYTES, State, UnreadableState
from agent.state.erasure import Tombstone
from agent.state.isolation import process_isolating_failures
from agent.state.progress import advanced, is_behind
from agent.state.records import DeadLetter, Record
from agent.state.store import ABSENT, Entry, Write


class Parsed(NamedTuple):
    input: Input
    record: Record

    @property
    def conversation_id(self) -> str:
        return self.input.conversation_id


@dataclass
class Change:
    """What a batch does to one conversation."""

    write: Write | None = None
    applied: list[Outcome | Effect] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    dead_letters: list[DeadLetter] = field(default_factory=list)
    blank: int = 0
    repeated: int = 0

    @property
    def is_too_large(self) -> bool:
        """Whether the entry passes its limit, and would not with fewer messages in the write."""
        if not self.write or len(self.applied) == 1:
            return False
        entry = self.write.entry
        return entry.state_bytes < MAX_ENTRY_BYTES < entry.state_bytes + len(entry.outbox)


def compute_changes(
    engine: Engine,
    items: Sequence[Parsed],
    entries: Mapping[str, Entry],
    tombstones: Mapping[str, Tombstone] = {},
) -> dict[str, Change]:
    changes = {item.conversation_id: Change() for item in items}
    states = {key: _read(entries.get(key)) for key in changes}
    readable = {key: state for key, state in states.items() if isinstance(state, State)}

    records: dict[int, Record] = {}  # by the identity of the object that the engine is given
    for item in items:
        change, state = changes[item.conversation_id], states[item.conversation_id]
        if isinstance(state, UnreadableState):
            change.dead_letters.append(DeadLetter(item.record, str(state)))
        elif isinstance(item.input, Message) and item.input.is_blank:
            change.blank += 1
        else:
            change.repeated += isinstance(item.input, Message)  # until the engine takes it
            if not _is_past(item, state, tombstones.get(item.conversation_id)):
                records[id(item.input)] = item.record

    conversations = {key: state.conversation for key, state in readable.items()}
    inputs = [item.input for item in items if id(item.input) in records]
    results, failures = process_isolating_failures(engine, inputs, conversations)
    for failed, reason in failures:
        change = changes[failed.conversation_id]
        change.dead_letters.append(DeadLetter(records[id(failed)], reason))
        change.repeated -= isinstance(failed, Message)
    for result in results:
        change, is_history = changes[result.input.conversation_id], records[id(result.input)].is_history
        change.applied.append(result)
        change.events += [replace(event, is_history=is_history) for event in result.events]
        change.repeated -= isinstance(result, Outcome)

    for key, state in readable.items():
        if conversations[key] is state.conversation:
            continue
        change = changes[key]
        positions = filter(None, (records[id(result.input)].position for result in change.applied))
        state = State(conversations[key], advanced(state.progress, positions), state.forgotten)
        if tombstone := tombstones.get(key):
            state, change.events = tombstone.blank(
                replace(state, forgotten=tombstone.forgotten), change.events
            )
        change.write = Write(entries.get(key, ABSENT), codec.encode_entry(state, change.events))
    return changes


def _read(entry: Entry | None) -> State | UnreadableState:
    if entry is None:
        return State()
    try:
        codec.decode_outbox(entry.outbox)
        return codec.decode_state(entry)
    except UnreadableState as error:
        return error


def _is_past(item: Parsed, state: State, tombstone: Tombstone | None) -> bool:
    """What the engine cannot know by a message's id: that it was erased, or applied too long ago."""
    if tombstone and tombstone.covers(item.input, item.record.sent):
        return True
    position = item.record.position
    return bool(position and state.conversation.turn > SEEN_MESSAGES and is_behind(position, state.progress))
