"""Texts to token ids, and token ids to batches."""

from collections.abc import Iterator, Sequence, Sized
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from models.base import BaseEncoder
from models.text import normalise

_MOST_CHARACTERS_A_TOKEN = 16


class Tokens(NamedTuple):
    text: str  # normalised, and cut to a bounded length
    ids: list[int]
    truncated: bool


class Tokeniser:
    def __init__(self, base: BaseEncoder, max_tokens: int) -> None:
        self._tokenizer = Tokenizer.from_file(str(base.folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._half = max_tokens // 2

    def __call__(self, texts: Sequence[str]) -> list[Tokens]:
        """A long text keeps both ends: people open with the problem and close with how they feel."""
        half, reach = self._half, self._half * _MOST_CHARACTERS_A_TOKEN
        whole = [normalise(text) for text in texts]
        cut = [text if len(text) <= 2 * reach else f"{text[:reach]} {text[-reach:]}" for text in whole]
        tokens = []
        for original, text, encoding in zip(whole, cut, self._tokenizer.encode_batch_fast(cut), strict=True):
            ids = encoding.ids
            if len(ids) > 2 * half:
                tokens.append(Tokens(text, ids[:half] + ids[-half:], True))
            else:
                tokens.append(Tokens(text, ids, text is not original))
        return tokens

    def pieces(self, words: Sequence[str]) -> list[list[int]]:
        """The token ids of single words, as they are spelled inside a sentence."""
        spaced = [f" {word}" for word in words]
        return [
            encoding.ids for encoding in self._tokenizer.encode_batch_fast(spaced, add_special_tokens=False)
        ]


def by_length(ids: Sequence[Sized], budget: int) -> Iterator[list[int]]:
    """Indices in groups of similar length, each within `budget` tokens once padded."""
    group: list[int] = []
    for index in sorted(range(len(ids)), key=lambda index: len(ids[index])):
        if group and (len(group) + 1) * len(ids[index]) > budget:
            yield group
            group = []
        group.append(index)
    if group:
        yield group


def pad(ids: Sequence[Sequence[int]]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Token ids and the mask of real tokens, both (batch, longest)."""
    lengths = np.array([len(row) for row in ids])
    mask = np.arange(lengths.max()) < lengths[:, None]
    padded = np.zeros(mask.shape, np.int64)
    padded[mask] = [token for row in ids for token in row]
    return padded, mask
