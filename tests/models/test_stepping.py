"""The one-message step against the whole-dialogue form that training uses."""

import random

import pytest
import torch

from models.analyser import Analyser
from models.cosmic import _listen
from models.risk import risk_of
from models.speakers import Speakers
from tests.support.bundles import write_tiny_bundle
from training.cause import Graphs
from training.dialogues import Line
from training.emotion import predict
from training.encoded import Encoded
from training.evaluation.systems import Served
from training.risk import clues_of

WORDS = ["order", "late", "great", "why", "broken", "thanks", "refund", "never", "again", "hello"]
ANCHORED = {"first_message_alone": True, "stated_causes": True}


def dialogue(length, speakers, seed=0):
    """A new speaker may join at any turn."""
    chance, lines = random.Random(seed), []
    for turn in range(length):
        speaker = chance.randrange(1 + turn * speakers // length)
        text = " ".join(chance.choices(WORDS, k=chance.randint(1, 8)))
        lines.append(Line(text, f"s{speaker}", "agent" if speaker % 3 == 1 else "user", {"joy": 1.0}))
    return lines


def emotions(readings):
    return torch.tensor([list(reading.emotions.values()) for reading in readings])


def causes(readings):
    return torch.tensor([list(reading.window.causes.values()) for reading in readings if reading.window])


def size(memory):
    return sum(map(len, memory.values()))


def one_at_a_time(analyser, lines):
    memory, readings = b"", []
    for line in lines:
        [new], [memory] = analyser.advance([[line]], [memory])
        readings += new
    return readings


@pytest.mark.parametrize(
    "architecture",
    [
        {},
        ANCHORED,
        ANCHORED | {"own_problem": True, "node_sentence_width": 8},
        {"crf": True},
        {"lysm": False, "commonsense": False},
    ],
    ids=str,
)
@pytest.mark.parametrize(("length", "speakers"), [(1, 1), (12, 4), (90, 40)])
def test_stepping_equals_the_whole_dialogue_form(tmp_path, architecture, length, speakers):
    analyser = Analyser.load(write_tiny_bundle(tmp_path, **architecture), "cpu")
    lines = dialogue(length, speakers)
    encoded = Encoded.of(
        [lines], analyser.config, analyser.tokeniser, analyser.encoder, analyser.network.features
    )
    whole = predict(analyser.network, encoded).softmax(-1)
    _, whole_causes = Graphs.of(encoded, analyser.network.features, analyser.words).predict(
        analyser.network.ecrc
    )

    [in_one_call], _ = analyser.advance([lines], [b""])
    through_memory = one_at_a_time(analyser, lines)

    torch.testing.assert_close(emotions(in_one_call), whole, atol=1e-5, rtol=0)
    torch.testing.assert_close(emotions(through_memory), whole, atol=1e-3, rtol=0)  # stored as half floats
    for readings in (in_one_call, through_memory):
        torch.testing.assert_close(causes(readings), whole_causes.softmax(-1), atol=2e-3, rtol=0)


@pytest.mark.parametrize(("length", "speakers"), [(1, 1), (30, 3), (90, 40)])
def test_served_risk_and_signals_equal_those_of_training(tmp_path, length, speakers):
    analyser = Analyser.load(write_tiny_bundle(tmp_path, signals=True, risk_from_states=True), "cpu")
    network, lines = analyser.network, dialogue(length, speakers)
    encoded = Encoded.of([lines], analyser.config, analyser.tokeniser, analyser.encoder, network.features)
    logits, gravities = network.risk(clues_of(network, network.risk, encoded))

    at_once, stepped = analyser.advance([lines], [b""])[0][0], one_at_a_time(analyser, lines)
    for readings in (at_once, stepped):
        served = torch.tensor([list(reading.signals.values()) for reading in readings])
        torch.testing.assert_close(served, logits.sigmoid(), atol=1e-3, rtol=0)
    assert [it.risk for it in stepped] == pytest.approx([it.risk for it in at_once], abs=1e-3)
    for line, reading, gravity in zip(lines, stepped, gravities.tolist(), strict=True):
        assert reading.risk >= risk_of(gravity) - 1e-3 if line.role == "user" else reading.risk is None


def test_a_conversation_is_read_the_same_beside_any_others(tiny_analyser):
    dialogues = [dialogue(length, 5, seed=length) for length in (3, 20, 0, 1, 7, 20)]

    together, memories = tiny_analyser.advance(dialogues, [b""] * len(dialogues))
    going_on, _ = tiny_analyser.advance([dialogue(2, 1)] * len(dialogues), memories)

    for lines, first, second in zip(dialogues, together, going_on, strict=True):
        [alone], _ = tiny_analyser.advance([lines + dialogue(2, 1)], [b""])
        torch.testing.assert_close(emotions(first + second), emotions(alone), atol=1e-3, rtol=0)
        torch.testing.assert_close(causes(first + second), causes(alone), atol=1e-3, rtol=0)


def test_what_was_said_before_and_by_whom_changes_the_reading(tiny_analyser):
    last = Line("great", "ana")
    histories = [[], [Line("late", "ana")], [Line("late", "ben")], [Line("thanks", "ben")]]

    readings, _ = tiny_analyser.advance([[*history, last] for history in histories], [b""] * 4)

    assert torch.pdist(emotions([each[-1] for each in readings])).min() > 1e-3


def test_a_first_message_can_be_left_to_the_encoder_while_later_ones_are_corrected(tmp_path):
    served = Served(Analyser.load(write_tiny_bundle(tmp_path, **ANCHORED), "cpu"))
    dialogues = [[Line("order late"), Line("why broken")]]

    whole, alone = served.whole(dialogues), served.own_heads(dialogues)

    first, second = abs(whole.emotions.rows - alone.emotions.rows).max(1)
    assert first < 1e-3 < second
    first, second = abs(whole.causes.of("none") - alone.causes.of("none"))
    assert first < 1e-3 < second


def test_memory_stops_growing(tiny_analyser):
    _, (short, long) = tiny_analyser.advance([dialogue(60, 60), dialogue(600, 300)], [b"", b""])

    assert size(long) - size(short) < 100


def test_a_short_conversation_keeps_only_the_history_and_the_speakers_that_it_has(tiny_analyser):
    _, (first, full) = tiny_analyser.advance([dialogue(1, 1), dialogue(60, 60)], [b"", b""])

    assert size(first) < size(full) / 5


@pytest.mark.parametrize("history", [2, 4, 16])
@pytest.mark.parametrize("batch", [3, 4, 16, 17])
def test_it_does_not_matter_where_batches_end(tmp_path, history, batch):
    analyser = Analyser.load(write_tiny_bundle(tmp_path, signals=True, history=history), "cpu")
    lines, memory, readings = dialogue(40, 5), b"", []

    for start in range(0, len(lines), batch):
        [new], [memory] = analyser.advance([lines[start : start + batch]], [memory])
        readings += new

    [whole], _ = analyser.advance([lines], [b""])
    for scores in (emotions, causes, lambda each: torch.tensor([it.signals["repeating"] for it in each])):
        torch.testing.assert_close(scores(readings), scores(whole), atol=1e-3, rtol=0)


def test_a_newcomer_to_a_full_table_replaces_whoever_has_been_silent_longest():
    speakers = Speakers()

    taken = [speakers.place(speaker, "user", capacity=2, history=5)[:2] for speaker in "abacb"]

    assert taken == [(1, True), (2, True), (1, False), (2, True), (1, True)]


def test_an_agent_and_a_customer_of_one_name_are_two_people():
    speakers = Speakers()

    *_, last = (speakers.place("Sam", role, capacity=9, history=3) for role in ("user", "agent", "user"))

    assert last.same_speaker == [True, False, True]


def test_a_newcomer_is_not_taken_for_whoever_had_their_slot():
    speakers = Speakers()

    *_, last = (speakers.place(speaker, "user", capacity=2, history=3) for speaker in "abc")

    assert last.same_speaker == [False, False, True]


def test_listeners_are_updated_as_by_a_gru_cell():
    cell, heard, listeners = torch.nn.GRUCell(6, 4), torch.randn(3, 6), torch.randn(3, 5, 4)

    expected = torch.stack([cell(heard, slot) for slot in listeners.unbind(1)], 1)

    torch.testing.assert_close(_listen(cell, heard, listeners), expected)
