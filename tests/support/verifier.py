"""Checks what stands on Kafka against `moodwire replay`. It shares no code with the worker's own path."""

import asyncio
import json
import math
import subprocess
from collections import defaultdict
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient

from agent.engine.messages import encode_message
from tests.support.processes import MOODWIRE, environment

TOLERANCE = 0.01  # what batching may do to a score
TOPICS = {"emotions": "moodwire.emotion.v1", "causes": "moodwire.cause.v1", "alerts": "moodwire.alert.v1"}


class Verdict(NamedTuple):
    events: int
    repeats: int
    largest_difference: float


def produce(kafka, pairs, topic=None, partition=None, timestamp=None, **options):
    """Write (key, value) pairs, by default to the messages topic, as a stranger's producer would."""

    async def run():
        async with AIOKafkaProducer(**kafka.client_options(), enable_idempotence=True, **options) as producer:
            name = topic or kafka.topic("messages")
            await asyncio.gather(
                *[await producer.send(name, it, key, partition, timestamp) for key, it in pairs]
            )

    asyncio.run(run())


def keyed(messages):
    return [(message.conversation_id.encode(), encode_message(message)) for message in messages]


def read_topic(kafka, stream):
    async def run():
        options = {**kafka.client_options(), "auto_offset_reset": "earliest"}
        async with AIOKafkaConsumer(kafka.topic(stream), **options) as consumer:
            records = []
            for partition, end in (await consumer.end_offsets(list(consumer.assignment()))).items():
                while await consumer.position(partition) < end:
                    records += (await consumer.getmany(partition, timeout_ms=200)).get(partition, [])
            return records

    return asyncio.run(run())


def uncommitted(kafka, topic=None, group=None):
    """How many records, by default of the messages topic, the workers have not acknowledged."""
    topic, group = topic or kafka.topic("messages"), group or kafka.worker_group

    async def run():
        admin = AIOKafkaAdminClient(**kafka.client_options())
        async with AIOKafkaConsumer(topic, **kafka.client_options()) as consumer:
            ends = await consumer.end_offsets(list(consumer.assignment()))
            try:
                await admin.start()
                done = await admin.list_consumer_group_offsets(group, partitions=list(ends))
            finally:
                await admin.close()
        return sum(end - max(done[part].offset if part in done else 0, 0) for part, end in ends.items())

    return asyncio.run(run())


def rewind(kafka):
    """Reset the workers' offsets to the start. As with Kafka's own tool, no worker may be running."""

    async def run():
        options = {
            **kafka.client_options(),
            "group_id": f"{kafka.prefix}.worker",
            "enable_auto_commit": False,
        }
        async with AIOKafkaConsumer(kafka.topic("messages"), **options) as consumer:
            topic = kafka.topic("messages")
            await consumer.commit({TopicPartition(topic, n): 0 for n in consumer.partitions_for_topic(topic)})

    asyncio.run(run())


def emotions(kafka):
    """Each emotion event's message id and turn."""
    found = [json.loads(record.value)["data"] for record in read_topic(kafka, "emotions")]
    return [(data["message_id"], data["turn"]) for data in found]


def catch_up(worker, kafka, foreign_topic=None):
    if foreign_topic:
        group = kafka.group_for(foreign_topic)
        worker.wait_for(lambda: uncommitted(kafka, foreign_topic, group) == 0, "all to be relayed")
    worker.wait_for(lambda: uncommitted(kafka) == 0, "all to be acknowledged")


def replayed(messages, folder, **settings):
    """The events that `moodwire replay` gives, by id."""
    path = folder / "replayed.jsonl"
    path.write_bytes(b"".join(encode_message(message) + b"\n" for message in messages))
    command = [*MOODWIRE, "replay", str(path), "--json", "--no-cache"]
    done = subprocess.run(command, env=environment(**settings), capture_output=True)
    assert done.returncode == 0, done.stderr
    return {json.loads(line)["id"]: line for line in done.stdout.splitlines()}


def verify(kafka, expected):
    """Nothing lost, nothing applied twice, order kept within a conversation, repeats byte-identical."""
    first, repeats, largest = {}, 0, 0.0
    for stream, event_type in TOPICS.items():
        last_turn = defaultdict(int)
        for record in read_topic(kafka, stream):
            event = json.loads(record.value)
            if event["id"] in first:
                assert first[event["id"]] == record.value, f"a repeat differs: {event}"
                repeats += 1
                continue
            first[event["id"]] = record.value
            assert (event["type"], record.key) == (event_type, event["subject"].encode())
            assert event["data"]["turn"] >= last_turn[event["subject"]], f"out of order: {event}"
            last_turn[event["subject"]] = event["data"]["turn"]
            assert event["id"] in expected, f"replay has no such event: {event}"
            largest = max(largest, difference(event, json.loads(expected[event["id"]])))
            assert largest <= TOLERANCE, f"{event} should be {expected[event['id']]}"
    lost = expected.keys() - first.keys()
    assert not lost, f"{len(lost)} events are lost, such as {expected[min(lost)]}"
    return Verdict(len(first), repeats, largest)


def difference(got, expected):
    """The largest difference of two events' scores; infinite if they differ in who, where or which turn."""
    data, wanted = got["data"], expected["data"]
    exact = [
        "conversation_id",
        "message_id",
        "speaker",
        "role",
        "turn",
        "model",
        "truncated",
        "rule",
        "severity",
    ]
    if {**got, "data": None} != {**expected, "data": None} or any(
        data.get(k) != wanted.get(k) for k in exact
    ):
        return math.inf
    return max(
        (abs(data["scores"][label] - score) for label, score in wanted.get("scores", {}).items()), default=0
    )
