import asyncio
import random
import time
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from structlog.testing import capture_logs

from agent.engine.conversation import SEEN_BLOCK_BYTES, SEEN_MESSAGES
from agent.engine.engine import Engine
from agent.engine.events import ALERT
from agent.engine.messages import MAX_ID_BYTES, Message
from agent.monitoring.outage import EngineBroken, Unavailable
from agent.state.codec import MAX_ENTRY_BYTES, decode_outbox
from agent.state.erasure import WHOLE, Erasure, erase
from agent.state.processor import Processor
from agent.state.records import Record
from agent.state.redis import RedisStore
from agent.state.store import ABSENT, Entry, Write
from models.analyser import Analyser
from tests.support.bundles import write_tiny_bundle
from tests.support.chatter import chatter
from tests.support.records import Collector, chatty_rules, records_of


@pytest.fixture
async def store(redis_url, prefix):
    store = RedisStore(redis_url, prefix)
    yield store
    await store.close()


@pytest.fixture
def engine(tiny_analyser, tmp_path):
    return Engine(tiny_analyser, chatty_rules(tmp_path, tiny_analyser))


@pytest.fixture
def out():
    return Collector()


@pytest.fixture
def processor(engine, store, out):
    processor = Processor(engine, store, out)
    yield processor
    processor.close()


def turns(out):
    return [(data["message_id"], data["turn"]) for data in out.data()]


def in_order(messages):
    return [(message.message_id, turn) for turn, message in enumerate(messages, 1)]


async def stored_bytes(store):
    entry = (await store.load(["c0"]))["c0"]
    return b"".join([entry.state, *entry.parts.values()])


def around(monkeypatch, target, name, action, when="before"):
    """Run `action` once, before or after the next call of an asynchronous method."""
    original = getattr(target, name)

    async def once(*arguments):
        if "erased" in arguments:
            return await original(*arguments)
        monkeypatch.setattr(target, name, original)
        if when == "before":
            await action()
        result = await original(*arguments)
        if when == "after":
            await action()
        return result

    monkeypatch.setattr(target, name, once)


async def outage():
    raise Unavailable("down")


async def test_an_undisturbed_run_repeats_nothing_and_leaves_no_outbox(processor, store, out):
    messages = chatter(150)
    await processor.process(records_of(messages[:140]))
    await processor.process(records_of(messages[140:], 140))

    assert turns(out) == in_order(messages)
    assert (await store.load(["c0"]))["c0"].outbox == b""


@pytest.mark.parametrize("when", ["before", "after"])
@pytest.mark.parametrize("step", ["load", "save", "publish", "clear_outboxes"])
async def test_a_batch_that_fails_at_any_step_is_applied_once(processor, store, out, monkeypatch, step, when):
    messages = chatter(12)
    around(monkeypatch, out if step == "publish" else store, step, outage, when)
    with pytest.raises(Unavailable):
        await processor.process(records_of(messages[:8]))
    await processor.process(records_of(messages))

    assert list(dict.fromkeys(turns(out))) == in_order(messages)
    assert len({event.json for event in out.events}) == len({event.id for event in out.events})


async def test_a_writer_that_was_overtaken_publishes_nothing_stale(
    processor, engine, store, out, monkeypatch
):
    messages = chatter(6)
    rival = Processor(engine, store, out)
    around(monkeypatch, store, "save", lambda: rival.process(records_of(messages[:4])))

    await processor.process(records_of(messages))

    assert turns(out) == in_order(messages)


async def test_junk_is_dead_lettered_and_blank_or_repeated_messages_give_no_event(processor, out):
    first, second = chatter(2)
    junk = Record(b"\xff{", b"key")
    records = records_of([first, Message("c0", "blank", "s0", " \n"), first, second])

    await processor.process([junk, *records, Record(None)])

    assert turns(out) == in_order([first, second])
    assert [letter.record for letter in out.dead_letters] == [junk, Record(None)]


def failing(engine, monkeypatch, should_fail):
    process = engine.process

    def faulty(messages, conversations):
        if should_fail(messages):
            raise MemoryError(messages[0].text)
        return process(messages, conversations)

    monkeypatch.setattr(engine, "process", faulty)


async def test_a_message_that_breaks_the_model_is_dead_lettered_alone(processor, engine, out, monkeypatch):
    messages, poison = chatter(20), Message("c0", "bad", "s0", "my secret")
    failing(engine, monkeypatch, lambda batch: any(it.message_id == "bad" for it in batch))
    records = records_of([*messages[:7], poison, *messages[7:]])

    with capture_logs() as logs:
        await processor.process(records)

    assert turns(out) == in_order(messages)
    assert out.dead_letters == [(records[7], "the engine failed on this message with MemoryError")]
    assert logs and "secret" not in str(logs)


async def test_running_out_of_memory_shrinks_the_batch_and_loses_nothing(processor, engine, out, monkeypatch):
    messages = chatter(20)
    failing(engine, monkeypatch, lambda batch: len(batch) > 3)
    await processor.process(records_of(messages))
    assert (turns(out), out.dead_letters) == (in_order(messages), [])


async def test_a_model_that_fails_on_everything_is_an_outage(processor, engine, out, monkeypatch):
    failing(engine, monkeypatch, lambda batch: True)
    with pytest.raises(EngineBroken):
        await processor.process(records_of(chatter(5)))
    assert (out.events, out.dead_letters) == ([], [])


async def test_an_unreadable_state_is_kept_and_stops_only_its_own_conversation(processor, store, out):
    later = Entry(b"r", b"\x63later", b"\x63later")
    await store.save({"old": Write(ABSENT, later)})

    await processor.process(records_of([Message("old", "m", "s", "hi"), *chatter(1)]))

    assert turns(out) == [("m0", 1)]
    assert "format 99" in out.dead_letters[0].reason
    assert await store.load(["old"]) == {"old": later}


async def test_a_rewind_past_the_remembered_ids_applies_nothing_again(processor, out):
    messages = chatter(SEEN_MESSAGES + 40)
    await processor.process(records_of(messages[:-10]))
    await processor.process(records_of(messages))
    assert turns(out) == in_order(messages)

    # A topic that is made anew starts at offset 0 too, but with later timestamps.
    await processor.process(records_of([Message("c0", "new", "s0", "hello")], timestamp=2000))
    await processor.process(records_of([Message("c0", "newer", "s0", "hello")], 1, timestamp=2000))
    assert [name for name, _ in turns(out)[-2:]] == ["new", "newer"]


async def test_a_crash_after_saving_cannot_lose_the_dead_letter_of_a_batch_mate(
    processor, engine, store, out, monkeypatch
):
    monkeypatch.setattr("agent.state.changes.SEEN_MESSAGES", 0)  # as in a long conversation
    poison = Message("c0", "bad", "s0", "text")
    records = records_of([poison, *chatter(1)])
    failing(engine, monkeypatch, lambda batch: any(it.message_id == "bad" for it in batch))
    around(monkeypatch, store, "save", outage, "after")
    with pytest.raises(Unavailable):
        await processor.process(records)
    await processor.process(records)
    assert [letter.record for letter in out.dead_letters] == records[:1]


async def test_an_entry_stays_under_its_limit_with_the_longest_ids_and_endless_speakers(
    processor, store, out, monkeypatch
):
    rng, sizes, save = random.Random(0), [], store.save

    def noise(length):
        return rng.randbytes(length // 2).hex()

    async def measuring(writes):
        sizes.extend((write.entry.state_bytes, len(write.entry.outbox)) for write in writes.values())
        return await save(writes)

    monkeypatch.setattr(store, "save", measuring)
    key = noise(MAX_ID_BYTES)
    messages = [Message(key, noise(MAX_ID_BYTES), noise(MAX_ID_BYTES), noise(1400)) for _ in range(1300)]
    await processor.process(records_of(messages))

    assert turns(out) == in_order(messages)
    assert max(map(sum, sizes)) <= MAX_ENTRY_BYTES
    full = [state for state, _ in sizes[-3:]]
    assert max(full) - min(full) < 200 + SEEN_BLOCK_BYTES  # it has stopped growing


async def test_a_conversation_that_resumes_after_expiry_starts_cleanly(engine, redis_url, prefix, out):
    store = RedisStore(redis_url, prefix, timedelta(milliseconds=50))
    processor, messages = Processor(engine, store, out), chatter(4)
    await processor.process(records_of(messages[:3]))
    await asyncio.sleep(0.1)
    await processor.process(records_of(messages[3:], 3))
    await store.close()

    (fresh,) = engine.process([messages[3].arrived_at(datetime.fromtimestamp(1, UTC))], {}).outcomes
    assert out.events[-len(fresh.events) :] == fresh.events


async def test_after_a_change_of_bundle_a_conversation_is_rebuilt_from_its_messages(
    processor, store, out, tmp_path
):
    messages = chatter(9)
    await processor.process(records_of(messages[:8]))
    other = Engine(Analyser.load(write_tiny_bundle(tmp_path / "other", seed=1), "cpu"))

    await Processor(other, store, out).process(records_of(messages[8:], 8))

    expected, last = other.process(messages, {}).outcomes[-1].analysis, out.data()[-1]
    assert (last["turn"], last["model"]) == (9, other.analyser.id) != (9, out.data()[0]["model"])
    assert last["scores"] == pytest.approx(expected.emotion.scores, abs=0.01)


@pytest.mark.parametrize("earlier", [0, 4])
@pytest.mark.parametrize("step", ["load", "save"])
@pytest.mark.parametrize("when", ["before", "after"])
async def test_forgetting_during_a_batch_is_not_undone_by_it(
    processor, store, out, monkeypatch, earlier, step, when
):
    messages = chatter(earlier + 1)
    await processor.process(records_of(messages[:earlier]))
    around(monkeypatch, store, step, lambda: erase(store, Erasure("c0", WHOLE, time.time())), when)

    await processor.process(records_of(messages[earlier:], earlier))

    assert await store.load(["c0"]) == {}
    assert turns(out) == in_order(messages[:earlier])


async def test_neither_a_rewind_nor_a_retry_brings_a_forgotten_conversation_back(processor, store, out):
    messages, erasure = chatter(30), Erasure("c0", WHOLE, 5)
    await processor.process(records_of(messages))
    await erase(store, erasure)
    await processor.process(records_of(messages))
    await processor.process(records_of(messages[-3:], 30, timestamp=6000))
    assert await store.load(["c0"]) == {}

    await processor.process(records_of([Message("c0", "m29", "s0", "Other words")], 33, timestamp=6000))
    await erase(store, erasure)  # as when it is finished late
    await processor.process(records_of([Message("c0", "next", "s0", "Hello")], 34, timestamp=6000))
    assert turns(out) == [*in_order(messages), ("m29", 1), ("next", 2)]


async def test_an_erasure_among_the_messages_covers_only_what_was_sent_before_it(processor, out):
    messages = chatter(5)
    await processor.process(records_of(messages[:3]))
    erasure = Record(msgspec.json.encode(Erasure("c0", WHOLE, 5)))
    await processor.process(
        [*records_of(messages[3:4], 3), erasure, *records_of(messages[4:], 5, timestamp=6000)]
    )
    assert turns(out)[3:] == [("m4", 1)]


async def test_a_text_that_is_erased_before_it_is_analysed_is_neither_kept_nor_quoted(processor, store, out):
    await erase(store, Erasure("c0", "m1", time.time()))
    await processor.process(
        records_of([Message("c0", "m1", "ana", "my secret"), Message("c0", "m2", "ana", "Hi")])
    )
    assert out.data(ALERT)
    assert b"secret" not in await stored_bytes(store) + b"".join(it.json for it in out.events)


async def test_an_erased_text_leaves_the_state_and_the_alerts_that_wait(processor, store, out, monkeypatch):
    records = records_of(
        [Message("c0", "m1", "ana", "my secret"), Message("c0", "m2", "ana", "public words")]
    )
    around(monkeypatch, out, "publish", outage)
    with pytest.raises(Unavailable):
        await processor.process(records)
    assert any(b"secret" in event.json for event in decode_outbox((await store.load(["c0"]))["c0"].outbox))
    assert b"secret" in await stored_bytes(store)

    await erase(store, Erasure("c0", "m1", time.time()))
    await processor.process(records)

    assert b"secret" not in await stored_bytes(store)
    (alert,) = out.data(ALERT)
    assert {item["message_id"]: item["quote"] for item in alert["evidence"]} == {
        "m1": "",
        "m2": "public words",
    }
