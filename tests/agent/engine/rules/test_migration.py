"""released/ holds version 0.1's default rules, and the state that they wrote for three messages, a minute
apart: ana's outburst, which was an alert, a worried one from bo, which was not yet, and a calm one."""

from pathlib import Path

import msgspec
import pytest

from agent.engine.rules import load_rules
from agent.engine.rules.migration import check_state
from tests.support.readings import LABELS, Chat, minute

RELEASED = Path(__file__).with_name("released")
STATE = (RELEASED / "state.msgpack").read_bytes()


def resumed(rules=None):
    chat = Chat(rules and load_rules(RELEASED / rules, LABELS))
    chat.state.turn, chat.state.rules = 3, STATE
    return chat


def test_released_rules_keep_their_cooldowns_and_matches():
    chat = resumed("default.toml")
    assert not chat.fired("ana", anger=0.9, at=minute(3))
    assert chat.fired("bo", fear=0.8, at=minute(4)) == ["worried"]
    assert [chat.fired("ana", anger=0.9, at=minute(m)) for m in (119, 120)] == [[], ["escalating"]]


def test_a_released_alert_is_an_open_incident_under_the_new_default_rules():
    chat = resumed()
    assert not chat.say("ana", anger=0.9, risk=0.6, at=minute(3), fields={"speaker_id": "U1"})
    (alert,) = chat.say("ana", resolved=0.9, at=minute(4), fields={"speaker_id": "U1"})
    assert (alert.incident.ended, alert.incident.reasons) == ("recovered", ("outburst",))


def test_handled_re_arms_a_released_alert():
    chat = resumed()
    chat.handle()
    assert chat.steps("ana", anger=0.9, risk=0.6) == [("at-risk", "opened")]


@pytest.mark.parametrize("stored", [msgspec.msgpack.encode([3, {}]), STATE[:-5], b"\x90"])
def test_a_later_or_damaged_state_is_refused(stored):
    check_state(STATE)
    with pytest.raises(msgspec.DecodeError):
        check_state(stored)
