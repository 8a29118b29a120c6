"""The default rules, on made-up readings."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.engine.controls import Reopen
from agent.engine.rules import Rule
from models.labels import SIGNALS
from tests.support.readings import Chat, chat_with, minute

FURIOUS = {"anger": 0.9, "struggling": 0.9, "risk": 0.6}
SOLVED = {"joy": 0.8, "resolved": 0.9, "risk": 0.05}
LEAVING = {"leaving": 0.9, "struggling": 0.9, "risk": 0.85}
HOSTILE = {"hostile": 0.95, "risk": 0.7}


def channel():
    chat = Chat()
    chat.say("tia"), chat.say("bo")
    return chat


@pytest.mark.parametrize(
    ("signal", "rule"),
    [
        *[("wants_human", "wants-human"), ("leaving", "leaving"), ("legal", "legal")],
        *[("urgent", "urgent"), ("hostile", "hostile"), ("self_harm", "self-harm")],
    ],
)
def test_a_grave_signal_opens_an_incident_however_calmly_it_is_said(signal, rule):
    assert Chat().steps(**{signal: 0.95}, risk=0.3) == [(rule, "opened")]


def test_the_same_thing_again_is_silent_through_replies_and_nights():
    chat = Chat()
    assert chat.steps(**FURIOUS, at=minute(0)) == [("at-risk", "opened")]
    for hour in range(48):
        assert not chat.say("sam", role="agent", joy=0.9, resolved=0.9, at=minute(60 * hour + 1))
        assert not chat.say(**FURIOUS, at=minute(60 * hour + 60))


def test_a_new_person_a_new_reason_and_a_worse_message_all_get_through():
    chat = Chat()
    assert chat.steps(**FURIOUS) == chat.steps("bo", **FURIOUS) == [("at-risk", "opened")]
    assert chat.steps(**FURIOUS, wants_human=0.9) == [("wants-human", "worse")]
    assert chat.steps(**FURIOUS | {"risk": 0.9}) == [("high-risk", "worse")]
    assert chat.steps(**LEAVING) == [("leaving", "worse")]
    assert not chat.say(**LEAVING)


@pytest.mark.parametrize("insult", [0.7, 0.82])
def test_a_threat_after_an_insult_gets_through(insult):
    chat = channel()
    assert chat.steps("zed", hostile=0.95, risk=insult) == [("harassment", "opened")]
    assert not chat.say("zed", **HOSTILE)
    (alert,) = chat.say("zed", hostile=0.95, risk=0.97)
    assert (alert.rule, alert.severity, alert.incident.step) == ("harassment", "critical", "worse")


def test_a_message_that_fires_several_rules_is_one_alert_that_names_them():
    chat = Chat()
    (alert,) = chat.say(**LEAVING, legal=0.9, anger=0.9)
    assert (alert.rule, set(alert.also)) == ("legal", {"leaving", "at-risk", "high-risk"})
    assert alert.incident.reasons == ("legal", "leaving")
    assert not chat.say(**FURIOUS | {"risk": 0.9})


@pytest.mark.parametrize("ending", ["recovered", "handled"])
def test_recovery_and_handled_re_arm_any_number_of_times(ending):
    chat, ids = Chat(), set()
    for _ in range(5):
        (opened,) = chat.say(**FURIOUS)
        (ended,) = chat.say(**SOLVED) if ending == "recovered" else chat.handle()
        assert (opened.incident.step, ended.incident.ended, ended.severity) == ("opened", ending, "info")
        assert ended.incident.id == opened.incident.id
        ids.add(opened.incident.id)
    assert len(ids) == 5 and not chat.say(**SOLVED) and not chat.handle()


def test_undoing_handled_brings_back_only_the_incidents_that_it_names():
    chat = channel()
    (anas,), _ = chat.say("ana", **LEAVING), chat.say("jo", **LEAVING)
    chat.handle(), chat.obey(Reopen("c", "undo", (anas.incident.id,), is_whole=True))

    assert not chat.say("ana", **LEAVING)
    assert chat.steps("jo", **LEAVING) == [("leaving", "opened")]


def test_an_ok_does_not_reopen_what_was_handled_although_risk_lingers():
    chat = Chat()
    chat.say(**LEAVING), chat.handle()
    assert not chat.say(text="ok", risk=0.85)


def test_handled_may_name_one_persons_incident():
    chat = Chat()
    (anas,), _ = chat.say("ana", **FURIOUS), chat.say("bo", **FURIOUS)
    assert [alert.incident.person for alert in chat.handle(anas.incident.id)] == ["ana"]
    assert chat.say("ana", **FURIOUS) and not chat.say("bo", **FURIOUS)


def test_nobody_recovers_for_another_or_while_leaving():
    chat = Chat()
    chat.say(**LEAVING)
    assert not chat.say("bo", **SOLVED) and not chat.say(**SOLVED, leaving=0.9)


def test_only_a_person_ends_an_incident_of_self_harm_or_harassment():
    chat = channel()
    chat.say("jo", self_harm=0.9, risk=1.0), chat.say("zed", **HOSTILE)
    assert not chat.say("jo", **SOLVED) and not chat.say("zed", **SOLVED)
    assert [alert.incident.person for alert in chat.handle()] == ["jo", "zed"]


def test_a_customer_who_was_rude_can_recover():
    chat = Chat()
    chat.say(**HOSTILE)
    assert chat.steps(**SOLVED) == [("recovered", "ended")]


def test_an_incident_outlasts_a_recovery_from_one_of_its_reasons():
    chat = Chat()
    chat.say(**LEAVING), chat.say(self_harm=0.9, risk=1.0)
    (alert,) = chat.say(**SOLVED)
    assert (alert.incident.step, alert.incident.reasons) == ("eased", ("self-harm",))


def test_a_relapse_gets_through_while_another_reason_keeps_the_incident_open():
    chat = Chat()
    chat.say(**LEAVING), chat.say(self_harm=0.9, risk=1.0), chat.say(**SOLVED)
    assert chat.steps(**FURIOUS) == [("at-risk", "worse")]
    assert not chat.say(**FURIOUS)


def test_old_incidents_that_nobody_handled_do_not_crowd_out_new_ones():
    chat = Chat()
    for number in range(200):
        chat.say(f"person {number}", legal=0.9, at=minute(0))
    chat.say("sam", role="agent", at=minute(1))
    waiting = [f"customer {number}" for number in range(8)]
    for name in waiting:
        chat.say(name, struggling=0.9, at=minute(2))
    assert [alert.speaker for alert in chat.wait(minute(60))] == waiting


def test_an_info_rule_neither_opens_nor_ends_an_incident():
    chat = chat_with(Rule(name="praise", severity="info", min_valence=0.5), emotions=("anger",))
    chat.say(anger=0.9)
    assert [(alert.rule, alert.incident) for alert in chat.say(joy=0.9)] == [("praise", None)]
    assert not chat.say(joy=0.9) and not chat.say(anger=0.9)


def test_venting_at_a_thing_among_peers_is_no_alert_however_long_it_goes_unanswered():
    chat = channel()
    assert not any(chat.say(anger=0.99, struggling=0.9, risk=0.2, at=minute(60 * n)) for n in range(20))


def test_agents_and_bots_open_no_incident():
    assert not any(Chat().say(role=role, anger=1.0, leaving=0.9, legal=0.9) for role in ("agent", "bot"))


@pytest.mark.parametrize("jibe", ["Newbie, did you even try", "imagine submitting this"])
def test_several_people_against_one_is_the_incident_of_the_one(jibe):
    chat = channel()
    chat.say("newbie")
    alerts = [
        alert for name in ("al", "bea", "al", "cy", "di") for alert in chat.say(name, jibe, hostile=0.5)
    ]
    assert [(each.rule, each.speaker, each.incident.person) for each in alerts] == [
        ("pile-on", "cy", "newbie")
    ]
    assert [quote.speaker for quote in alerts[0].evidence] == ["cy", "al", "bea"]


def test_the_one_they_name_is_the_target_though_others_wrote_since():
    chat = Chat()
    chat.say("Kim Lee"), chat.say("bo")
    *_, (alert,) = (chat.say(name, "go away @kim", hostile=0.5) for name in ("al", "bea", "cy"))
    assert alert.summary == "Kim Lee is being picked on by several people."


@pytest.mark.parametrize(
    ("speakers", "jibe"), [(("민수", "bo"), "민수야 나가"), (("bo", "민수"), "al is right, it is trash")]
)
def test_a_name_with_an_ending_shows_the_target_and_agreement_with_an_attacker_does_not(speakers, jibe):
    chat = Chat()
    for name in speakers:
        chat.say(name)
    chat.say("al", hostile=0.5), chat.say("bea", hostile=0.5)
    assert [alert.incident.person for alert in chat.say("cy", jibe, hostile=0.5)] == ["민수"]


def test_the_target_of_a_pile_on_is_reported_again_when_it_gets_to_them():
    chat = channel()
    for name in ("al", "bea", "cy"):
        chat.say(name, hostile=0.5)
    assert chat.steps("bo", sadness=0.9, risk=0.95) == [("high-risk", "worse")]


def test_two_people_who_quarrel_are_no_pile_on():
    chat = channel()
    assert [rule for name in ["al", "bea"] * 5 for rule in chat.fired(name, **HOSTILE)] == ["harassment"] * 2


@pytest.mark.parametrize(
    ("replies", "bot", "user", "fires_at"),
    [
        (["Say again?"] * 4, {}, {}, [3]),
        (["Say again?"] * 4, {}, {"repeating": 0.9}, [2]),
        (["Say again?", "Pardon?", "I missed that.", "Sorry?"], {"repeating": 0.9}, {}, [3]),
        (["Pick one", "Pay or track?", "Pick one", "Pay or track?"], {}, {}, [4]),
        (["Done. More?", "Done. More?", "It ships today.", "Done. More?"], {}, {}, []),
    ],
)
def test_a_bot_that_loops_is_the_users_incident(replies, bot, user, fires_at):
    chat, fired = Chat(), []
    chat.say("uma")
    for number, reply in enumerate(replies, 1):
        assert not chat.say("bot", reply, "bot", **bot)
        fired += [(number, alert.rule, alert.speaker) for alert in chat.say("uma", **user)]
    assert fired == [(number, "looping", "uma") for number in fires_at]


def test_a_bots_closing_question_and_a_channels_build_bot_are_no_loop():
    support, peers = Chat(), channel()
    for n in range(5):
        support.say("bot", f"Answer {n}", "bot"), support.say("bot", "Anything else?", "bot")
        peers.say("ci", "Build failed", "bot")
        assert not support.say(struggling=0.6) and not peers.say(struggling=0.6)


def test_a_person_is_their_role_and_id_and_not_their_name():
    chat = chat_with(emotions=("anger",), roles=("user", "agent"))
    assert chat.say("Sam", anger=0.9, fields={"speaker_id": "U1"})
    assert chat.say("Sam", anger=0.9, fields={"speaker_id": "U2"})
    assert chat.say("Sam", role="agent", anger=0.9, fields={"speaker_id": "U1"})
    assert not chat.say("U1", anger=0.9, fields={"speaker_id": "U1"})
    assert [alert.incident.person for alert in chat.handle()] == ["Sam"] * 3


def test_a_name_that_could_not_be_looked_up_is_taken_from_an_earlier_message():
    chat = Chat()
    chat.say("Ana", fields={"speaker_id": "U1"})
    (alert,) = chat.say("U1", leaving=0.9, fields={"speaker_id": "U1"})
    assert (alert.speaker, alert.summary) == ("U1", "Ana may leave.")


MESSAGE = st.fixed_dictionaries(
    {
        "speaker": st.sampled_from("abcd"),
        "role": st.sampled_from(["user", "user", "user", "agent", "bot"]),
        "at": st.none() | st.integers(-100, 20_000).map(minute),
        "risk": st.sampled_from([0.0, 0.55, 0.9]),
    },
    optional={name: st.sampled_from([0.4, 0.9]) for name in SIGNALS},
)


@given(st.lists(MESSAGE | st.just("handle") | st.integers(0, 20_000).map(minute), max_size=25))
def test_whatever_happens_each_incident_opens_once_and_ends_once_and_no_event_id_repeats(happenings):
    chat = Chat()
    for each in happenings:
        chat.say(**each) if isinstance(each, dict) else chat.handle() if each == "handle" else chat.wait(each)
    chat.handle()

    open_now, ever = {}, set()
    for incident in filter(None, (json.loads(event.json)["data"].get("incident") for event in chat.events)):
        person = incident["role"], incident["person_id"]
        if incident["step"] == "opened":
            assert person not in open_now and incident["id"] not in ever
            open_now[person] = incident["id"]
            ever.add(incident["id"])
        assert open_now[person] == incident["id"]
        if incident["step"] == "ended":
            del open_now[person]
    assert not open_now
    assert len({event.id for event in chat.events}) == len(chat.events)
