import asyncio
import contextlib
import itertools
import json
import time
from email.utils import formatdate

import pytest

from agent.alerts import delivery
from agent.alerts.delivery import Sender, retry_after
from agent.alerts.slack import slack_destination
from agent.alerts.webhook import new_secret, webhook_destination
from agent.history import deliveries
from agent.history.database import History
from tests.support.endpoints import Endpoint
from tests.support.histories import Script
from tests.support.processes import PATIENCE


@pytest.fixture
async def history(tmp_path):
    history = History(tmp_path / "board.sqlite3")
    await history.read(deliveries.waiting)  # alerts from before a history was made are not delivered
    yield history
    await history.close()


def in_turn(*answers):
    remaining = itertools.chain(answers, itertools.repeat(200))
    return Endpoint(lambda _: next(remaining))


def webhook(endpoint):
    return webhook_destination(endpoint.url, new_secret())


def alerts(endpoint):
    events = [json.loads(received.body) for received in endpoint.received]
    return [(event["subject"], event["data"]["turn"]) for event in events]


async def raise_alerts(history, sinks, *conversations):
    script = Script()
    for conversation in conversations:
        script.say(conversation, "Awful", "anger", alert="warning")
    await history.write(script.record, [sink.name for sink in sinks])


async def deliver(history, *sinks, until=lambda waiting: not waiting):
    tasks = [asyncio.create_task(Sender(sink, history, first_wait=0.01).run()) for sink in sinks]
    async with asyncio.timeout(PATIENCE):
        while not until(await history.read(deliveries.waiting)):
            assert not any(task.done() for task in tasks)
            await asyncio.sleep(0.02)
    for task in tasks:
        task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await task


async def test_failures_and_redirects_are_retried_with_the_same_id_and_bytes(history):
    with Endpoint() as elsewhere, in_turn(500, (307, {"Location": elsewhere.url}, b""), 404) as endpoint:
        await raise_alerts(history, [sink := webhook(endpoint)], "c1")
        await deliver(history, sink)
    assert len(endpoint.received) == 4
    assert len({(it.headers["webhook-id"], it.body) for it in endpoint.received}) == 1
    assert not elsewhere.received


async def test_the_wait_doubles(history):
    with in_turn(*[503] * 6) as endpoint:
        await raise_alerts(history, [sink := webhook(endpoint)], "c1")
        await deliver(history, sink)
    gaps = [later.at - earlier.at for earlier, later in itertools.pairwise(endpoint.received)]
    assert [gap >= 0.01 * 2**failure for failure, gap in enumerate(gaps)] == [True] * 6


async def test_retry_after_pauses_the_whole_sink_even_across_a_restart(history):
    with in_turn((429, {"Retry-After": "2"}, b"")) as endpoint:
        await raise_alerts(history, [sink := webhook(endpoint)], "c1", "c2")
        first_run = asyncio.create_task(Sender(sink, history, first_wait=0.01).run())
        while not await history.read(
            lambda db: db.execute("SELECT 1 FROM deliveries WHERE attempts").fetchone()
        ):
            await asyncio.sleep(0.02)
        first_run.cancel()
        await deliver(history, sink)
    assert endpoint.received[1].at - endpoint.received[0].at >= 2


async def test_an_endpoint_that_hangs_holds_up_no_other_and_keeps_its_queue(history):
    with Endpoint(lambda _: None) as hanging, Endpoint() as healthy:
        await raise_alerts(history, sinks := [webhook(hanging), webhook(healthy)], "c1", "c1", "c2")
        await deliver(history, *sinks, until=lambda waiting: waiting == {sinks[0].name: 3})
    assert alerts(healthy) == [("c1", 1), ("c1", 2), ("c2", 1)]


async def test_an_answer_that_never_comes_is_a_failure_to_retry(history, monkeypatch):
    monkeypatch.setattr(delivery, "_SECONDS_TO_ANSWER", 1)
    with in_turn(None) as endpoint:
        await raise_alerts(history, [sink := webhook(endpoint)], "c1")
        await deliver(history, sink)
    assert len(endpoint.received) >= 2


async def test_an_alert_that_fails_holds_back_only_its_own_conversation(history):
    with Endpoint(lambda received: 500 if b'"bad"' in received.body else 200) as endpoint:
        await raise_alerts(history, [sink := webhook(endpoint)], "bad", "bad", "good")
        await deliver(history, sink, until=lambda waiting: waiting == {sink.name: 2})
    assert set(alerts(endpoint)) == {("bad", 1), ("good", 1)}


async def test_an_alert_whose_body_is_always_refused_is_given_up(history):
    with in_turn(*[400] * 8) as endpoint:
        await raise_alerts(history, [sink := webhook(endpoint)], "c1", "c1")
        await deliver(history, sink)
    assert alerts(endpoint) == [("c1", 1)] * 8 + [("c1", 2)]


async def test_410_ends_delivery(history):
    with in_turn(410) as endpoint:
        await raise_alerts(history, [sink := webhook(endpoint)], "c1", "c2")
        await deliver(history, sink)
    assert len(endpoint.received) == 1


async def test_slack_gets_one_post_a_second(history):
    with Endpoint() as endpoint:
        await raise_alerts(history, [sink := slack_destination(endpoint.url)], "c1", "c2")
        await deliver(history, sink)
    assert endpoint.received[1].at - endpoint.received[0].at >= 1


def test_retry_after_is_seconds_or_a_date_and_at_most_a_day():
    assert [retry_after(text) for text in ("7", "1.5", "", "soon", "-3", "9" * 400)] == [
        7,
        1.5,
        0,
        0,
        0,
        86400,
    ]
    assert retry_after(formatdate(time.time() + 3600, usegmt=True)) == pytest.approx(3600, abs=60)
