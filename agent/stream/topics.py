"""Creating our topics, and judging whether they are safe and can be written."""

import asyncio
import contextlib
import time
from collections.abc import Iterator, Sequence

from aiokafka import errors
from aiokafka.protocol.admin import CreateTopicsRequest

from agent.errors import UserError
from agent.monitoring.outage import Unavailable
from agent.stream.cluster import END, Cluster, View
from agent.stream.kafka import SECONDS_TO_ANSWER, STREAMS, Kafka

_REPLICAS, _IN_SYNC = 3, 2
# Retention deletes whole segments only, so with Kafka's weekly ones a record may stay twice as long as set.
_SETTINGS = {"cleanup.policy": "delete", "segment.ms": str(24 * 3600 * 1000)}


async def ensure_topics(kafka: Kafka, streams: Sequence[str] = STREAMS) -> list[str]:
    """Create the topics that are missing, and return warnings about those that can lose records."""
    async with Cluster(kafka, map(kafka.topic, streams)) as cluster:
        view = await cluster.look(may_be_missing=True)
        for topic in view.missing:
            await _create(cluster, topic, view.controller)
        if view.missing:
            await wait_for_topics(cluster, 3 * SECONDS_TO_ANSWER)
        return list(_weaknesses(await cluster.look(max_age=1), await cluster.settings()))


async def wait_for_topics(cluster: Cluster, seconds: float) -> None:
    """Until each partition has a leader that knows it."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(Unavailable):
            await cluster.offsets((await cluster.look()).partitions, END)
            return
        await asyncio.sleep(0.1)
    await cluster.look()


async def check_writable(cluster: Cluster) -> None:
    """Raise `Unavailable` if Kafka would refuse a write to any partition."""
    partitions = (await cluster.look()).partitions
    weakened = {
        partition: it for partition, it in partitions.items() if it.in_sync < it.replicas or not it.leader
    }
    settings = await cluster.settings() if weakened else {}
    for partition, (leader, replicas, in_sync) in weakened.items():
        if not leader:
            raise cluster.kafka.unavailable(f"{partition} has no leader", "LEADER_NOT_AVAILABLE")
        usual = _IN_SYNC if replicas >= _REPLICAS else 1
        if in_sync < min(int(settings[partition.topic].get("min.insync.replicas", usual)), replicas):
            raise cluster.kafka.unavailable(
                f"{partition} has {in_sync} of {replicas} replicas in sync", "NOT_ENOUGH_REPLICAS"
            )


async def _create(cluster: Cluster, topic: str, controller: str | None) -> None:
    """Kafka itself says how many replicas it can place: it also counts brokers that are down just now."""
    replicas, may_set = _REPLICAS, True
    while True:
        settings = _SETTINGS | ({"min.insync.replicas": str(_IN_SYNC)} if replicas == _REPLICAS else {})
        wanted: object = (
            topic,
            cluster.kafka.partitions,
            replicas,
            [],
            list(settings.items()) if may_set else [],
        )
        request = CreateTopicsRequest([wanted], SECONDS_TO_ANSWER * 1000, validate_only=False)
        ((_, code, *details),) = (await cluster.ask(request, controller)).topic_errors
        match error := errors.for_code(code):
            case errors.NoError | errors.TopicAlreadyExistsError:
                return
            case errors.InvalidReplicationFactorError if replicas > 1:
                replicas -= 1
            case errors.PolicyViolationError | errors.InvalidConfigurationError if may_set:
                may_set = False  # a hosted Kafka may keep these settings to itself
            case errors.TopicAuthorizationFailedError:
                raise UserError(f"there is no topic {topic}, and the Create right on it is missing")
            case _:
                raise UserError(
                    f"cannot create the topic {topic}: {next(iter(details), None) or error.message}"
                )


def _weaknesses(view: View, settings: dict[str, dict[str, str]]) -> Iterator[str]:
    for topic, given in settings.items():
        replicas = min(it.replicas for partition, it in view.partitions.items() if partition.topic == topic)
        in_sync = int(given.get("min.insync.replicas", _IN_SYNC))
        fragile = f"one broker's failure can stop or lose writes to {topic}"
        if "compact" in given.get("cleanup.policy", ""):
            yield f"{topic} is compacted, which keeps one record a conversation; set cleanup.policy=delete"
        if replicas < _REPLICAS and max(replicas, len(view.brokers)) > 1:
            yield f"{fragile}; give it {_REPLICAS} replicas instead of {replicas}"
        elif replicas >= _REPLICAS and not 1 < in_sync < replicas:
            yield f"{fragile}; set min.insync.replicas={_IN_SYNC}"
