import time
from datetime import UTC, datetime

import pytest

from agent.engine.controls import Handled
from agent.engine.messages import Message
from agent.history import queries
from agent.history.filters import Filter
from agent.history.summaries import mark_handled, reopen, undoing
from agent.history.writing import record_events, record_inputs
from tests.support.histories import Script
from tests.support.readings import Chat

HOUR = 3600


def handle(db, incident=None):
    mark_handled(db, Handled("c", "h", incident), time.time())


def show(db, chat):
    """Record what a real engine has said so far."""
    record_events(db, [(event, time.time()) for event in chat.events], lambda _: [])
    return queries.transcript(db, "c")


def queue(db):
    return [(it.conversation_id, it.level) for it in queries.conversations(db, 100, 0).conversations]


def test_alerts_come_first_then_unhappy_users_and_an_agents_mood_does_not_count(db):
    script = (
        Script()
        .say("critical", "Hm", "fear", alert="critical")
        .say("warning", "No!", "anger", alert="warning")
    )
    script.say("unhappy", "No!", "anger").say("apology", "So sorry", "sadness", role="agent").record(db)
    assert queue(db) == [
        ("critical", "critical"),
        ("warning", "warning"),
        ("unhappy", "watch"),
        ("apology", "calm"),
    ]


def test_an_open_incident_never_sinks_and_equal_ones_go_by_risk(db):
    script = Script().say("last night", "No!", alert="critical", risk=0.6, at=time.time() - 12 * HOUR)
    script.say("riskier", "No!", alert="critical", risk=0.7, at=time.time() - 120 * HOUR)
    script.say("warned", "No!", alert="warning", risk=0.99).say("at risk", "Hm", risk=0.45)
    script.say("rude but fine", "No!", "anger", risk=0.1).say(
        "was at risk", "Hm", risk=0.45, at=time.time() - 48 * HOUR
    )
    script.record(db)
    assert [name for name, _ in queue(db)] == [
        *("riskier", "last night", "warned", "at risk", "rude but fine", "was at risk")
    ]


def test_an_old_message_is_not_shown_as_new(db):
    written = datetime(2020, 1, 1, tzinfo=UTC)
    record_inputs(db, [(Message("c", "m1", "ana", "Hi", timestamp=written), time.time())])
    chat = Chat()
    chat.say(at=written, leaving=0.9)
    transcript = show(db, chat)
    assert transcript.updated == transcript.alerts[0].raised == transcript.incidents[0].opened == written


def test_in_a_busy_group_each_incident_stays_open_with_its_persons_words_and_latest_risk(db):
    script = Script().say("c", "Charged twice", speaker="bo", alert="warning", risk=0.6)
    script.say("c", "I am leaving", speaker="cy", alert="warning", risk=0.7).say(
        "c", "Still", speaker="bo", risk=0.9
    )
    for _ in range(40):
        script.say("c", "Morning!", "joy", risk=0)
    script.record(db)
    transcript = queries.transcript(db, "c")
    assert [(it.person, it.risk) for it in transcript.incidents] == [("bo", 0.9), ("cy", 0.7)]
    assert (transcript.speaker, transcript.preview) == ("bo", "Still")
    handle(db, transcript.incidents[0].id)
    assert [(it.speaker, it.closed) for it in queries.transcript(db, "c").alerts] == [
        ("bo", "handled"),
        ("cy", None),
    ]


def test_undoing_handled_holds_although_the_engine_has_ended_the_incident(db):
    chat = Chat()
    chat.say(leaving=0.9)
    show(db, chat)
    handle(db)
    reopen(db, undone := undoing(db, "c"))
    chat.handle(), chat.obey(undone)
    (first,) = show(db, chat).incidents

    chat.say(legal=0.9)
    assert [(it.id, it.reasons) for it in show(db, chat).incidents] == [(first.id, ("legal", "leaving"))]


def test_someone_whose_incident_was_reopened_can_still_recover(db):
    chat = Chat()
    chat.say(leaving=0.9), chat.handle(), show(db, chat)
    reopen(db, undone := undoing(db, "c"))
    chat.obey(undone), chat.say(resolved=0.9)

    assert [it.ended for it in show(db, chat).ended_incidents] == ["recovered"]


def test_lists_are_narrowed_by_tags_and_reasons(db):
    script = Script().say("a", "Bye", alert="critical", reason="leaving", tags={"team": "Billing"})
    script.say("b", "Court", alert="warning", reason="legal", tags={"team": "sales", "plan": "pro"})
    script.say("c", "Hi", tags={"team": "billing"}).say("c", "Hi", tags={"plan": "pro"}).record(db)

    def found(**wanted):
        lists = (
            queries.conversations(db, 10, 0, Filter(**wanted)).conversations,
            queries.list_incidents(db, False, 10, 0, Filter(**wanted)).incidents,
            queries.latest_alerts(db, 10, Filter(**wanted)),
        )
        return ["".join(it.conversation_id for it in each) for each in lists]

    assert found(tags={"team": ["billing"]}) == ["ac", "a", "a"]
    assert found(tags={"team": ["billing", "sales"], "plan": ["pro"]}) == ["bc", "b", "b"]
    assert found(reasons=frozenset({"legal"})) == ["b", "b", "b"]


def test_in_a_group_the_summary_is_of_the_unhappiest_person_and_keeps_their_cause(db):
    script = Script().say("c", "Charged twice", "anger", speaker="bo", cause="billing")
    script.say("c", "Hello??", "anger", speaker="bo").say("c", "Lovely day", "joy", speaker="cy").record(db)
    summary = queries.transcript(db, "c")
    assert (summary.speaker, summary.emotion, summary.cause, summary.preview) == (
        "bo",
        "anger",
        "billing",
        "Hello??",
    )
    assert summary.trend == [-0.8, -0.8]


def test_only_its_own_speakers_recovery_closes_an_incident(db):
    script = Script().say("c", "No!", "anger", alert="warning", at=time.time() - 24 * HOUR)
    script.say("c", "Great", "joy", speaker="bo", alert="info").say("c", "Morning!", "joy").record(db)
    assert queue(db) == [("c", "warning")]
    script.say("c", "Thanks!", "joy", alert="info").record(db)
    assert (queue(db), queries.transcript(db, "c").alerts[0].closed) == ([("c", "calm")], "recovered")


@pytest.mark.parametrize("skew", [0, -HOUR, HOUR])
def test_a_handled_conversation_rests_until_a_user_is_unhappy_again_whatever_their_clock_says(db, skew):
    script = Script().say("c", "No!", "anger", alert="critical", risk=0.9, at=time.time() + skew).record(db)
    handle(db)
    script.say("c", "I am on it", role="agent", speaker="sam").say("c", "ok", risk=0.7).record(db)
    assert (queue(db), queries.transcript(db, "c").handled) == ([("c", "calm")], True)
    script.say("c", "Too late", "anger", at=time.time() + skew).record(db)
    assert (queue(db), queries.transcript(db, "c").handled) == ([("c", "watch")], False)
    reopen(db, undoing(db, "c"))
    assert queue(db) == [("c", "critical")]


def test_each_person_of_a_group_keeps_their_own_cause_and_is_handled_alone(db):
    script = Script().say("c", "Charged twice", "anger", speaker="bo", cause="billing", alert="critical")
    script.say("c", "It never came", "sadness", speaker="cy", cause="delivery", alert="warning")
    script.say("c", "And my cat is ill", speaker="cy", cause="family")
    script.say("c", "Same error again", speaker="di", signals={"struggling": 0.8}).say("c", "Hi").record(db)

    def people():
        return [(it.name, it.level, it.cause, it.ended) for it in queries.transcript(db, "c").people]

    others = [("cy", "warning", "delivery", None), ("di", "watch", "none", None)]
    assert people() == [("bo", "critical", "billing", None), *others]
    handle(db, queries.transcript(db, "c").people[0].incident)
    assert people() == [*others, ("bo", "calm", "billing", "handled")]
    assert queries.transcript(db, "c").is_group


def test_someone_who_says_that_it_is_resolved_is_not_watched_while_their_risk_lingers(db):
    script = Script().say("c", "Still broken", "anger", risk=0.45)
    script.say("c", "Works now", signals={"resolved": 0.9}, risk=0.4).record(db)
    assert queue(db) == [("c", "calm")]


def test_handling_one_person_leaves_someone_else_who_is_unhappy_in_the_queue(db):
    script = Script().say("c", "Charged twice", "anger", speaker="bo", alert="critical")
    script.say("c", "Mine too", "anger", speaker="cy").record(db)
    handle(db, queries.transcript(db, "c").incidents[0].id)
    assert (queue(db), queries.transcript(db, "c").speaker) == ([("c", "watch")], "cy")


def test_handling_the_only_person_handles_the_conversation(db):
    Script().say("c", "Charged twice", "anger", alert="critical").record(db)
    handle(db, queries.transcript(db, "c").incidents[0].id)
    assert queries.transcript(db, "c").handled
    reopen(db, undoing(db, "c"))
    assert queue(db) == [("c", "critical")]


def test_undoing_handled_does_not_bring_back_an_incident_that_was_handled_before(db):
    script = Script().say("c", "Charged twice", "anger", alert="critical").record(db)
    handle(db)
    script.say("c", "And it is late", "sadness").record(db)
    handle(db)
    reopen(db, undoing(db, "c"))
    assert queue(db) == [("c", "watch")]


@pytest.mark.parametrize(("speaker", "role"), [("bo", "user"), ("helper", "bot")])
def test_a_group_stays_one_of_users_however_long_one_writer_goes_on(db, speaker, role):
    script = Script().say("c", "Hi", speaker="cy").say("c", "Hi", speaker="bo")
    for _ in range(30):
        script.say("c", "And another thing", speaker=speaker, role=role)
    script.record(db)
    summary = queries.transcript(db, "c")
    assert (summary.is_group, summary.speaker) == (True, "bo")
