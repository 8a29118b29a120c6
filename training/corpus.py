"""A recipe's data, loaded, sampled and checked against its labels."""

import math
import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from models.config import BundleConfig
from models.labels import SIGNALS
from training import datasets
from training.dialogues import LEAST_LABELS, Dialogue, Line, Split, TrainingError
from training.recipe import DataSet, Recipe


@dataclass
class Part:
    source: DataSet
    train: list[Dialogue]  # shuffled
    dev: list[Dialogue]
    held_back: list[Dialogue] = field(default_factory=list)  # to compare an adapted bundle with its start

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
    signals: tuple[str, ...]

    @classmethod
    def load(cls, recipe: Recipe, data: Path, start: BundleConfig | None = None) -> "Corpus":
        parts = []
        for source in recipe.sources:
            train, dev = (_load(source, data, split, recipe.signals) for split in ("train", "dev"))
            for dialogues in (train, dev):
                random.Random(recipe.seed).shuffle(dialogues)
            held = _held_back(train) if start and not source.rehearse else 0
            parts.append(Part(source, train[held:], dev[: source.dev], train[:held]))
        found = label_counts(part for part in parts if not part.source.rehearse)
        emotions = _labels("emotion", set(found[0]), recipe.emotions, start.emotions if start else ())
        causes = _labels("cause", set(found[1]), recipe.causes, start.causes if start else ())
        if len(emotions) < 2:
            raise TrainingError(f"the data in {data} has fewer than two emotions")
        if len(causes) == 1:
            raise TrainingError(f"the data in {data} has one cause: label messages without it as `none`")
        if not any(line.emotion or line.cause for part in parts for d in part.dev for line in d):
            raise TrainingError(
                f"the data in {data} is too small to set labelled conversations aside as dev data"
            )
        if not all(any(use(part) for part in parts) for use in (Part.for_tuning, Part.for_context)):
            raise TrainingError("the recipe's `tune` and `context` leave nothing to train on")
        parts = [_within(part, emotions, causes) if part.source.rehearse else part for part in parts]
        signalled = any(line.signals for part in parts for dialogue in part.train for line in dialogue)
        if recipe.signals and not (signalled or start):
            raise TrainingError("the recipe asks for `signals`, and none of its sources labels them")
        return cls(parts, emotions, causes, SIGNALS if recipe.signals else ())

    @property
    def tuned_on(self) -> list[Part]:
        return [part for part in self.parts if part.source.tune]

    def describe(self) -> str:
        """The bundle's labels, with how many lines have each."""
        counts = label_counts(part for part in self.parts if not part.source.rehearse)
        return "\n".join(
            f"{kind}: {', '.join(f'{label} {count[label]:,}' for label in labels) or 'none'}"
            for kind, labels, count in zip(
                ("Emotions", "Causes"), (self.emotions, self.causes), counts, strict=True
            )
        )


def _load(source: DataSet, data: Path, split: Split, with_signals: bool) -> list[Dialogue]:
    if unknown := set(source.absent) - set(SIGNALS):
        raise TrainingError(f"{source.name}: `absent` names {min(unknown)!r}, which is no signal")
    absent = dict.fromkeys(source.absent, 0.0)

    def completed(line: Line) -> Line:
        return msgspec.structs.replace(line, signals=absent | line.signals if with_signals else {})

    return [[completed(line) for line in dialogue] for dialogue in datasets.load(source.name, data, split)]


def _held_back(dialogues: list[Dialogue]) -> int:
    """A fifth, unless that is too few to tell anything."""
    count = len(dialogues) // 5
    return count if sum(line.is_labelled for d in dialogues[:count] for line in d) >= LEAST_LABELS else 0


def label_counts(parts: Iterable[Part]) -> tuple[Counter[str], Counter[str]]:
    """Of the emotions, and of the causes."""
    lines = [
        line for part in parts for dialogue in part.train + part.dev + part.held_back for line in dialogue
    ]
    return Counter(e for line in lines for e in line.emotion), Counter(
        c for line in lines for c in line.cause
    )


def _labels(kind: str, found: set[str], declared: tuple[str, ...], known: tuple[str, ...]) -> tuple[str, ...]:
    """A bundle that is adapted keeps its `known` labels, unless the data brings one that it lacks."""
    if declared and (unknown := found - set(declared)):
        raise TrainingError(f"the data has the {kind} {min(unknown)!r}, which the recipe does not list")
    return tuple(dict.fromkeys(declared)) or (known if found <= set(known) else tuple(sorted(found)))


def _within(part: Part, emotions: tuple[str, ...], causes: tuple[str, ...]) -> Part:
    """Its emotions, and its causes, are rehearsed only if the bundle has every one of them."""
    its_emotions, its_causes = label_counts([part])
    unlabelled: dict[str, object] = {}
    if its_emotions.keys() - emotions:
        unlabelled["emotion"] = {}
    if its_causes.keys() - causes:
        unlabelled["cause"] = frozenset()
    train, dev = (
        [[msgspec.structs.replace(line, **unlabelled) for line in dialogue] for dialogue in dialogues]
        for dialogues in (part.train, part.dev)
    )
    return (
        Part(part.source, train, dev)
        if any(line.is_labelled for d in train for line in d)
        else Part(part.source, [], [])
    )
