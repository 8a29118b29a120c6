"""A recipe's data, loaded, sampled and checked against its labels."""

import math
import random
from dataclasses import dataclass
from pathlib import Path

from training import datasets
from training.dialogues import Dialogue, TrainingError
from training.recipe import Recipe, Source


@dataclass
class Part:
    source: Source
    train: list[Dialogue]  # shuffled
    dev: list[Dialogue]

    def for_tuning(self) -> list[Dialogue]:
        passes = self.source.tune
        return (self.train * math.ceil(passes))[: round(passes * len(self.train))]

    def for_context(self) -> list[Dialogue]:
        """From the other end than `for_tuning`: on rows that it has not seen, the encoder errs as in use."""
        return self.train[::-1][: round(self.source.context * len(self.train))]


@dataclass
class Corpus:
    parts: list[Part]
    emotions: tuple[str, ...]
    causes: tuple[str, ...]

    @classmethod
    def load(cls, recipe: Recipe, data: Path) -> "Corpus":
        parts = []
        for source in recipe.sources:
            train, dev = datasets.load(source.name, data, "train"), datasets.load(source.name, data, "dev")
            for dialogues in (train, dev):
                random.Random(recipe.seed).shuffle(dialogues)
            parts.append(Part(source, train, dev[: source.dev]))
        lines = [line for part in parts for dialogue in part.train + part.dev for line in dialogue]
        emotions = _labels("emotion", {label for line in lines for label in line.emotion}, recipe.emotions)
        causes = _labels("cause", {label for line in lines for label in line.cause}, recipe.causes)
        if len(emotions) < 2:
            raise TrainingError(f"the data in {data} has fewer than two emotions")
        if not any(
            line.emotion or line.cause for part in parts for dialogue in part.dev for line in dialogue
        ):
            raise TrainingError(
                f"the data in {data} is too small to set labelled conversations aside as dev data"
            )
        return cls(parts, emotions, causes)


def _labels(kind: str, found: set[str], declared: tuple[str, ...]) -> tuple[str, ...]:
    if declared and (unknown := found - set(declared)):
        raise TrainingError(f"the data has the {kind} {min(unknown)!r}, which the recipe does not list")
    return declared or tuple(sorted(found))
