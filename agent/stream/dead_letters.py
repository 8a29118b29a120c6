"""A dead letter on Kafka: the original key and value, with the reason and the origin in headers."""

from typing import NamedTuple

from aiokafka import ConsumerRecord

from agent.engine.messages import MAX_RECORD_BYTES
from agent.state.records import DeadLetter
from agent.stream import headers
from agent.stream.kafka import DEAD_LETTERS, Outgoing

# With the headers, these stay under the 1 MiB that a broker takes by default.
MAX_VALUE_BYTES = MAX_RECORD_BYTES + 140_000
MAX_KEY_BYTES = 4_000


class StoredLetter(NamedTuple):
    id: str  # its own PARTITION:OFFSET
    timestamp: int
    reason: str
    origin: str  # the PARTITION:OFFSET that it had among the messages, or TOPIC:PARTITION:OFFSET
    truncated: bool
    key: bytes | None
    value: bytes | None

    @property
    def is_foreign(self) -> bool:
        return self.origin.count(":") > 1


def dead_letter_record(letter: DeadLetter, foreign_topic: str | None = None) -> Outgoing:
    record = letter.record
    marks = [("reason", letter.reason[:500].encode(errors="replace")), *headers.of_record(record)]
    if position := record.position:
        origin = f"{position.partition}:{position.offset}"
        marks.append(("origin", (f"{foreign_topic}:{origin}" if foreign_topic else origin).encode()))
    if record.value and len(record.value) > MAX_VALUE_BYTES:
        marks.append(("truncated", b"true"))
    # aiokafka refuses a record with neither key nor value, so no value becomes an empty one.
    key, value = record.key and record.key[:MAX_KEY_BYTES], (record.value or b"")[:MAX_VALUE_BYTES]
    return Outgoing(DEAD_LETTERS, key, value, tuple(marks))


def stored_letter(record: ConsumerRecord) -> StoredLetter:
    marks = {name: (value or b"").decode(errors="replace") for name, value in record.headers}
    return StoredLetter(
        id=f"{record.partition}:{record.offset}",
        timestamp=record.timestamp,
        reason=marks.get("reason", ""),
        origin=marks.get("origin", ""),
        truncated="truncated" in marks,
        key=record.key,
        value=record.value,
    )
