"""Reading whole topics, as `tail` and `dead-letters` do."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence

from aiokafka import AIOKafkaConsumer, ConsumerRecord

from agent.stream.kafka import FAILURES, Kafka
from agent.stream.topics import ensure_topics


@contextlib.asynccontextmanager
async def reading(
    kafka: Kafka, streams: Sequence[str], from_start: bool, group: str | None = None
) -> AsyncIterator[AIOKafkaConsumer]:
    """A consumer of every partition. Whatever is written after this is entered will reach it."""
    await ensure_topics(kafka, streams)
    consumer = AIOKafkaConsumer(
        *map(kafka.topic, streams),
        **kafka.client_options(),
        group_id=group,
        enable_auto_commit=False,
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
        await stop_consumer(consumer)


async def stop_consumer(consumer: AIOKafkaConsumer) -> None:
    """While the broker is away, `stop` alone may hang, or raise and leave the sockets open."""
    stopping = asyncio.create_task(consumer.stop())
    stopping.add_done_callback(lambda done: done.cancelled() or done.exception())
    await asyncio.wait([stopping], timeout=2)
    stopping.cancel()
    await consumer._client.close()


async def polls(consumer: AIOKafkaConsumer, follow: bool) -> AsyncIterator[list[ConsumerRecord]]:
    """The records as they are fetched: for ever, or up to what is the end of each partition now."""
    while follow:
        yield [record for records in (await consumer.getmany(timeout_ms=1000)).values() for record in records]
    ends = await consumer.end_offsets(list(consumer.assignment()))
    while unread := [part for part, end in ends.items() if await consumer.position(part) < end]:
        fetched = await consumer.getmany(*unread, timeout_ms=500)
        yield [
            record for part, records in fetched.items() for record in records if record.offset < ends[part]
        ]


async def until_end(consumer: AIOKafkaConsumer) -> AsyncIterator[ConsumerRecord]:
    async for records in polls(consumer, follow=False):
        for record in records:
            yield record
