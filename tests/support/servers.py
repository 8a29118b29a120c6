"""Fixtures for a real Redis and Apache Kafka, shared by a session; each test has its own prefix.

TEST_KAFKA=HOST:PORT names a broker that is already running. Tests of signing in still start their own.
"""

import os
import uuid

import pytest

from agent.stream.kafka import Kafka
from tests.support.kafka_cluster import KafkaCluster
from tests.support.processes import RedisServer


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server.url


@pytest.fixture(scope="session")
def kafka_cluster(tmp_path_factory):
    with KafkaCluster(tmp_path_factory.mktemp("kafka")) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def kafka_address(request):
    return os.environ.get("TEST_KAFKA") or request.getfixturevalue("kafka_cluster").address


@pytest.fixture
def prefix():
    return f"test-{uuid.uuid4().hex[:12]}"


@pytest.fixture
def kafka(kafka_address, prefix):
    return Kafka(kafka_address, prefix, partitions=4)


@pytest.fixture
def stream_settings(kafka, redis_url):
    """For `run_moodwire(..., **stream_settings)` and `Worker(log, model=..., **stream_settings)`."""
    return {"kafka": kafka.servers, "kafka_partitions": 4, "redis": redis_url, "prefix": kafka.prefix}
