"""A dead letter on Kafka: the original key and value, with the reason and the origin in headers."""

from typing import NamedTuple

from aiokafka import ConsumerRecord

from agent.engine.messages import MAX_RECORD_BYTES
from agent.state.records import DeadLetter
from agent.stream.kafka import DEAD_LETTERS, Outgoing

# With the headers, these stay under the 1 MiB that a broker takes by default.
MAX_VALUE_BYTES = MAX_RECORD_BYTES + 140_000
MAX_KEY_BYTES = 4_000


class StoredLetter(NamedTuple):
    id: str  # its own PARTITION:OFFSET
    timestamp: int
    reason: str
    origin: str  # the PARTITION:OFFSET that it had among the messages
    truncated: bool
    key: bytes | None
    value: bytes | None


def dead_letter_record(letter: DeadLetter) -> Outgoing:
    value, key, position = letter.record[:3]
    headers = [("reason", letter.reason.encode())]
    if position:
        headers.append(("origin", f"{position.partition}:{position.offset}".encode()))
    if value and len(value) > MAX_VALUE_BYTES:
        headers.append(("truncated", b"true"))
    # aiokafka refuses a record with neither key nor value, so no value becomes an empty one.
    return Outgoing(DEAD_LETTERS, key and key[:MAX_KEY_BYTES], (value or b"")[:MAX_VALUE_BYTES], headers)


def stored_letter(record: ConsumerRecord) -> StoredLetter:
    headers = {name: (value or b"").decode(errors="replace") for name, value in record.headers}
    return StoredLetter(
        id=f"{record.partition}:{record.offset}",
        timestamp=record.timestamp,
        reason=headers.get("reason", ""),
        origin=headers.get("origin", ""),
        truncated="truncated" in headers,
        key=record.key,
        value=record.value,
    )
