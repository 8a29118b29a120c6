"""What an operator does to Kafka, without the seconds that each start of its Java tools takes."""

import asyncio
import contextlib

from aiokafka import AIOKafkaClient, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions, NewTopic, RecordsToDelete
from aiokafka.admin.config_resource import ConfigResource
from aiokafka.errors import KafkaError
from aiokafka.protocol.admin import CreateAclsRequest, DeleteAclsRequest, DescribeAclsRequest
from aiokafka.protocol.fetch import FetchRequest
from aiokafka.protocol.group import LeaveGroupRequest

from tests.support.kafka_cluster import USERNAME
from tests.support.processes import wait_until

_RESOURCES = {"topic": 2, "group": 3}
_OPERATIONS = {"All": 2, "Read": 3, "Write": 4, "Create": 5, "Describe": 8, "DescribeConfigs": 10}
_LITERAL, _PREFIXED, _ALLOW = 3, 4, 3


def grant(kafka, operation, kind, name):
    """Give USERNAME a right to a topic or group. A name that ends in * is a prefix."""
    acl = _acl(operation, kind, name)
    _send(kafka, CreateAclsRequest(*acl))
    wait_until(lambda: _send(kafka, DescribeAclsRequest(*acl)).resources, "the right to be there")


def revoke(kafka, operation, kind, name):
    acl = _acl(operation, kind, name)
    _send(kafka, DeleteAclsRequest(*acl))
    wait_until(lambda: not _send(kafka, DescribeAclsRequest(*acl)).resources, "the right to be gone")


def expire_members(kafka):
    """Spares a test the wait for a dead worker's session to end."""
    for member, *_ in _members(kafka):
        _send(kafka, LeaveGroupRequest(kafka.worker_group, member))


def client_ids(kafka):
    return {client for _, client, *_ in _members(kafka)}


def groups(kafka):
    return [name for name, *_ in _ask(kafka, lambda admin: admin.list_consumer_groups())]


def codecs(kafka, name):
    """How the record batches of a lone broker's topic are compressed."""
    everything = [(it["partition"], 0, 1 << 20) for it in topics(kafka)[name]["partitions"]]
    ((_, partitions),) = _send(kafka, FetchRequest(0, 0, 1 << 20, 0, [(name, everything)])).topics
    return {("none", "gzip", "snappy", "lz4", "zstd")[batch[22] & 7] for *_, batch in partitions if batch}


def topics(kafka):
    """By name, each with its `partitions`."""
    return {topic["topic"]: topic for topic in _ask(kafka, lambda admin: admin.describe_topics())}


def wait_until_in_sync(kafka):
    def are_in_sync():
        with contextlib.suppress(KafkaError):
            partitions = [it for topic in topics(kafka).values() for it in topic["partitions"]]
            return all(len(it["isr"]) == len(it["replicas"]) for it in partitions)

    wait_until(are_in_sync, "all replicas to be in sync", interval=0.5)


def create_topic(kafka, name, partitions=1, replicas=1, settings=None):
    topic = NewTopic(name, partitions, replicas, topic_configs=settings)
    assert not _ask(kafka, lambda admin: admin.create_topics([topic])).topic_errors[0][1]
    wait_until(lambda: name in topics(kafka), "the topic to be there")


def delete_topic(kafka, name):
    _ask(kafka, lambda admin: admin.delete_topics([name]))
    wait_until(lambda: name not in topics(kafka), "the topic to be gone")


def grow_topic(kafka, name, partitions):
    _ask(kafka, lambda admin: admin.create_partitions({name: NewPartitions(partitions)}))
    wait_until(lambda: len(topics(kafka)[name]["partitions"]) == partitions, "the new partitions")


def delete_records(kafka, name, partition, before):
    """As retention does."""
    _ask(
        kafka, lambda admin: admin.delete_records({TopicPartition(name, partition): RecordsToDelete(before)})
    )


def settings_of(kafka, name):
    (reply,) = _ask(kafka, lambda admin: admin.describe_configs([ConfigResource("topic", name)]))
    return {key: value for key, value, *_ in reply.resources[0][4]}


def configure(kafka, name, settings):
    _ask(kafka, lambda admin: admin.alter_configs([ConfigResource("topic", name, settings)]))
    wait_until(lambda: settings.items() <= settings_of(kafka, name).items(), "the settings to hold")


def _members(kafka):
    (reply,) = _ask(kafka, lambda admin: admin.describe_consumer_groups([kafka.worker_group]))
    return reply.groups[0][5]


def _acl(operation, kind, name):
    pattern = _PREFIXED if name.endswith("*") else _LITERAL
    return (
        _RESOURCES[kind],
        name.rstrip("*"),
        pattern,
        f"User:{USERNAME}",
        "*",
        _OPERATIONS[operation],
        _ALLOW,
    )


def _ask(kafka, question):
    async def run():
        admin = AIOKafkaAdminClient(bootstrap_servers=kafka.servers)
        try:
            await admin.start()
            return await question(admin)
        finally:
            await admin.close()

    return asyncio.run(run())


def _send(kafka, request):
    async def run():
        client = AIOKafkaClient(bootstrap_servers=kafka.servers)
        async with contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(client.close)
            await client.bootstrap()
            return await client.send(client.get_random_node(), request)

    return asyncio.run(run())
