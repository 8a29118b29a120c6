"""A company's own topic, whose records are mapped as `replay` maps a file's. It is only ever read."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from aiokafka import ConsumerRecord

from agent.engine.messages import InvalidMessage, Message
from agent.errors import UserError
from agent.inputs.drafts import Note, Skip
from agent.inputs.fields.records import RecordMapping
from agent.inputs.options import ReadOptions
from agent.stream.cluster import BEGINNING, Partition
from agent.stream.headers import position_of
from agent.stream.kafka import Kafka
from agent.stream.reader import reading


class ForeignTopic(NamedTuple):
    name: str
    options: ReadOptions
    since: datetime | None

    @property
    def since_milliseconds(self) -> int | None:
        return max(round(self.since.timestamp() * 1000), 0) if self.since else None

    def read_to_end(self, kafka: Kafka) -> Iterator[Message | Skip | Note]:
        """For `replay`: in no group, and in the order of the records' times."""
        notes: list[Note] = []
        mapper, first_failure, has_message = Mapper(self.options, notes.append), "", False
        for partition, record in _records(kafka, self):
            mapped = mapper.message(partition, record)
            if isinstance(mapped, InvalidMessage):
                cause = f"{partition}, offset {record.offset}: {mapped}"
                notes += [] if first_failure else [Note(f"Unreadable, for example: {cause}", "unreadable")]
                mapped, first_failure = Skip.UNREADABLE, first_failure or cause
            has_message |= isinstance(mapped, Message)
            yield from (*notes, mapped)
            notes.clear()
        if first_failure and not has_message:
            raise UserError(f"no record is a message; {first_failure}")


class Mapper:
    def __init__(self, options: ReadOptions, tell: Callable[[Note], object]) -> None:
        self._mapping = RecordMapping(options, tell)

    def message(self, partition: Partition, record: ConsumerRecord) -> Message | Skip | InvalidMessage:
        """What a record lacks comes from its place: the same on every reading, and in no other record."""
        place = f"{partition.topic_id[:8]}-{partition.number}-{record.offset}"
        timestamp = position_of(record, record.timestamp).timestamp
        written = datetime.fromtimestamp(timestamp / 1000, UTC) if timestamp else None
        key = (record.key or b"").decode(errors="surrogateescape")
        try:
            return self._mapping.message(record.value, place, written, key if key.isprintable() else None)
        except InvalidMessage as error:
            return error
        except Exception as error:  # or it would stop the worker again after each restart
            return InvalidMessage(f"the mapping failed on this record with {type(error).__name__}")


def _records(kafka: Kafka, topic: ForeignTopic) -> Iterator[tuple[Partition, ConsumerRecord]]:
    async def chunks() -> AsyncGenerator[list[tuple[Partition, ConsumerRecord]]]:
        async with reading(kafka, [topic.name]) as reader:
            await reader.seek(topic.since_milliseconds or BEGINNING)
            async for records in reader.until_end():
                partitions = {it.number: it for it in reader.positions}
                yield [(partitions[record.partition], record) for record in records]

    async def next_chunk() -> list[tuple[Partition, ConsumerRecord]] | None:
        return await anext(source, None)

    source = chunks()
    with asyncio.Runner() as runner:
        while (chunk := runner.run(next_chunk())) is not None:
            yield from chunk
