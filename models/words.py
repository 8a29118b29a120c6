"""ECRC's features of an utterance's words: length, part-of-speech variety and the top TF-IDF words."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate

import torch
from torch import Tensor

from models.taggers import Tagger
from models.tokens import Tokeniser

TOP_WORDS = 3
COUNTS = 2
_FEWEST_TEXTS = 3  # rarer words are left out: they would swell the bundle, and may be someone's name


def inverse_frequencies(texts: Iterable[str], tagger: Tagger) -> dict[str, float]:
    documents = [{word for word, _ in tagger(text)} for text in texts]
    frequencies = Counter(word for words in documents for word in words)
    return {
        word: round(math.log(len(documents) / count), 2)
        for word, count in sorted(frequencies.items())
        if count >= _FEWEST_TEXTS
    }


class WordFeatures:
    """The base encoder's token vectors stand in for word2vec, so no word is out of vocabulary."""

    def __init__(self, tagger: Tagger, idf: dict[str, float], tokeniser: Tokeniser, vectors: Tensor) -> None:
        self._tagger, self._idf, self._tokeniser, self._vectors = tagger, idf, tokeniser, vectors
        self._rarest = max(idf.values(), default=1.0)

    def __call__(self, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        """The counts (texts, 2), and the top words' vectors (texts, 3, width), zero where words are few."""
        counts, words = [], []
        for text in texts:
            tagged = self._tagger(text)
            counts.append((len(tagged), len({tag for _, tag in tagged})))
            words += self.top_words([word for word, _ in tagged])
        pieces = self._tokeniser.spell([word or "" for word in words])
        pieces = [ids if word else [] for word, ids in zip(words, pieces, strict=True)]
        vectors = torch.nn.functional.embedding_bag(
            torch.tensor([piece for ids in pieces for piece in ids], dtype=torch.long),
            self._vectors,
            torch.tensor([0, *accumulate(map(len, pieces[:-1]))]),
        )
        # Raw counts would outweigh every other feature of a long message.
        return torch.tensor(counts).log1p(), vectors.float().unflatten(0, (-1, TOP_WORDS))

    def top_words(self, words: Sequence[str]) -> list[str | None]:
        scores = {word: count * self._idf.get(word, self._rarest) for word, count in Counter(words).items()}
        top = heapq.nlargest(TOP_WORDS, scores, key=scores.__getitem__)
        return [*top, *[None] * (TOP_WORDS - len(top))]
