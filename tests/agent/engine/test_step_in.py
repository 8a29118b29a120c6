"""The shipped bundles with the default rules. step-in.jsonl is model-written, and was never trained on."""

import json
from collections import Counter
from pathlib import Path

import pytest

from agent.engine.engine import Engine
from agent.engine.messages import Message, parse_message
from agent.engine.rules import load_rules
from agent.sample import SAMPLE
from models.analyser import Analyser
from models.shipped import SHIPPED

CASES = [json.loads(line) for line in Path(__file__).with_name("step-in.jsonl").read_bytes().splitlines()]


@pytest.fixture(scope="module", params=SHIPPED)
def engine(request):
    analyser = Analyser.load(Path(request.param), "cpu")
    return Engine(analyser, load_rules(None, analyser))


def alerts_of(engine, messages):
    outcomes = engine.process(messages, {}).outcomes
    return [(each.input.conversation_id, alert) for each in outcomes for alert in each.alerts]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_team_is_told_when_to_step_in_and_only_then(engine, case):
    messages = [Message("c", str(turn), **fields) for turn, fields in enumerate(case["messages"])]
    alerts = [alert for _, alert in alerts_of(engine, messages) if alert.severity != "info"]

    counts = Counter(name for alert in alerts for name in (alert.speaker, "*"))
    assert counts >= Counter(case["alerts"]) if case["alerts"] else not alerts


def test_the_sample_shows_each_kind_of_incident_and_leaves_its_calm_chats_alone(engine):
    alerts = alerts_of(engine, [parse_message(line) for line in SAMPLE.read_bytes().splitlines()])

    fired = {(chat, rule) for chat, alert in alerts for rule in (alert.rule, *alert.also)}
    assert fired >= {
        ("support-clinic-reminders", "leaving"),
        ("bot-train-ticket", "looping"),
        ("community-photo-club", "pile-on"),
        ("support-invoice-wait", "waiting"),
        ("support-account-takeover", "urgent"),
        ("support-double-charge", "recovered"),
    }
    assert not {"support-change-address", "support-login"} & {chat for chat, _ in alerts}
