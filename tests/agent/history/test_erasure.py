import time

from agent.history import deliveries, inbox, queries
from agent.history.database import key_of
from agent.history.erasure import WHOLE, Erasure, erase
from agent.history.expiry import Limits, expire
from agent.history.updates import Feed
from agent.history.writing import Leftover, record_events, record_messages
from tests.support.histories import Script

TABLES = ("conversations", "messages", "trimmed", "events", "deliveries", "inbox", "tombstones")


def everything(db):
    return repr([tuple(row) for table in TABLES for row in db.execute(f"SELECT * FROM {table}")])


def sizes(db):
    return {table: db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in TABLES}


def erasure(conversation_id, message_id=WHOLE):
    return Erasure(key_of(conversation_id), message_id, time.time())


def upset(conversation_id="chat-of-ana"):
    return Script().say(conversation_id, "my private words", "anger", speaker="Ana Lima", alert="warning")


def test_forgetting_leaves_no_text_name_or_id_and_spares_the_others(db):
    upset().say("other", "Hello").record(db, ["sink"])
    feed = Feed()
    feed.changes(db)
    assert erase(db, erasure("chat-of-ana"))
    assert not any(word in everything(db) for word in ("private", "Ana Lima", "chat-of-ana"))
    assert deliveries.waiting(db) == {}
    changes = feed.changes(db)
    assert (changes.removed, changes.alerts) == (["chat-of-ana"], [])
    assert queries.transcript(db, "other")


def test_records_from_before_the_forgetting_do_not_bring_it_back_and_new_ones_start_it_again(db):
    old = upset()
    erase(db, forgotten := erasure("chat-of-ana"))
    old.record(db, ["sink"])
    assert queries.transcript(db, "chat-of-ana") is None

    Script().say("chat-of-ana", "A new start").record(db)
    erase(db, forgotten)  # as when it comes round again through Redis
    assert [(line.text, line.turn) for line in queries.transcript(db, "chat-of-ana").messages] == [
        ("A new start", 1)
    ]


def test_results_that_were_in_flight_are_dropped_and_reported_for_the_state_to_be_erased_again(db):
    script = upset()
    inbox.add(db, [script.messages[0][0]], max_backlog=10)
    erase(db, erasure("chat-of-ana"))
    leftovers = record_events(db, [(event, time.time()) for event, _ in script.events], ["sink"])
    assert leftovers == {Leftover("chat-of-ana", "m1", is_whole=True)}
    assert {table for table, size in sizes(db).items() if size} == {"tombstones"}


def test_a_deleted_message_loses_its_text_in_the_transcript_the_alert_and_the_pending_delivery(db):
    upset().record(db, ["sink"])
    erase(db, erasure("chat-of-ana", "m1"))
    assert "private" not in everything(db)
    (line,) = queries.transcript(db, "chat-of-ana").messages
    assert (line.deleted, line.emotion.emotion) == (True, "anger")
    assert b'"quote":""' in deliveries.next_due(db, "sink", time.time()).json


def test_a_deletion_that_overtakes_its_message_still_counts(db):
    erase(db, erasure("chat-of-ana", "m1"))
    script = upset()
    inbox.add(db, [script.messages[0][0]], max_backlog=10)
    record_messages(db, script.messages)
    assert record_events(db, script.events, ["sink"]) == {Leftover("chat-of-ana", "m1", is_whole=False)}
    assert "private" not in everything(db)
    assert len(queries.latest_alerts(db, 10)) == 1


def test_everything_expires(db):
    script = upset()
    for _ in range(510):
        script.say("long", "Hello")
    inbox.add(db, [script.messages[0][0]], max_backlog=10)
    script.record(db, ["sink"])
    erase(db, erasure("gone"))
    assert all(sizes(db).values())
    assert not expire(db, Limits(seconds=1000), time.time()).rows
    expired = expire(db, Limits(seconds=1000), time.time() + 1001)
    assert (expired.deliveries, expired.unanalysed) == (1, 1)
    assert not any(sizes(db).values())


def test_old_texts_expire_in_a_conversation_that_goes_on(db):
    script = Script().say("c", "my private words", "anger", alert="warning", at=time.time() - 2000)
    script.say("c", "Hello", speaker="bo").record(db)
    expire(db, Limits(seconds=1000), time.time())
    assert "private" not in everything(db)
    assert [line.text for line in queries.transcript(db, "c").messages] == ["Hello"]


def test_past_its_limits_the_board_drops_the_oldest(db):
    for number in range(20):
        upset(f"c{number}").record(db, ["sink"])
        erase(db, erasure(f"gone{number}"))
    expire(db, Limits(1000, conversations=3, messages=5, events=6, alerts=4, tombstones=2), time.time())
    assert {it.conversation_id for it in queries.conversations(db, 100, 0).conversations} == {
        "c17",
        "c18",
        "c19",
    }
    assert sizes(db) == dict(zip(TABLES, (3, 3, 0, 4 + 4, 4, 0, 2), strict=True))
