import msgspec
import pytest
import redis
from hypothesis import given
from hypothesis import strategies as st

from agent.engine.conversation import Conversation, Recent
from agent.engine.engine import Engine
from agent.engine.events import Event
from agent.engine.messages import Message
from agent.state.codec import (
    FORMAT,
    State,
    UnreadableState,
    decode_outbox,
    decode_state,
    encode_entry,
    encode_outbox,
)
from agent.state.processor import Processor
from agent.state.redis import RedisStore
from agent.state.store import Entry
from tests.support.records import Collector, chatty_rules, records_of
from tests.support.released import RELEASED

NUMBERS = st.integers(0, 2**63 - 1)
RECENT = st.builds(Recent, st.text(), st.text(), st.sampled_from(["user", "agent", "bot"]), st.text())
CONVERSATIONS = st.builds(
    Conversation,
    NUMBERS,
    st.text(),
    st.binary() | st.dictionaries(st.text(), st.binary(min_size=1), min_size=1, max_size=3),
    st.lists(RECENT, max_size=16).map(tuple),
    st.binary().map(lambda digests: digests * 50),
    tags=st.dictionaries(st.text("ab", min_size=1, max_size=9), st.text(max_size=9), max_size=2),
)
STATES = st.builds(State, CONVERSATIONS, st.dictionaries(NUMBERS, st.tuples(NUMBERS, NUMBERS), max_size=3))
OUTBOXES = st.lists(st.builds(Event, st.text(), st.text(), st.text(), st.text(), st.binary()), max_size=3)


@given(STATES, OUTBOXES)
def test_any_state_and_outbox_survive_the_codec(state, events):
    assert decode_state(encode_entry(state)) == state
    assert decode_outbox(encode_outbox(events)) == events


@given(STATES, OUTBOXES, st.integers(0, 200), st.binary(max_size=3), st.booleans())
def test_damaged_bytes_are_read_or_refused_and_never_crash(state, events, at, junk, is_cut):
    entry = encode_entry(state)
    for stored, decode, kind in (
        (entry.state, lambda it: decode_state(entry._replace(state=it)), State),
        *(
            (part, lambda it, name=name: decode_state(entry._replace(parts={name: it})), State)
            for name, part in entry.parts.items()
        ),
        (encode_outbox(events), decode_outbox, list),
    ):
        try:
            assert isinstance(decode(stored[:at] + junk + (b"" if is_cut else stored[at + 1 :])), kind)
        except UnreadableState as error:
            assert "conversation" in str(error)


def test_the_rules_state_of_a_later_release_is_refused():
    with pytest.raises(UnreadableState, match="later release"):
        decode_state(encode_entry(State(Conversation(rules=msgspec.msgpack.encode([99])))))


def test_a_stored_outbox_still_fits_the_dictionary():
    stored = bytes.fromhex("02783f771735fc9b386d61e6662cc96361f2c2dc239ad8131c6642ab3d040036131be9")

    assert [event.json for event in decode_outbox(stored)] == [b'{"specversion":"1.0","source":"moodwire"}']


def test_a_later_format_is_refused_by_its_number():
    with pytest.raises(UnreadableState, match=f"format {FORMAT + 1}"):
        decode_state(Entry(b"r", bytes([FORMAT + 1]) + encode_entry(State()).state[1:], b""))


def test_a_message_changes_a_few_parts_however_long_its_conversation(tiny_analyser):
    engine = Engine(tiny_analyser)
    messages = [Message("c", f"m{turn}", "ana", "order late", tags={"team": "a"}) for turn in range(1101)]

    before = engine.process(messages[:-1], {}).conversations
    after = engine.process(messages[-1:], before).conversations

    old, new = (encode_entry(State(each["c"])).parts for each in (before, after))
    assert len(new) == len(old) > 30
    assert len(new.items() - old.items()) <= 5  # the text, and the memory's head, intent, step and node


async def test_a_state_that_the_first_release_left_in_redis_goes_on(
    redis_url, prefix, tmp_path, tiny_analyser
):
    """Its worker died with m3's events in the outbox."""
    store, out = RedisStore(redis_url, prefix), Collector()
    with redis.Redis.from_url(redis_url) as client:
        client.hset(
            store.key("c1"), mapping=msgspec.msgpack.decode((RELEASED / "redis-hash.msgpack").read_bytes())
        )
    state = decode_state((await store.load(["c1"]))["c1"])
    assert state.conversation.recent[-1].text == "You charged me twice!"
    assert state.progress == {0: (2, 1000)}

    processor = Processor(Engine(tiny_analyser, chatty_rules(tmp_path, tiny_analyser)), store, out)
    await processor.process(records_of([Message("c1", name, "ana", "Hello?") for name in ("m3", "m4")], 2))
    await store.close()

    assert [(data["message_id"], data["turn"]) for data in out.data()] == [("m3", 3), ("m4", 4)]
    assert [data["message_id"] for data in out.data("moodwire.alert.v1")] == ["m3"]  # m4 is in its cooldown
