import time

import msgspec
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from agent.engine.controls import Edit
from agent.engine.messages import Message
from agent.history import deliveries, inbox, queries
from agent.history.updates import Feed
from agent.history.writing import (
    TEXT_CHARACTERS,
    admit,
    record_events,
    record_failures,
    record_inputs,
)
from tests.support.histories import Script


def shown(db, conversation_id):
    transcript = msgspec.to_builtins(queries.transcript(db, conversation_id))
    return {name: value for name, value in transcript.items() if name != "revision"}


@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_records_in_any_order_and_with_repeats_give_the_same_history(db, data):
    script, now = Script(), time.time() + 1
    script.say("c", "Hello", at=now).say("c", "Hi", role="agent", speaker="sam", at=now)
    script.say("c", "Charged twice!", "anger", cause="billing", alert="warning", at=now)
    records = [*script.messages, *script.events]

    db.execute("SAVEPOINT empty")
    script.record(db)
    expected = shown(db, "c")
    db.execute("ROLLBACK TO empty")
    for record in data.draw(st.permutations(records * 2)):
        if isinstance(record[0], Message):
            record_inputs(db, [record])
        else:
            record_events(db, [record], lambda _: ["sink"])
    result = shown(db, "c"), deliveries.waiting(db), len(queries.events_after(db, 0, (), None)[0])
    db.execute("ROLLBACK TO empty")
    assert result == (expected, {"sink": 1}, 6)


def test_a_backlog_longer_than_a_transcript_loses_no_text_and_its_repeats_stay_out(db):
    script = Script()
    for number in range(1, 701):
        script.say("c", f"text {number}")
    record_inputs(db, script.messages)
    for start in range(0, len(script.events), 200):
        record_events(db, script.events[start : start + 200], lambda _: [])
    assert not admit(db, [script.messages[0][0]], 0)
    script.record(db)

    transcript = queries.transcript(db, "c")
    assert [(line.turn, line.text) for line in transcript.messages] == [
        (n, f"text {n}") for n in range(201, 701)
    ]
    assert transcript.turns == 700
    assert db.execute("SELECT count(*) FROM messages").fetchone()[0] == 500


def test_an_edit_replaces_the_text_and_empties_quotes_of_the_old_one_also_in_late_alerts(db):
    script = Script().say("c", "my password", alert="warning").record(db).say("c", "Hello", alert="critical")
    script.events[-1] = (
        replace(
            script.events[-1][0],
            json=script.events[-1][0].json.replace(
                b'"message_id":"m2","weight":1.0,"speaker":"ana","quote":"Hello"',
                b'"message_id":"m1","weight":1.0,"speaker":"ana","quote":"my password"',
            ),
        ),
        time.time(),
    )
    assert b"password" in script.events[-1][0].json
    record_inputs(db, script.messages)
    inbox.add(db, [Edit("c", "e1", "m1", "never mind"), Edit("unknown", "e2", "m1", "x")], max_backlog=10)
    script.record(db)
    assert shown(db, "c")["messages"][0]["text"] == "never mind"
    assert shown(db, "c")["messages"][0]["edited"]
    assert "password" not in str(shown(db, "c"))
    assert inbox.backlog(db) == 1


def test_a_late_retry_of_an_edit_and_one_that_changes_nothing_are_dropped(db):
    Script().say("c", "Hello").record(db)
    first, second = Edit("c", "e1", "m1", "my password", version=1), Edit("c", "e2", "m1", "Hello", version=2)
    assert admit(db, [Edit("c", "e0", "m1", "Hello")], 0) == []
    assert admit(db, [first, second], 0) == [first, second]
    assert admit(db, [second, first], 0) == [second]
    inbox.add(db, [second], max_backlog=10)
    assert admit(db, [first, second], 0) == []
    assert not shown(db, "c")["messages"][0]["edited"]


def test_old_chats_are_shown_and_page_nobody(db):
    script = Script().say("c", "Awful", "anger", alert="warning")
    script.events = [(replace(event, is_history=True), sent) for event, sent in script.events]
    script.record(db, ["sink"])
    assert (len(queries.latest_alerts(db, 10)), deliveries.waiting(db)) == (1, {})


def test_only_the_start_of_a_long_text_is_kept(db):
    Script().say("c", "a" * 50_000).record(db)
    (line,) = queries.transcript(db, "c").messages
    assert (len(line.text), line.clipped) == (TEXT_CHARACTERS, True)


def test_alerts_from_before_the_history_was_made_are_shown_and_not_sent(db):
    Script().say("c", "Awful", "anger", alert="warning", at=time.time() - 60).record(db, ["sink"])
    assert len(queries.latest_alerts(db, 10)) == 1
    assert deliveries.waiting(db) == {}


def test_a_message_that_failed_says_so_and_may_be_sent_again(db):
    message = Message("c", "m1", "ana", "Hello")
    inbox.add(db, [message], max_backlog=10)
    assert not admit(db, [message], 0)
    record_failures(db, [message])
    assert queries.transcript(db, "c").messages[0].status == "failed"
    assert admit(db, [message], 0)


def test_a_few_long_texts_fill_the_inbox_as_many_short_ones_do(db):
    assert inbox.add(db, [Message("c", "m1", "ana", "a" * 100_000)], max_backlog=10)
    assert not inbox.add(db, [Message("c", "m2", "ana", "Hello")], max_backlog=10)
    assert [line.message_id for line in queries.transcript(db, "c").messages] == ["m1"]


def test_the_feed_gives_everything_once_and_then_only_what_changed(db):
    script, feed = Script().say("calm", "Hello").say("angry", "Awful", "anger").record(db), Feed()
    snapshot = feed.changes(db)
    assert ([it.conversation_id for it in snapshot.conversations], snapshot.alerts) == (["angry", "calm"], [])
    assert feed.changes(db) is None
    script.say("calm", "Thanks", "joy").record(db)
    update = feed.changes(db)
    assert ([it.conversation_id for it in update.conversations], update.alerts) == (["calm"], None)
