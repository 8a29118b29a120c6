"""Step 3: from stored entries and new messages to what must be written and published. No I/O."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from agent.engine.conversation import SEEN_MESSAGES
from agent.engine.engine import Engine, Outcome
from agent.engine.events import Event
from agent.engine.messages import Message
from agent.state import codec
from agent.state.codec import MAX_ENTRY_BYTES, State, UnreadableState
from agent.state.isolation import process_isolating_failures
from agent.state.progress import advanced, is_behind
from agent.state.records import DeadLetter, Record
from agent.state.store import ABSENT, Entry, Write, new_revision


class Parsed(NamedTuple):
    message: Message
    record: Record

    @property
    def conversation_id(self) -> str:
        return self.message.conversation_id


@dataclass
class Change:
    """What a batch does to one conversation."""

    write: Write | None = None
    outcomes: list[Outcome] = field(default_factory=list)
    dead_letters: list[DeadLetter] = field(default_factory=list)
    blank: int = 0
    repeated: int = 0

    @property
    def events(self) -> list[Event]:
        return [event for outcome in self.outcomes for event in outcome.events]

    @property
    def is_too_large(self) -> bool:
        """Whether the entry passes its limit, and would not with fewer messages in the write."""
        if not self.write or len(self.outcomes) == 1:
            return False
        _, state, outbox = self.write.entry
        return len(state) < MAX_ENTRY_BYTES < len(state) + len(outbox)


def compute_changes(
    engine: Engine, items: Sequence[Parsed], entries: Mapping[str, Entry]
) -> dict[str, Change]:
    changes = {item.conversation_id: Change() for item in items}
    states = {key: _read(entries.get(key)) for key in changes}
    readable = {key: state for key, state in states.items() if isinstance(state, State)}

    fresh: dict[tuple[str, str], Parsed] = {}
    for item in items:
        change, state = changes[item.conversation_id], states[item.conversation_id]
        if isinstance(state, UnreadableState):
            change.dead_letters.append(DeadLetter(item.record, str(state)))
        elif item.message.is_blank:
            change.blank += 1
        elif _identity(item.message) in fresh or _was_applied(item, state):
            change.repeated += 1
        else:
            fresh[_identity(item.message)] = item

    conversations = {key: state.conversation for key, state in readable.items()}
    outcomes, failures = process_isolating_failures(
        engine, [item.message for item in fresh.values()], conversations
    )
    for outcome in outcomes:
        changes[outcome.analysis.message.conversation_id].outcomes.append(outcome)
    for message, reason in failures:
        changes[message.conversation_id].dead_letters.append(
            DeadLetter(fresh[_identity(message)].record, reason)
        )

    for key, change in changes.items():
        if change.outcomes:
            positions = (fresh[_identity(done.analysis.message)].record.position for done in change.outcomes)
            state = State(conversations[key], advanced(readable[key].progress, filter(None, positions)))
            entry = Entry(new_revision(), codec.encode_state(state), codec.encode_outbox(change.events))
            change.write = Write(entries[key].revision if key in entries else ABSENT, entry)
    return changes


def _read(entry: Entry | None) -> State | UnreadableState:
    if entry is None:
        return State()
    try:
        codec.decode_outbox(entry.outbox)
        return codec.decode_state(entry.state)
    except UnreadableState as error:
        return error


def _was_applied(item: Parsed, state: State) -> bool:
    if state.conversation.has_seen(item.message.message_id):
        return True
    # Ids are the surer test, so positions are asked only once some ids have been forgotten.
    position = item.record.position
    return bool(position and state.conversation.turn > SEEN_MESSAGES and is_behind(position, state.progress))


def _identity(message: Message) -> tuple[str, str]:
    return message.conversation_id, message.message_id
