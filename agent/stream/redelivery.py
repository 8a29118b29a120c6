"""Reading dead letters back, and returning them to the messages topic."""

import hashlib
from collections.abc import AsyncIterator, Collection

from aiokafka import ConsumerRecord

from agent.engine.controls import parse_input
from agent.engine.messages import InvalidMessage
from agent.errors import UserError
from agent.stream import headers
from agent.stream.dead_letters import StoredLetter, stored_letter
from agent.stream.kafka import DEAD_LETTERS, MESSAGES, Kafka, Outgoing
from agent.stream.producer import Producer
from agent.stream.reader import reading

# How far `resend --all` has come stands among the letters, so that it lasts exactly as long as they do.
_SENT_BELOW = "sent-again-below"


async def stored_letters(kafka: Kafka) -> AsyncIterator[StoredLetter]:
    async for record in _distinct_letters(kafka):
        yield stored_letter(record)


async def resend_chosen(kafka: Kafka, ids: Collection[str]) -> int:
    chosen = [record async for record in _distinct_letters(kafka) if stored_letter(record).id in ids]
    if unknown := set(ids) - {stored_letter(record).id for record in chosen}:
        raise UserError(f"there is no dead letter {', '.join(sorted(unknown))}; nothing was sent")
    for letter in map(stored_letter, chosen):
        if letter.is_foreign:
            raise UserError(f"{letter.id} is from another topic: use `replay --from-topic --to-kafka`")
    async with Producer(kafka, [MESSAGES]) as producer:
        await producer.send(map(_as_message, chosen))
    return len(chosen)


async def resend_new(kafka: Kafka) -> int:
    """All that were not sent this way before: an old message might no longer be known as a repeat."""
    before = {it.partition: offset async for it in _records(kafka) if (offset := _sent_below(it))}
    count, reached = 0, {}
    async with Producer(kafka, [MESSAGES, DEAD_LETTERS]) as producer:
        async for record in _distinct_letters(kafka):
            if record.offset >= before.get(record.partition, 0) and not stored_letter(record).is_foreign:
                await producer.send([_as_message(record)])
                count, reached[record.partition] = count + 1, record.offset + 1
        await producer.send(
            Outgoing(DEAD_LETTERS, None, b"", ((_SENT_BELOW, b"%d" % offset),), partition)
            for partition, offset in reached.items()
        )
    return count


async def _records(kafka: Kafka) -> AsyncIterator[ConsumerRecord]:
    async with reading(kafka, [kafka.topic(DEAD_LETTERS)]) as reader:
        async for records in reader.until_end():
            for record in records:
                yield record


async def _distinct_letters(kafka: Kafka) -> AsyncIterator[ConsumerRecord]:
    """A record is refused again after a kill or a rewind. The first of its letters counts."""
    seen = set()
    async for record in _records(kafka):
        letter = stored_letter(record)
        identity = letter.origin or letter.id, hashlib.sha256(letter.value or b"").digest()
        if not _sent_below(record) and identity not in seen:
            seen.add(identity)
            yield record


def _sent_below(record: ConsumerRecord) -> int:
    return int(dict(record.headers).get(_SENT_BELOW, 0))


def _as_message(letter: ConsumerRecord) -> Outgoing:
    try:
        key = parse_input(letter.value or b"").conversation_id.encode()
    except InvalidMessage:
        key = letter.key
    return Outgoing(MESSAGES, key, letter.value or b"", headers.of_record(headers.as_record(letter)))
