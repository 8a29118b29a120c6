"""`worker --from-topic`: copying a company's topic into ours, at least once and in order."""

import heapq
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple, NoReturn

import msgspec
import structlog

from agent.engine.messages import InvalidMessage, Message
from agent.errors import UserError
from agent.inputs.drafts import Note, Skip
from agent.monitoring import metrics
from agent.monitoring.logs import warn_now_and_then
from agent.state.records import DeadLetter, Record
from agent.state.redis import RedisStore
from agent.state.redis_servers import Command
from agent.stream import headers
from agent.stream.backlog import Batch
from agent.stream.cluster import BEGINNING, END, Partition
from agent.stream.dead_letters import dead_letter_record
from agent.stream.foreign import ForeignTopic, Mapper
from agent.stream.health import Health
from agent.stream.intake import Intake
from agent.stream.kafka import STREAMS, Kafka, Outgoing
from agent.stream.producer import Producer, message_record
from agent.stream.reader import Reader, reading

_SAMPLE = 100  # records from the end of each partition
_ENOUGH_TO_JUDGE = 10
_LETTERS_IN_A_ROW = 20  # then one for each message, so that a wrong mapping cannot fill the dead letters

log = structlog.get_logger()


class FirstStart(msgspec.Struct, frozen=True):
    """Offsets by partition. A partition that came later is read whole, and holds no history."""

    topic_id: str
    starts: dict[int, int]
    ends: dict[int, int]  # what lies before these is history

    def is_history(self, partition: Partition, offset: int) -> bool:
        return partition.topic_id == self.topic_id and offset < self.ends.get(partition.number, 0)


class Plan(NamedTuple):
    topic: ForeignTopic
    first: FirstStart  # should this be the first start


async def inspect(kafka: Kafka, store: RedisStore, topic: ForeignTopic) -> Plan:
    """Refuses a new mapping that fits none of the latest records.

    One that was accepted before is not judged again, or a run of events without text would prevent a restart.
    """
    if topic.name in map(kafka.topic, STREAMS):
        raise UserError(f"{topic.name} is one of moodwire's own topics; --from-topic names yours")
    key = _key(store, topic)
    mapping = msgspec.json.encode(topic.options, enc_hook=str, order="deterministic")
    async with reading(kafka, [topic.name]) as reader:
        partitions, offsets = (await reader.cluster.look()).partitions, reader.cluster.offsets
        ends = await offsets(partitions, END)
        starts = (
            ends if topic.since_milliseconds is None else await offsets(partitions, topic.since_milliseconds)
        )
        if await store.servers.run([Command(key, ("HGET", key, "mapping"))]) != [mapping]:
            await _check_mapping(topic, reader, ends)
            await store.servers.run([Command(key, ("HSET", key, "mapping", mapping))])
    first = FirstStart(
        next(iter(partitions)).topic_id,
        {it.number: min(starts[it], ends[it]) for it in partitions},
        {it.number: ends[it] for it in partitions},
    )
    return Plan(topic, first)


async def _check_mapping(topic: ForeignTopic, reader: Reader, ends: Mapping[Partition, int]) -> None:
    beginnings = await reader.cluster.offsets(ends, BEGINNING)
    reader.positions = {it: max(end - _SAMPLE, beginnings[it]) for it, end in ends.items()}
    sample = [record async for records in reader.until_end() for record in records if record.value]
    notes: list[Note] = []
    mapper = Mapper(topic.options, notes.append)
    results = [mapper.message(next(iter(ends)), record) for record in sample]
    failures = [str(it) for it in results if isinstance(it, InvalidMessage)]
    if len(failures) + results.count(Skip.NO_TEXT) >= _ENOUGH_TO_JUDGE and Message not in map(type, results):
        causes = [*failures, *(note.text for note in notes if note.is_cause), Skip.NO_TEXT]
        raise UserError(f"none of the last {len(sample):,} records of {topic.name} is a message: {causes[0]}")


class Relay(Intake):
    """Redis remembers the first start, for all workers, and a copy of the offsets, since a group's expire."""

    def __init__(self, plan: Plan, store: RedisStore, producer: Producer, health: Health) -> None:
        topic, first = plan
        super().__init__(producer.kafka, topic.name, producer.kafka.group_for(topic.name), health)
        self._servers, self._key = store.servers, _key(store, topic)
        self._producer, self._proposed, self._first = producer, first, FirstStart("", {}, {})
        self._mapper = Mapper(topic.options, lambda note: log.info(note.text, topic=topic.name))
        self._letters_left = _LETTERS_IN_A_ROW
        self._textless = 0  # records since the last batch that held a message

    async def copy(self) -> NoReturn:
        while True:
            await self.settle(await self.backlog.take(), self._copy)

    async def saved_offsets(self, partitions: list[Partition]) -> Mapping[Partition, int]:
        committed = await super().saved_offsets(partitions)
        if len(committed) < len(partitions):
            claim = ("HSETNX", self._key, "first start", msgspec.json.encode(self._proposed))
            if await self._servers.run([Command(self._key, claim)], durable=True) == [1]:
                history = sum(self._proposed.ends.values()) - sum(self._proposed.starts.values())
                log.info("first start: earlier records page nobody", topic=self.topic, records=history)
        (fields,) = await self._servers.run([Command(self._key, ("HGETALL", self._key))])
        if first := fields.get(b"first start"):
            self._first = msgspec.json.decode(first, type=FirstStart)
        known = self._first.starts if partitions[0].topic_id == self._first.topic_id else {}
        starts = {it: known[it.number] for it in partitions if it.number in known}
        copies = {it: int(fields[_field(it)]) for it in partitions if _field(it) in fields}
        return {**starts, **copies, **committed}

    async def commit(self, offsets: Mapping[Partition, int]) -> None:
        await super().commit(offsets)
        await self._servers.run(
            [Command(self._key, ("HSET", self._key, _field(it), at)) for it, at in offsets.items()]
        )

    async def _copy(self, batch: Batch) -> None:
        """By time across partitions, in case a conversation lies in several."""
        shares = ([(queue.partition, record) for record in queue.taken] for queue in batch)
        outgoing: list[Outgoing] = []
        results: Counter[str] = Counter()
        letters_left = self._letters_left
        for partition, found in heapq.merge(*shares, key=lambda pair: pair[1].timestamp):
            position = headers.position_of(found, found.timestamp)
            record = Record(found.value, found.key, position, self._first.is_history(partition, found.offset))
            match mapped := self._mapper.message(partition, found):
                case Message():
                    outgoing.append(message_record(mapped)._replace(headers=headers.of_record(record)))
                    results["message"] += 1
                    letters_left = min(letters_left + 1, _LETTERS_IN_A_ROW)
                case InvalidMessage():
                    results["invalid"] += 1
                    if letters_left:
                        outgoing.append(dead_letter_record(DeadLetter(record, str(mapped)), self.topic))
                        results["letter"] += 1
                        letters_left -= 1
                    warn_now_and_then(
                        f"records of {self.topic} are not read as messages", example=str(mapped)
                    )
                case _:
                    results[mapped] += 1
        await self._producer.send(outgoing)
        self._letters_left = letters_left
        self._textless = 0 if "message" in results else self._textless + results[Skip.NO_TEXT]
        if self._textless >= _SAMPLE:  # as when their producer has renamed the field
            warn_now_and_then(f"no text is found in the latest records of {self.topic}; see --text-column")
        metrics.DEAD_LETTERS.inc(results.pop("letter", 0))
        for result, count in results.items():
            metrics.RELAYED.labels(result).inc(count)


def _key(store: RedisStore, topic: ForeignTopic) -> str:
    return store.key(topic.name, "from")


def _field(partition: Partition) -> bytes:
    return f"{partition.topic_id}:{partition.number}".encode()
