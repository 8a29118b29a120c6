"""Writing to Kafka: in order, and acknowledged by every replica that is in sync."""

import asyncio
import contextlib
import functools
import weakref
from collections.abc import Awaitable, Callable, Iterable, Sequence
from typing import Any, Self, TypeVar

from aiokafka import AIOKafkaProducer, errors
from aiokafka.partitioner import murmur2

from agent.engine.controls import Input, encode_input
from agent.engine.events import Event
from agent.monitoring.outage import Unavailable
from agent.state.records import DeadLetter
from agent.stream import headers
from agent.stream.cluster import Cluster
from agent.stream.dead_letters import dead_letter_record
from agent.stream.kafka import EVENT_STREAMS, FAILURES, MESSAGES, SECONDS_TO_ANSWER, STREAMS, Kafka, Outgoing
from agent.stream.topics import check_writable, ensure_topics

_MOST_REMEMBERED = 20_000

T = TypeVar("T")


class Refused(Unavailable):
    """Kafka works, but will not take a record until someone changes a right or a setting."""


@functools.lru_cache(4096)
def partition_of(key: bytes, count: int) -> int:
    """As Java's clients choose it. aiokafka would hash an id anew, in Python, for each event."""
    return (int(murmur2(key)) & 0x7FFFFFFF) % count


def message_record(message: Input, is_history: bool = False, written: int | None = None) -> Outgoing:
    marks = headers.of_copy(written, is_history)
    return Outgoing(MESSAGES, message.conversation_id.encode(), encode_input(message), marks)


class Producer:
    """`async with Producer(kafka)` creates missing topics. Failures are `Unavailable`; try again then."""

    def __init__(
        self, kafka: Kafka, streams: Sequence[str] = STREAMS, timeout: float = SECONDS_TO_ANSWER
    ) -> None:
        self.kafka, self._streams = kafka, streams
        self._cluster = Cluster(kafka, map(kafka.topic, streams))
        self._bulk = _Client(self._cluster, timeout, enable_idempotence=True, max_batch_size=256 * 1024)
        # A refusal spoils an idempotent client's sequence numbers. Single records need none for order.
        self._single = _Client(self._cluster, timeout, acks="all")
        # Of the calls that ended in a refusal, so that their retries repeat nothing.
        self._delivered: set[Outgoing] = set()
        self._refused: set[Outgoing] = set()

    async def __aenter__(self) -> Self:
        await ensure_topics(self.kafka, self._streams)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def check(self) -> None:
        await check_writable(self._cluster)

    async def send_messages(self, messages: Iterable[Input], is_history: bool = False) -> None:
        await self.send(message_record(message, is_history) for message in messages)

    async def publish(self, events: Sequence[Event], dead_letters: Sequence[DeadLetter]) -> None:
        await self.send([*map(_event_record, events), *map(dead_letter_record, dead_letters)])

    async def send(self, records: Iterable[Outgoing]) -> None:
        """Return once the broker holds them all. Pass many at a time for speed."""
        records = list(records)
        unsent = [record for record in records if record not in self._delivered]
        if unsent and self._refused.isdisjoint(unsent):
            unsent = await self._bulk.use(functools.partial(self._send_together, records=unsent))
        for index, record in enumerate(unsent):
            try:
                await self._single.use(functools.partial(self._send_alone, record=record))
            except Refused:
                if len(self._delivered) + len(self._refused) > _MOST_REMEMBERED:
                    self._delivered, self._refused = set(), set()
                self._delivered |= set(records) - set(unsent[index:])
                self._refused.add(record)
                raise
        self._delivered.difference_update(records)
        self._refused.difference_update(records)

    async def close(self) -> None:
        """Drops what is not acknowledged: its sender has been told so, or is being cancelled."""
        await self._bulk.close()
        await self._single.close()
        self._cluster.close()

    async def _send_together(self, client: AIOKafkaProducer, records: Sequence[Outgoing]) -> list[Outgoing]:
        """Returns the records that Kafka refused, perhaps only for the size or the company of their batch."""
        acks = []
        with contextlib.suppress(errors.KafkaError):
            for record in records:
                acks.append(await self._enqueue(client, record))
        outcomes = await asyncio.gather(*acks, return_exceptions=True)
        refused = [
            it for it, outcome in zip(records, outcomes, strict=False) if isinstance(outcome, Exception)
        ]
        if unsent := [*refused, *records[len(acks) :]]:
            self._bulk.retire(client)
        return unsent

    async def _send_alone(self, client: AIOKafkaProducer, record: Outgoing) -> None:
        topic = self.kafka.topic(record.stream)
        try:
            await (await self._enqueue(client, record))
        except errors.TopicAuthorizationFailedError:
            raise Refused(f"Kafka refuses records for {topic}: the Write right on it is missing") from None
        except (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError):
            raise Refused(
                f"Kafka refuses a record for {topic} as too large: raise max.message.bytes"
            ) from None
        except errors.BrokerResponseError as error:
            if error.retriable:
                raise
            raise Refused(f"Kafka refuses a record for {topic}: {error.message}") from None

    async def _enqueue(self, client: AIOKafkaProducer, record: Outgoing) -> Any:
        stream, key, value, marks, partition = record
        return await client.send(self.kafka.topic(stream), value, key, partition, headers=list(marks))


class _Client:
    """One of aiokafka's producers, replaced after a failure. Alone it would wait for ever, and in silence."""

    def __init__(self, cluster: Cluster, timeout: float, **options: Any) -> None:
        self._cluster, self._timeout, self._options = cluster, timeout, options
        self._current: AIOKafkaProducer | None = None
        self._brokers: frozenset[str] = frozenset()  # that were up when it was made
        self._connecting = asyncio.Lock()
        self._dropped: weakref.WeakSet[AIOKafkaProducer] = weakref.WeakSet()
        self._retiring: set[asyncio.Task[None]] = set()

    async def use(self, work: Callable[[AIOKafkaProducer], Awaitable[T]]) -> T:
        try:
            async with asyncio.timeout(self._timeout):
                while not (attempt := await self._attempt(work)):
                    pass
                return attempt.result()
        except errors.ClusterAuthorizationFailedError:
            raise Refused(f"the Write right on {', '.join(self._cluster.topics)} is missing") from None
        except FAILURES as error:
            await check_writable(self._cluster)  # which has Kafka's reason, where there is one
            raise self._cluster.kafka.unavailable(error) from None

    def retire(self, client: AIOKafkaProducer) -> None:
        """Give it no more work, and let it finish what others have given it."""

        async def finish() -> None:
            try:
                await asyncio.wait([asyncio.create_task(client.flush())], timeout=self._timeout)
            finally:
                await _abandon(client)

        if client is self._current:
            self._current = None
            self._retiring.add(task := asyncio.create_task(finish()))
            task.add_done_callback(self._retiring.discard)

    async def close(self) -> None:
        for task in self._retiring:
            task.cancel()
        await asyncio.gather(*self._retiring, return_exceptions=True)
        await self._drop(self._current)

    async def _attempt(self, work: Callable[[AIOKafkaProducer], Awaitable[T]]) -> asyncio.Task[T] | None:
        """The finished work, or None if it waits in vain, as for a broker on which Kafka has given up."""
        client = brokers = None

        async def connect_and_work() -> T:
            nonlocal client, brokers
            client = await self._connected()
            brokers = self._brokers
            return await work(client)

        task = asyncio.create_task(connect_and_work())
        try:
            while not (await asyncio.wait([task], timeout=1))[0]:
                if client in self._dropped:  # by another call
                    return None
                with contextlib.suppress(Unavailable):
                    if (brokers or self._brokers) - (await self._cluster.look()).brokers and not task.done():
                        return None
            return task
        finally:
            if task.cancel() or isinstance(task.exception(), FAILURES):
                await self._drop(client)

    async def _connected(self) -> AIOKafkaProducer:
        async with self._connecting:
            if self._current is None:
                kafka = self._cluster.kafka
                self._brokers = (await self._cluster.look()).brokers
                client = AIOKafkaProducer(
                    **kafka.client_options(list(self._brokers)),
                    **self._options,
                    partitioner=lambda key, every, _: partition_of(key or b"", len(every)),
                    compression_type=None if kafka.compression == "none" else kafka.compression,
                    metadata_max_age_ms=30_000,  # how soon added partitions are used
                )
                try:
                    await client.start()
                except BaseException:
                    await _abandon(client)
                    raise
                self._current = client
            return self._current

    async def _drop(self, client: AIOKafkaProducer | None) -> None:
        if client and client is self._current:
            self._current = None
            self._dropped.add(client)
            await _abandon(client)


def _event_record(event: Event) -> Outgoing:
    marks = (headers.EVENT, headers.HISTORY) if event.is_history else (headers.EVENT,)
    return Outgoing(EVENT_STREAMS[event.type], event.conversation_id.encode(), event.json, marks)


async def _abandon(client: AIOKafkaProducer) -> None:
    """`stop` alone would first flush, which never ends while the broker is away."""
    if sender := client._sender.sender_task:
        while not sender.done():  # the first cancellation only makes it wait for requests in flight
            sender.cancel()
            await asyncio.wait([sender], timeout=0.1)
    with contextlib.suppress(*FAILURES):
        await client.stop()
