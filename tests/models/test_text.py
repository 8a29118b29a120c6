import pytest
import torch

from models.analyser import Analyser
from models.pieces import encode_whole
from models.text import normalise, span_of
from models.tokens import MOST_PIECES, by_length
from tests.support.bundles import write_tiny_bundle


@pytest.mark.parametrize(
    ("text", "read_as"),
    [
        ("see https://example.com/i-hate-this now", "see (link) now"),
        ("thanks @angry_bird, mail ana@example.com", "thanks @user, mail ana@example.com"),
        ("try ```\nkill -9\n``` first", "try (code) first"),
        ("``` does nothing. We are leaving", "``` does nothing. We are leaving"),
        ("2026-01-05 10:00:00 FATAL died\nValueError: bad\nthis is awful", "(log) this is awful"),
        ("TypeError: x is undefined. Third time today. Fix it", "(log) Third time today. Fix it"),
        ("[ERROR] sync failed <- again, useless", "(log) again, useless"),
        ("KeyError: 'id' - schon wieder kaputt", "(log) schon wieder kaputt"),
        ("TypeError: again and we are leaving", "(log) TypeError: again and we are leaving"),
        ("ValueError: who wrote this?!", "(log) ValueError: who wrote this?!"),
        (
            "[INFO] ok\n2026-01-05 10:00:00 I want a refund\n[INFO] ok",
            "(log) 2026-01-05 10:00:00 I want a refund",
        ),
        ("[ERROR] I/O failed. Giving up\n[FATAL] no module my.app, waiting... done", "(log)"),
        ("WHERE IS MY ORDER", "*where is my order*!"),
        ("the USB port", "the USB port"),
        ("😡😡😡 👍🏽", "(enraged face) (thumbs up)"),
        ("nooooooo, 1000000?", "nooo, 1000000?"),
    ],
)
def test_chat_text_is_put_in_plain_words(text, read_as):
    assert normalise(text) == read_as


@pytest.mark.parametrize(
    "unit",
    ["A'", "''A", "AB ", "A, ", "@-", "at a.", "> \n", "2026:\n", "😡👍", "Am schrieb 2026\n", "[INFO] i' -"],
)
def test_a_hostile_text_at_the_limit_is_cleaned_without_freezing(unit):
    assert len(normalise(unit * (100_000 // len(unit)) + " end").split()[-1]) == len("end")


def test_a_long_text_is_read_whole_in_pieces_that_end_with_sentences(tiny_analyser):
    text = f"{'it is oak. ' * 30}so angry! {'it is pine. ' * 30}"

    long, angry, stop = tiny_analyser.tokeniser([text, "so angry!", "."])

    assert not long.truncated
    assert all(len(piece) <= 64 and piece[-2] in (stop.ids[1], angry.ids[-2]) for piece in long.pieces)
    assert any(set(angry.ids) <= set(piece) for piece in long.pieces[1:-1])


@pytest.mark.parametrize("repeats", [1000, 15_000])
def test_a_text_past_the_bound_is_read_from_both_ends_and_marked(tiny_analyser, repeats):
    tokeniser = tiny_analyser.tokeniser

    long, opening, closing = tokeniser([f"my order {'blah ' * repeats}. so angry", "my order", "so angry"])

    assert (long.truncated, opening.truncated) == (True, False)
    assert len(long.pieces) == MOST_PIECES
    assert long.ids[: len(opening.ids) - 1] == opening.ids[:-1]
    assert long.ids[1 - len(closing.ids) :] == closing.ids[1:]


def test_a_long_text_has_the_strongest_signals_of_its_pieces(tmp_path):
    analyser = Analyser.load(write_tiny_bundle(tmp_path, signals=True), "cpu")
    features, tokens = (
        analyser.network.features,
        analyser.tokeniser(["hi", "it is oak. " * 30 + "no way! " * 30]),
    )

    with torch.no_grad():
        whole = encode_whole(tokens, analyser.encoder, features)
        pieces = features.own.signal_logits(analyser.encoder.encode(tokens[1].pieces))

    legal = analyser.signals.index("legal")
    assert float(whole.signals[1, legal]) == pytest.approx(float(pieces[:, legal].max()), abs=1e-5)
    torch.testing.assert_close(whole.vectors[0], analyser.encoder.encode([tokens[0].ids])[0])


def test_a_passage_is_found_in_the_text_as_it_was_written():
    text = "See https://example.com/a.\n\nIt is oak. WHERE IS MY DESK"

    start, _ = span_of(normalise(text).partition("oak.")[2], text)

    assert text[start:] == "WHERE IS MY DESK"


def test_a_passage_is_found_across_any_gap_and_not_within_a_word():
    text = f"Also we left. So{' ' * 40}we left"

    assert span_of("So we left", text)[0] == text.index("So")


def test_batches_keep_within_their_token_budget_and_hold_every_text():
    ids = [[0] * length for length in (9, 1, 30, 2, 9, 3)]

    assert list(by_length(ids, budget=20)) == [[1, 3, 5], [0, 4], [2]]


def test_words_give_their_counts_and_the_vectors_of_the_three_rarest(tiny_analyser):
    counts, vectors = tiny_analyser.words(["the order arrived broken", "hi", ""])

    assert tiny_analyser.words.top_words(["the", "the", "order", "broken", "late"]) == [
        "order",
        "broken",
        "late",
    ]
    assert counts.expm1().round().tolist() == [[4, 4], [1, 1], [0, 0]]
    assert vectors.any(-1).sum(1).tolist() == [3, 1, 0]
