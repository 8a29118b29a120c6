import copy
import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from agent.engine.controls import Handled, Tick, encode_input, parse_input
from agent.engine.engine import Engine
from agent.engine.events import EMOTION
from agent.engine.messages import MAX_TAGS, Message
from agent.engine.rules import Rule, RuleSet
from models.analyser import Analyser
from models.labels import SIGNALS
from tests.support.bundles import write_tiny_bundle


def chat(length, conversation="c1"):
    return [
        Message(
            conversation, f"m{n}", f"s{n % 3}", f"my order {n} is late", "agent" if n % 3 == 1 else "user"
        )
        for n in range(length)
    ]


def events(result):
    return [json.loads(event.json) for outcome in result.outcomes for event in outcome.events]


def scores(result):
    return [score for event in events(result) for score in event["data"]["scores"].values()]


@pytest.fixture
def engine(tiny_analyser):
    return Engine(tiny_analyser)


def test_a_later_message_never_changes_an_earlier_event(engine):
    start = chat(20)
    one, other = ([*start, Message("c1", "last", "ana", text)] for text in ("what a joy", "so very bad"))

    alone, with_one, with_other = (engine.process(messages, {}) for messages in (start, one, other))

    assert events(with_one)[:-2] == events(with_other)[:-2]
    assert events(with_one)[-2:] != events(with_other)[-2:]
    assert scores(with_one)[: len(scores(alone))] == pytest.approx(scores(alone), abs=2e-4)


def test_every_message_has_an_emotion_and_only_a_users_has_a_cause(engine):
    found = events(engine.process(chat(3), {}))

    assert [(event["data"]["turn"], event["type"].split(".")[1]) for event in found] == [
        *[(1, "emotion"), (1, "cause")],
        (2, "emotion"),
        *[(3, "emotion"), (3, "cause")],
    ]
    assert "my order" not in json.dumps(found)


def test_evidence_ranks_the_last_five_messages_across_batches(engine):
    messages = chat(9)
    states = engine.process(messages[:7], {}).conversations

    evidence = engine.process(messages[7:], states).outcomes[-1].analysis.cause.evidence

    assert {item.message_id for item in evidence} == {"m4", "m5", "m6", "m7", "m8"}
    assert [item.weight for item in evidence] == sorted((item.weight for item in evidence), reverse=True)


def test_blank_and_repeated_messages_change_nothing(engine):
    first = engine.process(chat(2) + chat(2), {})

    again = engine.process([*chat(2), Message("c1", "blank", "ana", " \n")], first.conversations)

    assert len(first.outcomes) == 2
    assert again == ([], {})


def test_a_control_is_applied_once_and_in_order_with_the_messages(tiny_analyser):
    engine = Engine(tiny_analyser, RuleSet([Rule(name="any", roles=("user",))]))
    first, second, third = (Message("c1", name, "ana", "hello") for name in "abc")
    handled = parse_input(encode_input(Handled("c1", "a")))

    result = engine.process([first, handled, second, handled], {})
    again = engine.process([handled, third], result.conversations)

    assert [[alert.incident.step for alert in each.alerts] for each in result.applied] == [
        *(["opened"], ["ended"], ["opened"])
    ]
    assert [(each.input, each.alerts) for each in again.applied] == [(third, [])]


def test_a_tick_that_finds_nothing_makes_no_conversation(engine):
    assert engine.process([Tick("c1", "m1", datetime.now(UTC))], {}).conversations == {}


def test_a_message_that_speaks_of_controls_is_a_message():
    for fields in ({"text": "moodwire_control"}, {"text": "hi", "extra": {"moodwire_control": "handled"}}):
        record = {"conversation_id": "c1", "message_id": "m1", "speaker": "ana", **fields}
        assert isinstance(parse_input(json.dumps(record).encode()), Message)


def test_events_carry_the_latest_value_of_each_tag_up_to_a_limit(engine):
    tags = [{"team": "sales", "plan": "pro"}, {}, {"team": "billing", "plan": ""}]
    tags += [{f"{n}-{k}": "x" for k in range(MAX_TAGS)} for n in range(3)]
    messages = [Message("c1", str(n), "ana", "hi", "agent", tags=each) for n, each in enumerate(tags)]

    carried = [event["data"]["tags"] for event in events(engine.process(messages, {}))]

    assert carried[:3] == [tags[0], tags[0], {"team": "billing"}]
    assert carried[-1] == tags[-2] | tags[-1]


def test_the_models_follow_a_speakers_id_when_the_name_changes(engine):
    def said_by(*names):
        messages = [Message("c1", str(n), name, "so late", speaker_id="U1") for n, name in enumerate(names)]
        return scores(engine.process(messages, {}))

    assert said_by("Ana", "U1", "Ana") == said_by("Ana", "Ana", "Ana")


def test_signals_are_on_every_message_and_risk_on_users(tmp_path):
    engine = Engine(Analyser.load(write_tiny_bundle(tmp_path, signals=True), "cpu"))

    found = [event["data"] for event in events(engine.process(chat(2), {})) if event["type"] == EMOTION]

    assert [(tuple(data["signals"]), "risk" in data) for data in found] == [(SIGNALS, True), (SIGNALS, False)]


def test_the_given_states_are_left_as_they_were(engine):
    states = engine.process(chat(2), {}).conversations
    before = copy.deepcopy(states)

    engine.process(chat(5), states)

    assert states == before


def test_another_bundle_goes_on_from_the_recent_messages_with_the_same_event_ids(engine, tmp_path):
    other = Engine(Analyser.load(write_tiny_bundle(tmp_path, seed=1, state_width=20), "cpu"))
    messages = chat(7)

    switched = other.process(messages[6:], engine.process(messages[:6], {}).conversations)

    from_start = other.process(messages, {})
    assert scores(switched) == pytest.approx(scores(from_start)[-len(scores(switched)) :], abs=2e-3)
    assert [e["id"] for e in events(switched)] == [e["id"] for e in events(engine.process(messages, {}))[-2:]]


def test_the_engine_and_the_models_import_no_stream_store_or_web_library():
    program = "import sys, agent.engine.engine, models.analyser; print(*sys.modules)"

    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout

    assert not {"faust", "aiokafka", "redis", "fastapi", "training", "transformers"} & set(loaded.split())
