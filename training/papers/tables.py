"""The tables by name. Each trains the built-in recipe of that name, unless it is given another."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

from training.adaptation import begin
from training.dialogues import Split, TrainingError
from training.papers import adapting, ecrc, lysm
from training.papers.trials import Trials
from training.recipe import read_recipe

_TABLES: dict[str, Callable[[Trials, Path], str]] = {
    "meld": partial(lysm.table, ablations=True),
    "emorynlp": lysm.table,
    "dailydialog": partial(lysm.table, without_neutral=True),
    "iemocap": lysm.table,
    "esconv": ecrc.table,
    "ecc": ecrc.table,
    "wellness": ecrc.table,
    "korean": ecrc.table,
}


def make(
    name: str,
    recipe: str | None,
    data: Path,
    work: Path,
    out: Path,
    device: torch.device,
    split: Split,
    seeds: int,
) -> str:
    """The table as Markdown. Its pictures go to `out`."""
    if name == "maia":
        return adapting.table(read_recipe(recipe or "adapt"), data, work, device)
    if name not in _TABLES:
        raise TrainingError(f"unknown table {name!r}: choose from {', '.join(_TABLES)}, maia")
    trials = Trials(begin(read_recipe(recipe or name), data, work, device), data, split, range(seeds))
    if not any(line.emotion for line in trials.lines):  # and a missing file shows now, before the training
        raise TrainingError(f"the data in {data} has no labelled {split} split")
    return _TABLES[name](trials, out)
