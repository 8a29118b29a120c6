"""How far a conversation has been read in each Kafka partition.

A state remembers only its latest message ids. After offsets are rewound further than that, an old
record is known by its position instead.
"""

from collections.abc import Iterable
from typing import NamedTuple

MAX_PARTITIONS = 64  # a conversation that is keyed properly has one


class Position(NamedTuple):
    partition: int
    offset: int
    timestamp: int  # the record's, in milliseconds


Progress = dict[int, tuple[int, int]]  # by partition: the highest offset and timestamp applied


def is_behind(position: Position, progress: Progress) -> bool:
    """A topic that was made anew starts its offsets again; its later timestamps tell it from a rewind."""
    if position.partition not in progress:
        return False
    offset, timestamp = progress[position.partition]
    return position.offset <= offset and position.timestamp <= timestamp


def advanced(progress: Progress, applied: Iterable[Position]) -> Progress:
    progress = dict(progress)
    for position in applied:
        _, timestamp = progress.pop(position.partition, (0, position.timestamp))
        progress[position.partition] = (position.offset, max(timestamp, position.timestamp))
    return dict(list(progress.items())[-MAX_PARTITIONS:])
