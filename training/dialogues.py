"""Labelled dialogues: what every loader returns."""

import zlib
from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec

from models.errors import ModelError

Split = Literal["train", "dev", "test"]
LEAST_LABELS = 10  # that a figure may rest on


class TrainingError(ModelError):
    """A recipe or its data cannot be used. The text says why, in one line."""


class Line(msgspec.Struct, frozen=True):
    """One utterance. An empty label means unlabelled."""

    text: str
    speaker: str = "user"
    role: str = "user"
    emotion: dict[str, float] = {}  # a distribution, since some sets give a text several emotions
    cause: frozenset[str] = frozenset()  # of the window that ends here; any one of these is right
    states_cause: bool = True  # False where the cause is only carried over from earlier lines
    signals: dict[str, float] = {}  # 0 to 1, for those that are labelled
    risk: float | None = None  # the speaker's, after this line

    @property
    def main_emotion(self) -> str:
        return max(self.emotion, key=self.emotion.__getitem__)

    @property
    def shown(self) -> set[str]:
        """The signals that it has."""
        return {name for name, value in self.signals.items() if value}

    @property
    def is_labelled(self) -> bool:
        return bool(self.emotion or self.cause or self.signals)


Dialogue = list[Line]


def distribution(weights: Iterable[tuple[str, float]]) -> dict[str, float]:
    totals: dict[str, float] = {}
    for label, weight in weights:
        totals[label] = totals.get(label, 0.0) + weight
    return {label: weight / sum(totals.values()) for label, weight in totals.items()}


def hold_out(dialogues: Sequence[Dialogue], split: Split, one_in: int = 10) -> list[Dialogue]:
    """Train or dev, for a set with no dev split. The text decides, so new rows move no old ones."""
    if split == "test":
        return []
    return [
        dialogue
        for dialogue in dialogues
        if (zlib.crc32(" ".join(line.text for line in dialogue).encode()) % one_in == 0) == (split == "dev")
    ]


def three_ways(dialogues: Sequence[Dialogue], split: Split) -> list[Dialogue]:
    """For a set with no splits at all: a seventh is test, and a tenth of the rest is dev."""
    if split == "test":
        return hold_out(dialogues, "dev", one_in=7)
    return hold_out(hold_out(dialogues, "train", one_in=7), split)
