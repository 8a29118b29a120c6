"""Texts to token ids, and token ids to batches."""

import re
from collections.abc import Iterator, Sequence, Sized
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from models.base import BaseEncoder
from models.text import normalise

MOST_PIECES = 16
_CLOSING_PIECES = 4
_MOST_CHARACTERS_A_TOKEN = 8
_SENTENCE_END = re.compile(r"(?<=[.!?।])(?=\s)|(?<=[。！？])")


class Tokens(NamedTuple):
    text: str  # normalised, and cut to a bounded length
    pieces: list[list[int]]  # one, unless the text is longer than the encoder reads at once
    truncated: bool
    passages: Sequence[str] = ()  # the text of each piece, if there are several

    @property
    def ids(self) -> list[int]:
        """The text as one piece, with both of its ends."""
        first, *later = self.pieces
        return first[:-1] + later[-1][1:] if later else first


class Tokeniser:
    def __init__(self, base: BaseEncoder, max_tokens: int) -> None:
        self._tokenizer = Tokenizer.from_file(str(base.folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._max_tokens = max_tokens
        # Half of what the encoder could read: one angry sentence is lost among more.
        self._piece_tokens = max_tokens // 2

    def __call__(self, texts: Sequence[str]) -> list[Tokens]:
        """Past the bound, both ends stay: people open with the problem and close with how they feel."""
        reach = self._piece_tokens * _MOST_CHARACTERS_A_TOKEN
        opening, closing = (MOST_PIECES - _CLOSING_PIECES) * reach, _CLOSING_PIECES * reach
        whole = [normalise(text) for text in texts]
        cut = [t if len(t) <= opening + closing else f"{t[:opening]} {t[-closing:]}" for t in whole]
        tokens = []
        for original, text, encoding in zip(whole, cut, self._tokenizer.encode_batch_fast(cut), strict=True):
            ids = encoding.ids
            if len(ids) <= self._max_tokens:
                tokens.append(Tokens(text, [ids], text is not original))
                continue
            parts = self._split(text)
            truncated = text is not original or len(parts) > MOST_PIECES
            del parts[MOST_PIECES - _CLOSING_PIECES : max(len(parts), MOST_PIECES) - _CLOSING_PIECES]
            pieces = [[ids[0], *piece, ids[-1]] for _, piece in parts]
            tokens.append(Tokens(text, pieces, truncated, [passage for passage, _ in parts]))
        return tokens

    def spell(self, words: Sequence[str]) -> list[list[int]]:
        """The token ids of single words, as they are spelled inside a sentence."""
        return self._bare([f" {word}" for word in words])

    def _split(self, text: str) -> list[tuple[str, list[int]]]:
        """Passages with their ids: whole sentences where they fit."""
        room, sentences = self._piece_tokens - 2, _SENTENCE_END.split(text)
        parts: list[tuple[str, list[int]]] = []
        for sentence, whole in zip(sentences, self._bare(sentences), strict=True):
            for ids in (whole[start : start + room] for start in range(0, len(whole), room)):
                before, earlier = parts.pop() if parts and len(parts[-1][1]) + len(ids) <= room else ("", [])
                parts.append((before + sentence, earlier + ids))
        return parts

    def _bare(self, texts: Sequence[str]) -> list[list[int]]:
        return [each.ids for each in self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)]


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
