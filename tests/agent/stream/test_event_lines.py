import json

import click
import pytest

from agent.engine.events import ALERT, CAUSE, EMOTION
from agent.stream.event_lines import describe

WHO = {"conversation_id": "c1", "turn": 3, "speaker": "아나"}


def line(event_type, **data):
    return click.unstyle(describe(json.dumps({"type": event_type, "data": WHO | data}).encode()))


def test_each_kind_of_event_reads_as_a_line():
    assert line(EMOTION, emotion="anger", confidence=0.91, valence=-0.8) == "c1 #3 아나  anger 91%"
    assert line(CAUSE, cause="billing", confidence=0.5) == "c1 #3 아나  cause: billing 50%"


def test_a_quote_cannot_steer_the_terminal_or_forge_a_line():
    evidence = [{"quote": "\x1b]0;x\x07\nALERT"}, {"quote": ""}]
    shown = line(ALERT, severity="warning", rule="upset", summary="Angry.", evidence=evidence)
    assert shown.splitlines() == ["c1 #3 아나  ALERT warning upset: Angry.", r"    > \x1b]0;x\x07\nALERT"]


@pytest.mark.parametrize("record", [b"\xff", b"[]", b"{}"])
def test_a_foreign_record_does_not_end_the_tail(record):
    assert "not a moodwire event" in describe(record)
