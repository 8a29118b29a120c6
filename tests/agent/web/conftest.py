import contextlib
import uuid
from pathlib import Path

import pytest

from tests.support import payloads
from tests.support.endpoints import Endpoint
from tests.support.processes import Worker
from tests.support.serving import Serve


@pytest.fixture(scope="session")
def rules():
    return Path(__file__).with_name("every_message.toml")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, kafka_address, redis_url, tiny_bundle, rules):
    """The settings of a Kafka and a Redis on which a worker is running."""
    settings = {"kafka": kafka_address, "kafka_partitions": 2, "redis": redis_url, "prefix": uuid.uuid4().hex}
    log = tmp_path_factory.mktemp("worker") / "worker.log"
    with Worker(log, model=tiny_bundle, rules=rules, **settings) as worker:
        worker.wait_until_ready()
        yield settings


@pytest.fixture(scope="module", params=["alone", "with workers"])
def mode(request, tiny_bundle, rules):
    return (
        {"model": tiny_bundle, "rules": rules}
        if request.param == "alone"
        else request.getfixturevalue("cluster")
    )


@pytest.fixture(scope="module")
def serve(mode, tmp_path_factory):
    """Every platform is on, and alerts go to `serve.webhook`."""
    with contextlib.ExitStack() as stack:
        webhook = stack.enter_context(Endpoint())
        settings = {**mode, **payloads.SETTINGS, "webhook_url": webhook.url}
        settings |= {"slack_agents": "U01KIM, U02SAM", "slack_ticket_channels": "C02HELP"}
        serve = stack.enter_context(Serve(tmp_path_factory.mktemp("serve"), **settings))
        serve.webhook = webhook
        yield serve


@pytest.fixture
def chat():
    """A conversation id that no other test uses."""
    return f"chat-{uuid.uuid4().hex}"
