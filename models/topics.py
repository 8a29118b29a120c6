"""Topics that a user defines by a few examples each, matched with no training."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]  # unit vectors, as `Analyser.topics` gives

# A logistic regression on `Topics.clues`, fitted by tests/benchmarks/topic_weights.py.
_WEIGHTS, _BIAS = np.array([13.9, -6.7, -11.6]), -2.0
_USUAL_AGREEMENT = 0.5  # counts as one more pair of examples, so that one or two are enough to go on
_CLOSEST_SHARE = 0.3  # of the likeness; the rest is the cosine to the examples' centre
_CLEAR_LEAD = 0.02  # in likeness


class Topics:
    def __init__(self, examples: Mapping[str, Sequence[str]], encode: Callable[[list[str]], Vectors]) -> None:
        self.names = tuple(examples)
        counts = np.array([len(texts) for texts in examples.values()])
        self._examples = _evened(encode([text for texts in examples.values() for text in texts]))
        self._firsts = list(accumulate(counts[:-1], initial=0))
        sums = np.add.reduceat(self._examples, self._firsts)
        lengths = np.linalg.norm(sums, axis=1)
        self._centres = sums / lengths[:, None]
        cosines_of_pairs, pairs = (lengths**2 - counts) / 2, counts * (counts - 1) / 2
        self._agreement = (cosines_of_pairs + _USUAL_AGREEMENT) / (pairs + 1)
        self._kinship = (self._centres @ self._centres.T).clip(0) ** 1.5

    def match(self, vector: Vectors) -> dict[str, float]:
        """Each topic's own probability: a message may be about none, or several."""
        probabilities = 1 / (1 + np.exp(-(self.clues(vector) @ _WEIGHTS + _BIAS)))
        return dict(zip(self.names, probabilities.tolist(), strict=True))

    def clues(self, vector: Vectors) -> NDArray[np.float64]:
        """For each topic, (topics, 3):

        - the message's likeness to the examples;
        - how much the examples agree, since a narrow topic asks for a closer message than a broad one;
        - whether a kindred topic fits better, which would explain the likeness away.
        """
        evened = _evened(vector)
        to_closest = np.maximum.reduceat(self._examples @ evened, self._firsts)
        likeness = (1 - _CLOSEST_SHARE) * (self._centres @ evened) + _CLOSEST_SHARE * to_closest
        best = likeness.argmax()
        outdone = ((likeness[best] - likeness) / _CLEAR_LEAD).clip(max=1) * self._kinship[best]
        return np.stack([likeness, self._agreement, outdone], 1)


def _evened(vectors: Vectors) -> NDArray[np.float64]:
    """The axes come largest first. Raising the later ones lets a message's second subject show."""
    raised = vectors * (np.arange(vectors.shape[-1]) + 5.0) ** 0.15
    return np.asarray(raised / np.linalg.norm(raised, axis=-1, keepdims=True), np.float64)
