"""What our records say in their Kafka headers."""

from aiokafka import ConsumerRecord

from agent.state.progress import Position
from agent.state.records import Record

HISTORY = ("history", b"true")  # a message, or its event, that is shown but sent to nobody
EVENT = ("content-type", b"application/cloudevents+json")  # CloudEvents' Kafka binding
# When a copied record was first written. As the copy's own timestamp, an old time would have retention
# delete it before it is read.
_WRITTEN = "written"
_YEAR_9999 = 253_370_764_800_000


def of_record(record: Record) -> tuple[tuple[str, bytes], ...]:
    """What a copy of this record must carry along."""
    return of_copy(record.position.timestamp if record.position else None, record.is_history)


def of_copy(written: int | None, is_history: bool) -> tuple[tuple[str, bytes], ...]:
    return (*([] if written is None else [(_WRITTEN, b"%d" % written)]), *[HISTORY] * is_history)


def as_record(found: ConsumerRecord) -> Record:
    written = dict(found.headers).get(_WRITTEN) or b""
    position = position_of(
        found, int(written) if written.isdigit() and len(written) < 20 else found.timestamp
    )
    return Record(found.value, found.key, position, is_history=HISTORY in found.headers)


def position_of(found: ConsumerRecord, timestamp: int) -> Position:
    """A producer may write any number as a time, such as nanoseconds. That counts as none."""
    return Position(found.partition, found.offset, timestamp if 0 < timestamp < _YEAR_9999 else 0)
