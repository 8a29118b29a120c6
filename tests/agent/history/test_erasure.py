import random
import re
import time

import pytest

from agent.engine.events import ALERT
from agent.engine.messages import encode_message
from agent.history import deliveries, inbox, queries, scrubbing, states
from agent.history.database import FILE_NAME, History
from agent.history.erasure import erase_as_of, erase_now
from agent.history.expiry import Limits, expire
from agent.history.updates import Feed
from agent.history.writing import admit, record_events, record_inputs
from agent.serving import kafka_records
from agent.state.erasure import key_of
from agent.state.records import Record
from agent.state.store import Entry
from tests.support.histories import Script

TABLES = ("conversations", "messages", "trimmed", "events", "deliveries", "inbox", "tombstones", "states")


def everything(db):
    return repr([tuple(row) for table in TABLES for row in db.execute(f"SELECT * FROM {table}")])


def sizes(db):
    return {table: db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in TABLES}


def from_kafka(db, messages=(), events=()):
    records = [("messages", encode_message(message), sent) for message, sent in messages]
    records += [("alerts" if event.type == ALERT else "emotions", event.json, sent) for event, sent in events]
    kafka_records.apply(db, [fetched(*record) for record in records], lambda _: ["sink"], 1000)


def fetched(stream, value, sent):
    return kafka_records.Arrival(stream, sent, Record(value))


def upset(conversation_id="chat-of-ana"):
    return Script().say(conversation_id, "my private words", "anger", speaker="Ana Lima", alert="warning")


def test_forgetting_leaves_no_text_name_or_id_and_spares_the_others(db):
    upset().say("other", "Hello").record(db, ["sink"])
    feed = Feed()
    feed.changes(db)
    assert erase_now(db, "chat-of-ana")[1]
    assert not any(word in everything(db) for word in ("private", "Ana Lima", "chat-of-ana"))
    assert deliveries.waiting(db) == {}
    changes = feed.changes(db)
    assert (changes.removed, changes.alerts) == (["chat-of-ana"], [])
    assert queries.transcript(db, "other")


def test_records_from_before_the_forgetting_do_not_bring_it_back_and_new_ones_start_it_again(db):
    old = upset()
    erasure, _ = erase_now(db, "chat-of-ana")
    from_kafka(db, old.messages, old.events)
    assert queries.transcript(db, "chat-of-ana") is None

    new = Script().say("chat-of-ana", "A new start")
    from_kafka(db, new.messages, new.events)
    erase_as_of(db, key_of("chat-of-ana"), "", erasure.at)  # as when it comes round again through Redis
    assert [(line.text, line.turn) for line in queries.transcript(db, "chat-of-ana").messages] == [
        ("A new start", 1)
    ]


def test_an_erasure_from_elsewhere_spares_what_came_after_it(db):
    script, at = upset(), time.time()
    script.say("chat-of-ana", "A new start", speaker="bo").record(db, ["sink"])
    erase_as_of(db, key_of("chat-of-ana"), "", at)
    assert [line.text for line in queries.transcript(db, "chat-of-ana").messages] == ["A new start"]
    assert not any(word in everything(db) for word in ("private", "Ana Lima"))


def test_results_that_were_in_flight_are_dropped(db):
    script = upset()
    record_inputs(db, script.messages)
    erase_now(db, "chat-of-ana")
    from_kafka(db, events=[(event, time.time()) for event, _ in script.events])
    assert {table for table, size in sizes(db).items() if size} == {"tombstones"}


def test_results_that_overtook_a_forgotten_message_go_when_it_comes(db):
    script = upset()
    erase_now(db, "chat-of-ana")
    from_kafka(db, events=[(event, time.time()) for event, _ in script.events])
    from_kafka(db, script.messages)
    assert {table for table, size in sizes(db).items() if size} == {"tombstones"}


def test_a_retry_of_a_forgotten_message_stays_out_also_from_beyond_the_transcript(db):
    script = Script()
    for number in range(510):
        script.say("c", f"text {number}")
    messages = [message for message, _ in script.messages]
    script.record(db)
    erase_now(db, "c")
    assert admit(db, messages, time.time()) == []
    assert admit(db, [Script().say("c", "Other words").messages[0][0]], time.time())


def test_a_deleted_message_loses_its_text_in_the_transcript_the_alert_and_the_pending_delivery(db):
    upset().record(db, ["sink"])
    erase_now(db, "chat-of-ana", "m1")
    assert "private" not in everything(db)
    (line,) = queries.transcript(db, "chat-of-ana").messages
    assert (line.deleted, line.emotion.emotion) == (True, "anger")
    assert deliveries.waiting(db) == {"sink": 1}


def test_a_deletion_that_overtakes_its_message_still_counts(db):
    erase_now(db, "chat-of-ana", "m1")
    script = upset()
    inbox.add(db, [script.messages[0][0]], max_backlog=10)
    record_inputs(db, script.messages)
    record_events(db, script.events, lambda _: ["sink"])
    assert "private" not in everything(db)
    assert len(queries.latest_alerts(db, 10)) == 1


def test_everything_expires(db):
    script = upset()
    for _ in range(510):
        script.say("long", "Hello")
    inbox.add(db, [script.messages[0][0]], max_backlog=10)
    script.record(db, ["sink"])
    erase_now(db, "gone")
    states.save(db, "key", Entry(b"r", b"s", b""), time.time())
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


def test_past_its_limits_the_history_drops_the_oldest(db):
    for number in range(20):
        upset(f"c{number}").record(db, ["sink"])
        erase_now(db, f"gone{number}")
        states.save(db, f"key{number}", Entry(b"r", b"s", b""), time.time())
    expire(db, Limits(1000, conversations=3, messages=5, events=6, alerts=4, tombstones=2), time.time())
    assert {it.conversation_id for it in queries.conversations(db, 100, 0).conversations} == {
        "c17",
        "c18",
        "c19",
    }
    assert sizes(db) == dict(zip(TABLES, (3, 3, 0, 4 + 4, 4, 0, 2, 3), strict=True))


@pytest.mark.parametrize("is_small", [True, False])
async def test_no_copy_of_a_moved_row_stays_in_the_files(tmp_path, monkeypatch, is_small):
    history, script, rng = History(tmp_path / FILE_NAME), Script(), random.Random(0)
    for _ in range(30):
        for number in rng.choices(range(10), k=20):
            script.say(
                f"c{number}", f"words-of-{number} " * rng.randrange(1, 9), speaker=f"words-of-{number}"
            )
        await history.write(script.record)
    if not is_small:
        monkeypatch.setattr(scrubbing, "_SMALL_BYTES", 0)
    for number in range(5):
        await history.write(erase_now, f"c{number}")
        await history.scrub()
    if not is_small:  # a large file is rewritten once its time has come
        monkeypatch.setattr(scrubbing, "_SECONDS_A_BYTE", 0)
        await history.scrub()
    content = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    await history.close()
    assert set(map(int, re.findall(rb"words-of-(\d)", content))) == {5, 6, 7, 8, 9}
