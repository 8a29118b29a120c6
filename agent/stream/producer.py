"""Writing to Kafka: in order, and acknowledged by every replica that is in sync."""

import asyncio
import contextlib
from collections.abc import Iterable, Sequence
from typing import Self

from aiokafka import AIOKafkaProducer

from agent.engine.events import Event
from agent.engine.messages import Message, encode_message
from agent.state.records import DeadLetter
from agent.stream.dead_letters import dead_letter_record
from agent.stream.kafka import EVENT_STREAMS, FAILURES, MESSAGES, Kafka, Outgoing
from agent.stream.topics import ensure_topics

_EVENT_HEADERS = (("content-type", b"application/cloudevents+json"),)  # CloudEvents' Kafka binding


class Producer:
    """`async with Producer(kafka)` creates missing topics. Failures are `Unavailable`; try again then."""

    def __init__(self, kafka: Kafka, timeout: float = 10) -> None:
        self.kafka = kafka
        self._timeout = timeout
        self._client: AIOKafkaProducer | None = None
        self._connecting = asyncio.Lock()

    async def __aenter__(self) -> Self:
        await ensure_topics(self.kafka)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def send_messages(self, messages: Iterable[Message]) -> None:
        """Return once the broker holds them all. Pass many at a time for speed."""
        await self.send(
            Outgoing(MESSAGES, message.conversation_id.encode(), encode_message(message))
            for message in messages
        )

    async def publish(self, events: Sequence[Event], dead_letters: Sequence[DeadLetter]) -> None:
        records = [
            Outgoing(EVENT_STREAMS[event.type], event.conversation_id.encode(), event.json, _EVENT_HEADERS)
            for event in events
        ]
        await self.send([*records, *map(dead_letter_record, dead_letters)])

    async def send(self, records: Iterable[Outgoing]) -> None:
        client = None
        acks: list[asyncio.Future[object]] = []
        try:
            # The idempotent producer would wait for a missing broker for ever, and in silence.
            async with asyncio.timeout(self._timeout):
                client = await self._connected()
                for stream, key, value, headers in records:
                    acks.append(
                        await client.send(self.kafka.topic(stream), value, key, headers=list(headers))
                    )
                for ack in acks:
                    await asyncio.shield(ack)
        except FAILURES as error:
            for ack in acks:
                ack.add_done_callback(lambda done: done.cancelled() or done.exception())
            if client is self._client:  # after a failure its sequence numbers cannot be trusted
                await self.close()
            raise self.kafka.unavailable(error) from None

    async def close(self) -> None:
        """Drops what is not acknowledged: its sender has been told so, or is being cancelled."""
        client, self._client = self._client, None
        if client:
            await _abandon(client)

    async def _connected(self) -> AIOKafkaProducer:
        async with self._connecting:
            if self._client is None:
                client = AIOKafkaProducer(
                    **self.kafka.client_options(), enable_idempotence=True, max_batch_size=256 * 1024
                )
                try:
                    await client.start()
                except BaseException:
                    await _abandon(client)
                    raise
                self._client = client
            return self._client


async def _abandon(client: AIOKafkaProducer) -> None:
    """`stop` alone would first flush, which never ends while the broker is away."""
    if sender := client._sender.sender_task:
        while not sender.done():  # the first cancellation only makes it wait for requests in flight
            sender.cancel()
            await asyncio.wait([sender], timeout=0.1)
    with contextlib.suppress(*FAILURES):
        await client.stop()
