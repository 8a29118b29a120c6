"""Asking the brokers about some topics: what partitions they have, who leads them, and at which offsets.

These questions have connections of their own, so no fetch that is waiting and no frozen broker holds them up.
"""

import asyncio
import contextlib
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from aiokafka import TopicPartition, errors
from aiokafka.admin.config_resource import ConfigResourceType
from aiokafka.conn import AIOKafkaConnection, create_conn, get_ip_port_afi
from aiokafka.protocol.admin import DescribeConfigsRequest
from aiokafka.protocol.offset import OffsetRequest

from agent.stream.kafka import FAILURES, Kafka
from agent.stream.topic_ids import MetadataWithIds

END, BEGINNING = -1, -2  # in place of a time, as Kafka's protocol has them
_READ_COMMITTED = 1
_SECONDS_UNTIL_NEXT_BROKER = 1


class Partition(NamedTuple):
    """A topic that is deleted and made again has other partitions, so no offset carries over."""

    topic: str
    number: int
    topic_id: str

    @property
    def name(self) -> TopicPartition:
        return TopicPartition(self.topic, self.number)

    def __str__(self) -> str:
        return f"partition {self.number} of {self.topic}"


class Placement(NamedTuple):
    leader: str | None  # its address
    replicas: int
    in_sync: int


@dataclass(frozen=True)
class View:
    asked_at: float
    brokers: frozenset[str]  # those that are up
    controller: str | None
    partitions: dict[Partition, Placement]
    missing: list[str]


class Cluster:
    """Failures are `Unavailable`."""

    def __init__(self, kafka: Kafka, topics: Iterable[str]) -> None:
        self.kafka, self.topics = kafka, list(topics)
        self.view: View | None = None  # the latest
        self._addresses = kafka.addresses  # the one that answered last comes first
        self._connections: dict[str, AIOKafkaConnection] = {}
        self._connecting: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._requests: set[asyncio.Task[Any]] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for request in self._requests:
            request.cancel()
        for connection in self._connections.values():
            connection.close()

    async def look(self, max_age: float = 0, may_be_missing: bool = False) -> View:
        if not self.view or self.view.missing or time.monotonic() - self.view.asked_at >= max_age:
            self.view = await self._look()
            self._addresses = list(
                dict.fromkeys([self._addresses[0], *self.view.brokers, *self.kafka.addresses])
            )
        if self.view.missing and not may_be_missing:
            raise self.kafka.unavailable(f"there is no topic {self.view.missing[0]}")
        return self.view

    async def offsets(self, partitions: Collection[Partition], when: int) -> dict[Partition, int]:
        """At the BEGINNING, at the END of what is committed, or at a time in milliseconds."""
        placements = (await self.look(max_age=1)).partitions
        by_leader: dict[str, dict[TopicPartition, Partition]] = defaultdict(dict)
        for partition in partitions:
            if partition not in placements or not (leader := placements[partition].leader):
                raise self.kafka.unavailable(f"{partition} has no leader", "LEADER_NOT_AVAILABLE")
            by_leader[leader][partition.name] = partition
        # The ends come first: a record that arrives meanwhile is then either found by its time or after them.
        offsets = await self.offsets(partitions, END) if when >= 0 else {}
        for leader, led in by_leader.items():
            asked = [(it, [(number, when) for topic, number in led if topic == it]) for it in self.topics]
            reply = await self.ask(OffsetRequest(-1, _READ_COMMITTED, [it for it in asked if it[1]]), leader)
            for topic, answers in reply.topics:
                for number, code, _, offset in answers:
                    if code:
                        raise self.kafka.unavailable(f"{led[topic, number]}: {errors.for_code(code).message}")
                    if offset >= 0:
                        offsets[led[topic, number]] = offset
        return offsets

    async def settings(self) -> dict[str, dict[str, str]]:
        """By topic. They are empty without the DescribeConfigs right."""
        asked = [(ConfigResourceType.TOPIC, topic, None) for topic in self.topics]
        reply = await self.ask(DescribeConfigsRequest(asked))
        return {topic: {name: value for name, value, *_ in entries} for *_, topic, entries in reply.resources}

    async def ask(self, request: Any, address: str | None = None) -> Any:
        """The reply of this broker, or else of whichever answers first: a slow one gets company."""
        untried, waiting = [address] if address else list(self._addresses), set[asyncio.Task[Any]]()
        failures: list[BaseException] = []
        while untried or waiting:
            if untried:
                waiting.add(self._begin(request, untried.pop(0)))
            patience = _SECONDS_UNTIL_NEXT_BROKER if untried else None
            done, waiting = await asyncio.wait(waiting, timeout=patience, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                try:
                    answering, reply = task.result()
                except FAILURES as error:
                    failures.append(error)
                else:
                    if not address:
                        self._addresses.sort(key=lambda it: it != answering)
                    return reply
        raise self.kafka.unavailable(failures[0])

    def _begin(self, request: Any, address: str) -> asyncio.Task[Any]:
        task = asyncio.create_task(self._send(request, address))
        self._requests.add(task)
        task.add_done_callback(self._requests.discard)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        return task

    async def _send(self, request: Any, address: str) -> tuple[str, Any]:
        if known := self._connections.get(address):
            # A broker closes a connection that has been idle, or whose token has expired.
            with contextlib.suppress(errors.KafkaConnectionError):
                return address, await _exchange(known, request)
        async with self._connecting[address]:
            if self._connections.get(address) is known:
                host, port, _ = get_ip_port_afi(address)
                self._connections[address] = await create_conn(host, port, **self.kafka.connection_options())
        return address, await _exchange(self._connections[address], request)

    async def _look(self) -> View:
        asked_at = time.monotonic()
        reply = (await self.ask(MetadataWithIds(self.topics))).to_object()
        brokers = {it["node_id"]: _address(it["host"], it["port"]) for it in reply["brokers"]}
        partitions, missing = {}, []
        for topic in reply["topics"]:
            name, error = topic["topic"], errors.for_code(topic["error_code"])
            if error is errors.UnknownTopicOrPartitionError:
                missing.append(name)
            elif error is errors.TopicAuthorizationFailedError:
                raise self.kafka.unavailable(f"the Describe right on the topic {name} is missing")
            elif error is errors.IllegalSaslStateError:  # aiokafka takes the refusal for a welcome
                raise self.kafka.unavailable("it refuses the token")
            elif error is not errors.NoError:
                raise self.kafka.unavailable(f"the topic {name}: {error.message}")
            for it in topic["partitions"]:
                placement = Placement(brokers.get(it["leader"]), len(it["replicas"]), len(it["isr"]))
                partitions[Partition(name, it["partition"], topic.get("topic_id", ""))] = placement
        controller = brokers.get(reply["controller_id"])
        return View(asked_at, frozenset(brokers.values()), controller, partitions, sorted(missing))


async def _exchange(connection: AIOKafkaConnection, request: Any) -> Any:
    try:
        return await connection.send(request)
    except FAILURES:
        connection.close()
        raise


def _address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
