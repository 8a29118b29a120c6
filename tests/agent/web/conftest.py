import contextlib
import uuid
from pathlib import Path

import httpx
import pytest

from agent.history.database import History
from agent.inputs.platform import Account
from agent.serving.local_pipeline import LocalPipeline
from agent.web.app import create_app
from agent.web.service import Service
from tests.support import payloads
from tests.support.endpoints import Endpoint
from tests.support.processes import Worker
from tests.support.serving import TOKEN, Serve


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


@pytest.fixture
async def service(tmp_path):
    history = History(tmp_path / "board.sqlite3")
    pipeline = LocalPipeline(history, lambda _alert: [], engine=None)
    yield Service(history, pipeline, 5, TOKEN, {"chatwoot": Account(payloads.SECRET)})
    await pipeline.close()
    await history.close()


@pytest.fixture
async def http(service):
    transport, headers = httpx.ASGITransport(create_app(service)), {"Authorization": f"Bearer {TOKEN}"}
    async with httpx.AsyncClient(transport=transport, base_url="http://moodwire", headers=headers) as client:
        yield client
