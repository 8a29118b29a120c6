"""`POST /v1/messages?wait=true`."""

import asyncio
import subprocess
import sys

import pytest

from agent.engine.engine import Engine
from agent.engine.rules import load_rules
from agent.history import inbox
from agent.history.database import History
from agent.serving.local_pipeline import LocalPipeline
from agent.web.service import Service
from tests.support.processes import PATIENCE, ROOT, environment
from tests.support.serving import TOKEN, Serve, message

WAIT = "/v1/messages?wait=true"


@pytest.fixture
async def service(tmp_path, tiny_analyser, rules):
    """Its engine runs only when the test steps it."""
    history = History(tmp_path / "board.sqlite3")
    pipeline = LocalPipeline(
        history, lambda _alert: [], Engine(tiny_analyser, load_rules(rules, tiny_analyser))
    )
    yield Service(history, pipeline, 300, TOKEN, {}, max_wait=PATIENCE)
    await pipeline.close()
    await history.close()


def kinds(response):
    return [(it["data"]["message_id"], it["type"].split(".")[1]) for it in response.json()["events"]]


async def test_it_goes_ahead_of_a_full_backlog_and_behind_its_own_conversation(service, http):
    others = [message(f"other-{number}", "m1") for number in range(299)]
    await http.post("/v1/messages", json=[*others, message("c", "m1")])
    assert (await http.post("/v1/messages", json=message("late", "m1"))).status_code == 429

    request = asyncio.create_task(http.post(WAIT, json=message("c", "m2")))
    while await service.history.read(inbox.backlog) == 300:
        await asyncio.sleep(0.01)
    await service.pipeline.step()
    assert {event["data"]["turn"] for event in (await request).json()["events"]} == {2}
    assert 290 < await service.history.read(inbox.backlog) < 299  # the others move too


async def test_when_time_runs_out_it_answers_202_and_the_same_request_later_has_the_events(service, http):
    service.max_wait = 0.05
    late = await http.post(WAIT, json=message("c", "m1"))
    assert (late.status_code, late.json()) == (202, {"accepted": 1, "skipped": 0})
    await service.pipeline.step()
    assert kinds(await http.post(WAIT, json=message("c", "m1"))) == [
        ("m1", it) for it in ("emotion", "cause", "alert")
    ]


async def test_blank_and_erased_messages_are_not_waited_for(service, http):
    await http.post("/v1/messages", json=message("c", "m1"))
    await http.delete("/v1/conversations/c")
    answer = await http.post(WAIT, json=[message("c", "m1"), message("c", "m2", " ")])
    assert (answer.status_code, answer.json()) == (
        200,
        {"accepted": 1, "skipped": 1, "events": [], "missing": ["m1"]},
    )


def test_the_example_bot_answers_until_it_must_hand_over(tmp_path, tiny_bundle):
    (rules := tmp_path / "rules.toml").write_text(
        '[[rules]]\nname = "asks"\nseverity = "warning"\nphrases = ["a human"]'
    )
    with Serve(tmp_path, model=tiny_bundle, rules=rules, max_wait=PATIENCE) as serve:
        talk = subprocess.run(
            [sys.executable, ROOT / "examples" / "hand_over.py", serve.url],
            input="Hello\nIt is broken\nGet me a human\nNever sent\n",
            env=environment(token=TOKEN),
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        [summary] = serve.http.get("/v1/conversations").json()["conversations"]
        roles = [line["role"] for line in serve.conversation(summary["conversation_id"])["messages"]]
    assert ["colleague" in line for line in talk.stdout.splitlines()] == [False, False, True]
    assert roles == ["user", "bot", "user", "bot", "user"]
