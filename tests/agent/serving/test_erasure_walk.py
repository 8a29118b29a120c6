"""Set TEST_SEED for another walk."""

import os
from pathlib import Path

import pytest

from tests.support import payloads
from tests.support.endpoints import Endpoint
from tests.support.erasure_walk import Walk
from tests.support.processes import RedisServer, Worker
from tests.support.serving import Serve

SEED = int(os.environ.get("TEST_SEED", 1))
RULES = Path(__file__).parents[1] / "web" / "every_message.toml"


@pytest.fixture
def webhook():
    with Endpoint() as endpoint:
        yield endpoint


def test_alone_nothing_erased_comes_back_and_nothing_else_is_lost(tmp_path, tiny_bundle, webhook):
    with Serve(
        tmp_path, model=tiny_bundle, rules=RULES, webhook_url=webhook.url, **payloads.SETTINGS
    ) as serve:
        Walk(SEED, serve, webhook).run(40, ["kill_serve"] * 2)


def test_with_workers_nothing_erased_comes_back_and_nothing_else_is_lost(
    tmp_path, tiny_bundle, webhook, kafka
):
    with RedisServer(tmp_path, "--appendonly", "yes") as redis:
        stream = {"kafka": kafka.servers, "kafka_partitions": 2, "redis": redis.url, "prefix": kafka.prefix}
        with (
            Worker(tmp_path / "worker.log", model=tiny_bundle, rules=RULES, **stream) as worker,
            Serve(tmp_path, webhook_url=webhook.url, **stream, **payloads.SETTINGS) as serve,
        ):
            faults = ["kill_serve", "kill_worker", "forget_without_redis", "go_on_without_redis"]
            Walk(SEED, serve, webhook, worker, redis, kafka.prefix).run(30, faults)
        assert "rewrit" not in redis.log
