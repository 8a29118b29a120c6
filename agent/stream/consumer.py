"""Reading topics without a consumer group, so that a reader takes nothing from any other."""

import contextlib
from collections.abc import AsyncIterator, Sequence

from aiokafka import AIOKafkaConsumer, ConsumerRecord

from agent.stream.kafka import FAILURES, Kafka
from agent.stream.topics import ensure_topics


@contextlib.asynccontextmanager
async def reading(kafka: Kafka, streams: Sequence[str], from_start: bool) -> AsyncIterator[AIOKafkaConsumer]:
    """A consumer of every partition. Whatever is written after this is entered will reach it."""
    await ensure_topics(kafka, streams)
    consumer = AIOKafkaConsumer(
        *map(kafka.topic, streams),
        **kafka.client_options(),
        auto_offset_reset="earliest" if from_start else "latest",
    )
    try:
        await consumer.start()
        for partition in consumer.assignment():
            await consumer.position(partition)
        yield consumer
    except FAILURES as error:
        if isinstance(error, BrokenPipeError):  # the caller's own output, as in `tail | head`
            raise
        raise kafka.unavailable(error) from None
    finally:
        await consumer.stop()


async def until_end(consumer: AIOKafkaConsumer) -> AsyncIterator[ConsumerRecord]:
    """The records from the consumer's position to what is the end of each partition now."""
    ends = await consumer.end_offsets(list(consumer.assignment()))
    while unread := [part for part, end in ends.items() if await consumer.position(part) < end]:
        for partition, records in (await consumer.getmany(*unread, timeout_ms=500)).items():
            for record in records:
                if record.offset < ends[partition]:
                    yield record
