"""Reading dead letters back, and returning them to the messages topic."""

from collections.abc import AsyncIterator, Collection

from aiokafka import TopicPartition

from agent.engine.messages import InvalidMessage, parse_message
from agent.errors import UserError
from agent.stream.consumer import reading, until_end
from agent.stream.dead_letters import StoredLetter, stored_letter
from agent.stream.kafka import DEAD_LETTERS, MESSAGES, Kafka, Outgoing
from agent.stream.producer import Producer


async def stored_letters(kafka: Kafka) -> AsyncIterator[StoredLetter]:
    async with reading(kafka, [DEAD_LETTERS], from_start=True) as consumer:
        async for record in until_end(consumer):
            yield stored_letter(record)


async def resend_chosen(kafka: Kafka, ids: Collection[str]) -> int:
    letters = [letter async for letter in stored_letters(kafka) if letter.id in ids]
    if unknown := set(ids) - {letter.id for letter in letters}:
        raise UserError(f"there is no dead letter {', '.join(sorted(unknown))}; nothing was sent")
    async with Producer(kafka) as producer:
        await producer.send(map(_as_message, letters))
    return len(letters)


async def resend_new(kafka: Kafka) -> int:
    """A consumer group's offsets remember what was sent: an old message might not be known as a repeat."""
    count = 0
    offsets: dict[TopicPartition, int] = {}
    async with (
        Producer(kafka) as producer,
        reading(kafka, [DEAD_LETTERS], from_start=True, group=f"{kafka.prefix}.resend") as consumer,
    ):
        async for record in until_end(consumer):
            await producer.send([_as_message(stored_letter(record))])
            offsets[TopicPartition(record.topic, record.partition)] = record.offset + 1
            count += 1
        if offsets:
            await consumer.commit(offsets)
    return count


def _as_message(letter: StoredLetter) -> Outgoing:
    try:
        key: bytes | None = parse_message(letter.value or b"").conversation_id.encode()
    except InvalidMessage:
        key = letter.key
    return Outgoing(MESSAGES, key, letter.value or b"")
