"""What is scored: a bundle as it is served, and its encoder's own heads with no history."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from models.analyser import Analyser, Reading
from models.pieces import Encoding, encode_whole
from training.dialogues import Dialogue
from training.vectors import VectorCache

_CONVERSATIONS_A_BATCH = 256

Rows = NDArray[np.float64]


@dataclass
class Table:
    """Probabilities, one row a line of the dialogues."""

    labels: Sequence[str]
    rows: NDArray[np.float64]

    def of(self, *labels: str) -> NDArray[np.float64]:
        return self.rows[:, [self.labels.index(label) for label in labels]].sum(1)  # type: ignore[no-any-return]

    @property
    def leaders(self) -> list[str]:
        return [self.labels[index] for index in self.rows.argmax(1)]


@dataclass
class Scores:
    emotions: Table
    causes: Table  # rows of zeros where a line has no cause
    signals: Table = field(default_factory=lambda: Table((), np.empty((0, 0))))
    risk: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))  # NaN where a line has none


System = Callable[[Sequence[Dialogue]], Scores]


class Served:
    """The serving path, except that a text which several measures share is encoded once."""

    def __init__(self, analyser: Analyser, cache: Path | None = None) -> None:
        self.analyser = analyser
        self._vectors = VectorCache(analyser.encoder, cache)
        analyser.encoder = self

    def encode(self, ids: Sequence[Sequence[int]]) -> torch.Tensor:
        return self._vectors.encode(ids).to(self.analyser.device)

    def read(self, dialogues: Sequence[Dialogue]) -> list[list[Reading]]:
        self.encode_all(dialogues)  # at once, for one progress bar
        readings = []
        for start in range(0, len(dialogues), _CONVERSATIONS_A_BATCH):
            batch = dialogues[start : start + _CONVERSATIONS_A_BATCH]
            readings += self.analyser.advance(batch, [b""] * len(batch))[0]
        return readings

    def whole(self, dialogues: Sequence[Dialogue]) -> Scores:
        return self.scores_of(self.read(dialogues))

    def scores_of(self, read: Sequence[Sequence[Reading]]) -> Scores:
        readings = [reading for of_dialogue in read for reading in of_dialogue]
        no_cause = [0.0] * len(self.analyser.causes)
        return self._scores(
            np.array([list(reading.emotions.values()) for reading in readings]),
            np.array([list(r.window.causes.values()) if r.window else no_cause for r in readings]),
            np.array([[*r.signals.values(), r.risk] for r in readings], dtype=float),
        )

    @torch.no_grad()
    def own_heads(self, dialogues: Sequence[Dialogue]) -> Scores:
        vectors, signals, _ = self.encode_all(dialogues)
        emotions, causes = (part.softmax(-1) for part in self.analyser.network.features.own(vectors))
        return self._scores(*(part.double().cpu().numpy() for part in (emotions, causes, signals.sigmoid())))

    @torch.no_grad()
    def encode_all(self, dialogues: Sequence[Dialogue]) -> Encoding:
        tokens = self.analyser.tokeniser([line.text for dialogue in dialogues for line in dialogue])
        return encode_whole(tokens, self, self.analyser.network.features)

    def _scores(self, emotions: Rows, causes: Rows, signals_and_risk: Rows) -> Scores:
        names = self.analyser
        signals = Table(names.signals, signals_and_risk[:, :-1])
        risk = signals_and_risk[:, -1:].sum(1)
        return Scores(Table(names.emotions, emotions), Table(names.causes, causes), signals, risk)
