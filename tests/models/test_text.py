import pytest

from models.text import normalise
from models.tokens import by_length


@pytest.mark.parametrize(
    ("text", "read_as"),
    [
        ("see https://example.com/i-hate-this now", "see (link) now"),
        ("thanks @angry_bird, mail ana@example.com", "thanks @user, mail ana@example.com"),
        ("try ```\nkill -9\n``` first", "try (code) first"),
        ("2026-01-05 10:00:00 FATAL died\nValueError: bad\nthis is awful", "(log) this is awful"),
        ("WHERE IS MY ORDER", "*where is my order*!"),
        ("the USB port", "the USB port"),
        ("😡😡😡 👍🏽", "(enraged face) (thumbs up)"),
        ("nooooooo, 1000000?", "nooo, 1000000?"),
    ],
)
def test_chat_text_is_put_in_plain_words(text, read_as):
    assert normalise(text) == read_as


@pytest.mark.parametrize("repeats", [200, 15_000])
def test_a_long_text_is_read_from_both_ends_and_marked(tiny_analyser, repeats):
    tokeniser = tiny_analyser.tokeniser

    long, opening, closing = tokeniser([f"my order {'blah ' * repeats}so angry", "my order", "so angry"])

    assert (long.truncated, opening.truncated) == (True, False)
    assert len(long.ids) == 128
    assert long.ids[: len(opening.ids) - 1] == opening.ids[:-1]
    assert long.ids[1 - len(closing.ids) :] == closing.ids[1:]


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
