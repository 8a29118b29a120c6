"""What the processor takes in, and where its results go."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from agent.engine.events import Event
from agent.state.progress import Position


class Record(NamedTuple):
    """A message as it arrived, not yet parsed. Only one from Kafka has a key and a position."""

    value: bytes | None
    key: bytes | None = None
    position: Position | None = None
    is_history: bool = False  # of an old chat

    @property
    def sent(self) -> float | None:
        return self.position.timestamp / 1000 if self.position and self.position.timestamp > 0 else None


class DeadLetter(NamedTuple):
    record: Record
    reason: str  # never quotes the message


class Publisher(Protocol):
    async def publish(self, events: Sequence[Event], dead_letters: Sequence[DeadLetter]) -> None:
        """Return once all is durable, in order, or raise `Unavailable`. Any of it may be a repeat."""
