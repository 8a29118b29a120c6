"""A strongly penalised linear correction to one of the encoder's own heads, which it is then folded into."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from models.analyser import Reading
from models.network import Features
from training.dialogues import Dialogue
from training.evaluation.systems import Served
from training.learning.figures import answers

PENALTY = 300.0  # on standardised vectors, beside a loss that is summed: more labels move the head further
_RESCALING = 5.0  # trusting the whole head more, or less, is cheaper than any other change
_SMALLEST = 1e-6


class Lesson(NamedTuple):
    """One output's labels, a row a message. A yes or no is one column."""

    vectors: Tensor
    logits: Tensor  # the bundle's own
    targets: Tensor
    weights: Tensor

    def fit(self, rows: Tensor, head: Tensor) -> Tensor:
        """The correction to a head of `head_of`, from these rows alone."""
        vectors, logits, targets, weights = (field[rows & (self.weights > 0)] for field in self)
        free, trust = torch.zeros_like(head, requires_grad=True), torch.zeros((), requires_grad=True)
        optimiser = torch.optim.LBFGS([free, trust], max_iter=60, line_search_fn="strong_wolfe")

        def change() -> Tensor:
            return free + _RESCALING * trust * head

        def loss() -> Tensor:
            optimiser.zero_grad()
            errors = -(_against_no(logits + vectors @ change().T).log_softmax(-1) * targets).sum(-1)
            (total := weights @ errors + PENALTY / 2 * (free.square().sum() + trust.square())).backward()
            return total

        optimiser.step(loss)
        return change().detach()


@torch.no_grad()
def lessons(served: Served, dialogues: Sequence[Dialogue], outputs: Sequence[str]) -> dict[str, Lesson]:
    analyser, lines = served.analyser, [line for dialogue in dialogues for line in dialogue]
    readings = [reading for of_dialogue in served.read(dialogues) for reading in of_dialogue]
    encoding = served.encode_all(dialogues)
    vectors = analyser.network.features.standard(encoding.vectors).cpu()
    users = torch.tensor([line.role == "user" for line in lines])

    def lesson(output: str) -> Lesson:
        if output == "emotion":
            scores = torch.tensor([list(reading.emotions.values()) for reading in readings])
            given = [[line.emotion.get(label, 0.0) for label in analyser.emotions] for line in lines]
            return _lesson(vectors, _logits(scores), torch.tensor(given), users)
        if output == "cause":
            none = [0.0] * len(analyser.causes)
            scores = torch.tensor([list(it.window.causes.values()) if it.window else none for it in readings])
            given = [[float(label in line.cause) for label in analyser.causes] for line in lines]
            return _lesson(_by_evidence(vectors, readings), _logits(scores), torch.tensor(given), users)
        yes = torch.tensor(answers(lines, output)).float()
        logits = encoding.signals[:, (*analyser.signals, "risk").index(output), None].cpu()
        return _lesson(vectors, logits, torch.stack([1 - yes, yes], 1).nan_to_num(), users)

    return {output: lesson(output) for output in outputs}


@torch.no_grad()
def fold_in(features: Features, signals: Sequence[str], changes: Mapping[str, Tensor]) -> None:
    """Rounded as a bundle stores it, so that what is scored is what is written."""
    for output, change in changes.items():
        head, rows = _place(features, signals, output)
        weight = (head.weight[rows] + change.to(features.scale) / features.scale).half().float()
        head.bias[rows] = (head.bias[rows] - (weight - head.weight[rows]) @ features.centre).half()
        head.weight[rows] = weight


def head_of(features: Features, signals: Sequence[str], output: str) -> Tensor:
    """Its weights on standardised vectors, (columns, width)."""
    head, rows = _place(features, signals, output)
    return (head.weight[rows] * features.scale).detach().cpu()


def _place(features: Features, signals: Sequence[str], output: str) -> tuple[nn.Linear, slice]:
    own, emotions = features.own, features.own.sizes[0]
    if own.signals and output in (names := [*signals, "risk"]):
        return own.signals, slice(names.index(output), names.index(output) + 1)
    return own.linear, slice(emotions) if output == "emotion" else slice(emotions, None)


def _lesson(vectors: Tensor, logits: Tensor, given: Tensor, users: Tensor) -> Lesson:
    """A user's unlabelled message counts as right: mistakes alone would teach that it is always wrong."""
    is_labelled = given.any(-1)
    targets = given.where(is_labelled[:, None], _against_no(logits).softmax(-1))
    return Lesson(vectors, logits, targets, (is_labelled | users).float())


def _by_evidence(vectors: Tensor, readings: Sequence[Reading]) -> Tensor:
    """A cause belongs to a window. Its correction goes to the messages that the cause rested on."""
    mixed = vectors.clone()
    for row, reading in enumerate(readings):
        if window := reading.window:
            mixed[row] = torch.tensor(window.evidence) @ vectors[row + 1 - len(window.evidence) : row + 1]
    return mixed


def _logits(probabilities: Tensor) -> Tensor:
    return probabilities.clamp(min=_SMALLEST).log()


def _against_no(logits: Tensor) -> Tensor:
    """A yes or no as a choice between two."""
    return nn.functional.pad(logits, (1, 0)) if logits.shape[1] == 1 else logits
