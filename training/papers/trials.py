"""Conversation models trained again and again on one tuned encoder, and their scores as a table."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec

from models.analyser import Analyser
from models.network import Network
from training import checkpoints, datasets
from training.dialogues import Dialogue, Line, Split
from training.evaluation.systems import Served
from training.progress import say
from training.run import Run


@dataclass
class Trials:
    run: Run
    data: Path
    split: Split
    seeds: range

    @cached_property
    def dialogues(self) -> list[Dialogue]:
        names = (source.name for source in self.run.recipe.sources)
        return [dialogue for name in names for dialogue in datasets.load(name, self.data, self.split)]

    @cached_property
    def lines(self) -> list[Line]:
        return [line for dialogue in self.dialogues for line in dialogue]

    def served(self, fit: Callable[[Network, int], None], switches: dict[str, bool], seed: int) -> Served:
        """A model that is trained only by `fit`, and only once, then rounded as a bundle stores it."""
        run = self.run
        architecture = msgspec.structs.replace(run.config.architecture, **switches)
        bundle = run.untrained(architecture, seed)
        path = run.work / f"{fit.__name__}-{checkpoints.name_for((run.recipe, architecture, seed))}.pt"
        if not (weights := checkpoints.load(path)):
            say(f"Seed {seed}, {', '.join(f'{name} {on}' for name, on in switches.items()).lower()}")
            fit(bundle.network, seed)
            weights = {name: weight.half() for name, weight in bundle.network.state_dict().items()}
            checkpoints.save(weights, path)
        bundle.network.load_state_dict(weights)
        return Served(Analyser(bundle, run.base, run.encoder, run.device))


def spread(scores: Sequence[float]) -> str:
    """The mean in percent and, of several, the sample standard deviation."""
    mean = f"{100 * statistics.mean(scores):.2f}"
    return f"{mean} ± {100 * statistics.stdev(scores):.2f}" if len(scores) > 1 else mean


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))
