"""The contract of a state store. It holds bytes; `codec` gives them meaning."""

import os
from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import NamedTuple, Protocol

DEFAULT_IDLE_TIME = timedelta(days=7)


class Entry(NamedTuple):
    revision: bytes
    state: bytes
    outbox: bytes  # empty once its events have been delivered
    parts: Mapping[
        str, bytes
    ] = {}  # the rest of the state, of which a write leaves most alone; none is empty

    @property
    def state_bytes(self) -> int:
        return len(self.state) + sum(map(len, self.parts.values()))


ABSENT = Entry(b"", b"", b"")  # stands for one that is not stored


class Write(NamedTuple):
    expected: Entry  # the one that `entry` was computed from
    entry: Entry


def new_revision() -> bytes:
    """Random, not a counter: a conversation that is erased and begun again never repeats one."""
    return os.urandom(12)


class Store(Protocol):
    """Keyed by kind and id. Each method raises `Unavailable` when the store cannot serve it."""

    async def load(self, conversation_ids: Collection[str], kind: str = "conversation") -> dict[str, Entry]:
        """The entries that exist and have not been idle for too long."""

    async def save(self, writes: Mapping[str, Write], kind: str = "conversation") -> set[str]:
        """Compare-and-set each entry, and return the ids that someone else changed first.

        Repeating a write that succeeded succeeds again.
        """

    async def clear_outboxes(self, revisions: Mapping[str, bytes]) -> None:
        """Empty the outbox of each conversation that is still at the given revision."""

    async def delete(self, conversation_id: str, revision: bytes) -> bool:
        """Delete an entry if it is still at this revision, and say whether it was."""

    async def check(self) -> None:
        """Raise `Unavailable` unless the store answers."""

    async def close(self) -> None: ...
