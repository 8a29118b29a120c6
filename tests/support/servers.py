"""Fixtures for a real Redis and a Kafka-protocol broker, shared by a session; each test has its own prefix.

Set TEST_KAFKA=HOST:PORT to run against a Kafka of your own instead of tests/support/broker.py.
"""

import os
import uuid

import pytest

from agent.stream.kafka import Kafka
from tests.support.processes import Broker, RedisServer


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server.url


@pytest.fixture(scope="session")
def kafka_address(tmp_path_factory):
    if address := os.environ.get("TEST_KAFKA"):
        yield address
        return
    with Broker(tmp_path_factory.mktemp("broker")) as broker:
        yield broker.address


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
