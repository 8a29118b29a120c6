import shutil
from pathlib import Path

import pytest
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
    encode_outbox,
    encode_state,
)
from agent.state.processor import Processor
from agent.state.sqlite import SqliteStore
from tests.support.records import Collector, chatty_rules, records_of

SAMPLES = Path(__file__).with_name("samples")
NUMBERS = st.integers(0, 2**63 - 1)
RECENT = st.builds(Recent, st.text(), st.text(), st.sampled_from(["user", "agent", "bot"]), st.text())
CONVERSATIONS = st.builds(
    Conversation,
    NUMBERS,
    st.text(),
    st.binary(),
    st.lists(RECENT, max_size=3).map(tuple),
    st.binary(),
    st.binary(),
)
STATES = st.builds(State, CONVERSATIONS, st.dictionaries(NUMBERS, st.tuples(NUMBERS, NUMBERS), max_size=3))
OUTBOXES = st.lists(st.builds(Event, st.text(), st.text(), st.text(), st.text(), st.binary()), max_size=3)


@given(STATES, OUTBOXES)
def test_any_state_and_outbox_survive_the_codec(state, events):
    assert decode_state(encode_state(state)) == state
    assert decode_outbox(encode_outbox(events)) == events


@given(STATES, OUTBOXES, st.integers(0, 200), st.binary(max_size=3), st.booleans())
def test_damaged_bytes_are_read_or_refused_and_never_crash(state, events, at, junk, is_cut):
    for stored, decode, kind in (
        (encode_state(state), decode_state, State),
        (encode_outbox(events), decode_outbox, list),
    ):
        try:
            assert isinstance(decode(stored[:at] + junk + (b"" if is_cut else stored[at + 1 :])), kind)
        except UnreadableState as error:
            assert "conversation" in str(error)


def test_a_later_format_is_refused_by_its_number():
    with pytest.raises(UnreadableState, match=f"format {FORMAT + 1}"):
        decode_state(bytes([FORMAT + 1]) + encode_state(State())[1:])


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
async def test_a_stored_sample_of_each_format_goes_on(version, tmp_path, tiny_analyser):
    """A sample is the file of a process that died with m3's events in its outbox. Never rewrite one."""
    store = SqliteStore(Path(shutil.copy(SAMPLES / f"format-{version}.sqlite3", tmp_path)))
    entry = (await store.load(["c1"]))["c1"]
    state = decode_state(entry.state)
    assert entry.state[0] == version
    assert state.conversation.recent[-1] == Recent("m3", "ana", "user", "You charged me twice!")
    assert state.progress == {0: (2, 1000)}

    out = Collector()
    processor = Processor(Engine(tiny_analyser, chatty_rules(tmp_path, tiny_analyser)), store, out)
    await processor.process(records_of([Message("c1", name, "ana", "Hello?") for name in ("m3", "m4")], 2))
    await store.close()

    assert [(data["message_id"], data["turn"]) for data in out.data()] == [("m3", 3), ("m4", 4)]
    assert [data["message_id"] for data in out.data("moodwire.alert.v1")] == ["m3"]  # m4 is in its cooldown
