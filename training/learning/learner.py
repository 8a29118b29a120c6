"""Finding out which corrections help, on conversations that they have not seen."""

import copy
import random
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import torch
from torch import Tensor

from models.bundle import Bundle
from models.config import BundleConfig
from training.datasets import written
from training.dialogues import LEAST_LABELS, Dialogue, Line, TrainingError
from training.evaluation.systems import Served
from training.learning.correction import fold_in, head_of, lessons
from training.learning.figures import LEAST_OF_EACH, Figures, figures, gains, is_worse

PARTS = 5  # each is held back once
_CONTEXT = 16  # unlabelled messages that are read before a labelled one
_SHIPPED_LINES, _SHIPPED_WEIGHT = 300, 0.3
# `repeating` is not read off a head, and no number of false alarms should make a bundle deaf to self-harm.
FIXED_SIGNALS = ("repeating", "self_harm")


class Result(NamedTuple):
    before: Figures
    after: Figures
    changes: dict[str, Tensor]  # by output; empty if nothing helped
    refused: dict[str, tuple[Figures, Figures]]  # the other outputs: without their correction, and with it


def learn(served: Served, dialogues: Sequence[Dialogue]) -> Result:
    """One output after another: its correction is kept if it helps that output and harms none."""
    config = served.analyser.config
    _check_labels(dialogues, config)
    parts = _parts(dialogues)
    lines = [line for part in parts for dialogue in part for line in dialogue]

    def scored(changes: Sequence[Mapping[str, Tensor]]) -> Figures:
        """Each part is read with its own changes."""
        own = (features := served.analyser.network.features).own
        readings, untouched = [], copy.deepcopy(own.state_dict())
        for part, of_part in zip(parts, changes, strict=True):
            fold_in(features, config.signals, of_part)
            readings += served.read(part)
            own.load_state_dict(untouched)
        return figures(lines, served.scores_of(readings), config.valence)

    served.encode_all([lines])
    kept: list[dict[str, Tensor]] = [{} for _ in parts]
    before = after = scored(kept)
    outputs = list(dict.fromkeys(it.output for it in before.values() if it.output not in FIXED_SIGNALS))
    if not outputs:
        raise TrainingError(
            f"there are too few labels to learn from: give {LEAST_LABELS} or more of one kind, and of those "
            f"that are yes or no, {LEAST_OF_EACH} or more of each"
        )

    groups = [*parts, _shipped_lines()]
    part_of_row = torch.tensor([number for number, group in enumerate(groups) for d in group for _ in d])
    changes, refused = {}, {}
    for output, lesson in lessons(served, [d for group in groups for d in group], outputs).items():
        lesson.weights[part_of_row == PARTS] *= _SHIPPED_WEIGHT
        head = head_of(served.analyser.network.features, config.signals, output)
        trial = [of_part | {output: lesson.fit(part_of_row != n, head)} for n, of_part in enumerate(kept)]
        tried = scored(trial)
        own_gain = sum(gain for name, gain in gains(after, tried).items() if tried[name].output == output)
        if own_gain <= 0 or is_worse(after, tried) or is_worse(before, tried):
            refused[output] = after, tried
        else:
            kept, after, changes[output] = trial, tried, lesson.fit(part_of_row >= 0, head)
    return Result(before, after, changes, refused)


def corrected(start: Bundle, changes: Mapping[str, Tensor]) -> Bundle:
    network = copy.deepcopy(start.network)
    fold_in(network.features, start.config.signals, changes)
    return Bundle(msgspec.structs.replace(start.config, name="learned"), start.adapters, network, start.idf)


def _check_labels(dialogues: Sequence[Dialogue], config: BundleConfig) -> None:
    lines = [line for dialogue in dialogues for line in dialogue]
    emotions, causes = (
        {it for line in lines for it in line.emotion},
        {it for line in lines for it in line.cause},
    )
    for kind, given, known in (("emotion", emotions, config.emotions), ("cause", causes, config.causes)):
        if unknown := given - set(known):
            raise TrainingError(
                f"the bundle has no {kind} {min(unknown)!r}; it has {', '.join(known) or 'none'}. "
                "For labels of your own, use `moodwire train adapt`"
            )
    if not (emotions or causes or config.signals) and any(map(_is_labelled, lines)):
        raise TrainingError("this bundle gives no signals or risk, so it can learn only emotions and causes")


def _parts(dialogues: Sequence[Dialogue]) -> list[list[Dialogue]]:
    """Whole conversations. Only where there are a few long channels are their stretches dealt out singly."""
    groups = [stretches for dialogue in dialogues if (stretches := list(_stretches(dialogue)))]
    if len(groups) < PARTS:
        groups = [[stretch] for stretches in groups for stretch in stretches]
    if len(groups) < PARTS:
        raise TrainingError(
            f"only {len(groups)} conversations have labels, and it takes {PARTS} to hold some back"
        )
    groups.sort(key=lambda stretches: [line.text for line in stretches[0]])  # a file's order changes nothing
    random.Random(0).shuffle(groups)
    return [[stretch for stretches in groups[n::PARTS] for stretch in stretches] for n in range(PARTS)]


def _stretches(dialogue: Dialogue) -> Iterator[Dialogue]:
    """The labelled messages, with enough before them to read them as they were read."""
    start = end = 0
    for place in (place for place, line in enumerate(dialogue) if _is_labelled(line)):
        if place - _CONTEXT > end:
            if end:
                yield dialogue[start:end]
            start = place - _CONTEXT
        end = place + 1
    if end:
        yield dialogue[start:end]


def _is_labelled(line: Line) -> bool:
    return line.is_labelled or line.risk is not None


def _shipped_lines() -> list[Dialogue]:
    """Without labels: they hold the bundle steady on matters that a team's few messages never touch."""
    dialogues = written.load(Path(), "dev") + written.load(Path(), "dev", "signals")
    texts = sorted({line.text for dialogue in dialogues for line in dialogue if line.role == "user"})
    return [[Line(text)] for text in random.Random(0).sample(texts, _SHIPPED_LINES)]
