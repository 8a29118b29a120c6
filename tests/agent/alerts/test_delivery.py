import asyncio
import contextlib
import itertools
import json
import ssl
import time
from email.utils import formatdate

import pytest

from agent.alerts import destination
from agent.alerts.delivery import Sender
from agent.alerts.destination import retry_after
from agent.history import deliveries
from agent.history.database import History
from tests.support.destinations import destination_at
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
    return destination_at("webhook", endpoint.url)


def alerts(endpoint):
    events = [json.loads(received.body) for received in endpoint.received]
    return [(event["subject"], event["data"]["turn"]) for event in events]


async def raise_alerts(history, sinks, *conversations):
    script = Script()
    for conversation in conversations:
        script.say(conversation, "Awful", "anger", alert="warning")
    await history.write(script.record, [sink.name for sink in sinks])


async def deliver(history, *sinks, until=lambda waiting: not waiting, second=0.01):
    tasks = [asyncio.create_task(Sender(sink, history, second).run()) for sink in sinks]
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
        first_run = asyncio.create_task(Sender(sink, history, second=0.01).run())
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
    monkeypatch.setattr(destination, "_SECONDS_TO_ANSWER", 1)
    with in_turn(None) as endpoint:
        await raise_alerts(history, [sink := webhook(endpoint)], "c1")
        await deliver(history, sink)
    assert len(endpoint.received) >= 2


async def test_an_error_that_httpx_lets_through_is_a_failure_to_retry(history):
    errors = [ssl.SSLError("tlsv13 alert certificate required")]

    async def send(_client, _parcel):
        if errors:
            raise errors.pop()

    await raise_alerts(history, [sink := destination.Destination("webhook", "https://127.0.0.1", send)], "c1")
    await deliver(history, sink)
    assert not errors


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
        await raise_alerts(history, [sink := destination_at("slack", endpoint.url)], "c1", "c2")
        await deliver(history, sink, second=1)
    assert endpoint.received[1].at - endpoint.received[0].at >= 1


async def slack_posts(history, *alerts):
    """What Slack is sent for these (conversation, severity), and whether a webhook got each in order."""
    script = Script()
    for conversation, severity in alerts:
        script.say(conversation, "Awful", "anger", alert=severity)
    with Endpoint() as chat, Endpoint() as program:
        sinks = [destination_at("slack", chat.url), webhook(program)]
        await history.write(script.record, [sink.name for sink in sinks])
        await deliver(history, *sinks)
    assert [json.loads(it.body)["subject"] for it in program.received] == [name for name, _ in alerts]
    return [json.loads(received.body)["text"] for received in chat.received]


async def test_in_a_storm_a_chat_gets_the_gravest_first_and_a_count_of_the_rest(history):
    warnings = [(f"c{number % 7}", "warning") for number in range(60)]
    posts = await slack_posts(history, ("calm", "info"), *warnings, *[("c1", "critical")] * 3)
    assert ["Critical" in post for post in posts] == [True] * 3 + [False] * 8
    assert posts[-1].endswith("And 53 more alerts (52 warning, 1 info), which are on the dashboard.")


async def test_without_a_storm_a_chat_gets_every_alert_and_each_conversations_in_order(history):
    posts = await slack_posts(history, ("a", "warning"), ("a", "critical"), ("b", "info"), ("c", "critical"))
    assert [post.split()[2] for post in posts] == ["Critical:", "Warning:", "Critical:", "Info:"]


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
