"""docs/schemas/ and the examples beside it, against what the product reads and writes."""

import json
import re

import pytest
from jsonschema import Draft202012Validator

from agent.engine.engine import Engine
from agent.engine.messages import InvalidMessage, parse_message
from agent.sample import SAMPLE
from tests.support.chatter import chatter
from tests.support.processes import ROOT
from tests.support.readings import Chat, minute
from tests.support.records import chatty_rules

DOCS = ROOT / "docs"
MESSAGE, EMOTION, CAUSE, ALERT = map(
    json.loads, re.findall(r"```json\n(.*?)```", (DOCS / "messages-and-events.md").read_text(), re.DOTALL)
)
COMMON = dict(list(EMOTION["data"].items())[: list(EMOTION["data"]).index("emotion")])
EVENTS = [
    EMOTION,
    EMOTION | {"type": "moodwire.cause.v1", "data": COMMON | CAUSE},
    EMOTION | {"type": "moodwire.alert.v1", "data": COMMON | ALERT},
]


def validator(name):
    schema = json.loads((DOCS / "schemas" / f"{name}.schema.json").read_text())
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(closed(schema) if name != "message" else schema)


def closed(schema):
    """The published schemas allow new fields. Here a field that they do not describe is a failure."""
    if not isinstance(schema, dict):
        return schema
    extra = {"additionalProperties": False} if "properties" in schema else {}
    return {name: closed(part) for name, part in schema.items()} | extra


def test_real_events_and_the_documented_examples_fit_their_schemas(tiny_analyser, tmp_path):
    messages = [*map(parse_message, SAMPLE.read_bytes().splitlines()), *chatter(10)]
    outcomes = Engine(tiny_analyser, chatty_rules(tmp_path, tiny_analyser)).process(messages, {}).outcomes
    events = [json.loads(event.json) for outcome in outcomes for event in outcome.events]
    chat = Chat()
    chat.say(leaving=0.9, struggling=0.9, topics={"outage": 0.9}, at=minute(0))
    chat.wait(minute(20)), chat.handle()
    events += [json.loads(event.json) for event in chat.events]
    validators = {f"moodwire.{name}.v1": validator(name) for name in ("emotion", "cause", "alert")}

    assert {event["type"] for event in events} == {event["type"] for event in EVENTS} == validators.keys()
    for event in [*events, *EVENTS]:
        validators[event["type"]].validate(event)


@pytest.mark.parametrize("field", MESSAGE)
@pytest.mark.parametrize(
    "value",
    [
        ...,
        None,
        7,
        1.5,
        True,
        [],
        {"a": "b"},
        {"a": []},
        "",
        "bot",
        "assistant",
        "x" * 256,
        "x" * 257,
        "x" * 100_001,
    ],
    ids=lambda v: repr(v)[:8],
)
def test_the_message_schema_and_the_parser_agree(field, value):
    message = {name: kept for name, kept in (MESSAGE | {field: value}).items() if kept is not ...}
    try:
        parse_message(json.dumps(message).encode())
    except InvalidMessage:
        # The schema leaves a timestamp's syntax to its description.
        assert not validator("message").is_valid(message) or (field == "timestamp" and isinstance(value, str))
    else:
        validator("message").validate(message)
