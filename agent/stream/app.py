"""The Faust app: one agent, which reads the messages topic raw into the backlog."""

import asyncio
from typing import Any, cast

import faust
import structlog
from faust.app.base import BootStrategy
from faust.types import TP

from agent.state.progress import Position
from agent.state.records import Record
from agent.stream.backlog import Backlog
from agent.stream.health import Health
from agent.stream.kafka import MESSAGES, Kafka
from agent.stream.transport import SESSION_SECONDS, Consumer, Transport

_HANDOVER_SECONDS = 5

log = structlog.get_logger()


class _ConsumerOnly(BootStrategy):
    enable_kafka_producer = False  # events go through agent.stream.producer, as `serve`'s messages do


class WorkerApp(faust.App):
    BootStrategy = _ConsumerOnly

    def __init__(self, kafka: Kafka, backlog: Backlog, health: Health) -> None:
        super().__init__(
            kafka.worker_group,
            broker=[f"kafka://{address}" for address in kafka.addresses],
            broker_session_timeout=SESSION_SECONDS,
            stream_buffer_maxsize=1_000_000,  # never reached: the backlog's own bounds stop the fetching
            stream_recovery_delay=0,
            stream_wait_empty=False,
            topic_disable_leader=True,
            web_enabled=False,
            loop=asyncio.get_running_loop(),
        )
        self.kafka, self.backlog, self.health = kafka, backlog, health
        # Raw, because one record that a serializer refuses would stall its partition for good.
        messages = self.topic(kafka.topic(MESSAGES), key_serializer="raw", value_serializer="raw", acks=False)
        self.agent(messages, name="receive")(self._receive)
        self.on_partitions_revoked.connect(self._on_revoked)  # type: ignore[arg-type]
        self.on_partitions_assigned.connect(self._on_assigned)  # type: ignore[arg-type]

    @property
    def reader(self) -> Consumer:
        return cast(Consumer, self.consumer)

    async def hand_over(self, seconds: float) -> None:
        """Finish and commit the batches under way, so that the next owner repeats nothing."""
        self.reader.stop_flow()
        if offsets := await self.backlog.drain(seconds):
            await self.reader.commit_offsets(offsets)

    async def _receive(self, stream: Any) -> None:
        async for event in stream.noack().events():
            message = event.message
            if message.epoch == self.reader.epoch:
                position = Position(message.partition, message.offset, round((message.timestamp or 0) * 1000))
                self.backlog.add(message.partition, Record(message.value, message.key, position))

    async def _on_revoked(self, _app: object, _revoked: set[TP], **_: object) -> None:
        await self.hand_over(_HANDOVER_SECONDS)

    async def _on_assigned(self, _app: object, assigned: set[TP], **_: object) -> None:
        log.info("partitions assigned", partitions=sorted(tp.partition for tp in assigned))

    def _new_transport(self) -> Transport:
        return Transport(self.conf.broker_consumer, self)

    def _on_rebalance_when_stopped(self) -> None:
        """Faust would close the client from the wrong event loop; it is about to be closed anyway."""

    def _create_directories(self) -> None:
        """They are for tables, and we have none."""
