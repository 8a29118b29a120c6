"""Labels as tensors, and the losses and scores over them. A row of zeros is unlabelled."""

from collections.abc import Collection, Mapping, Sequence
from math import nan

import torch
from sklearn.metrics import f1_score
from torch import Tensor

from training.dialogues import Line

_LOGIT_WEIGHT = 0.7


def emotion_targets(emotions: Sequence[Mapping[str, float]], labels: Sequence[str]) -> Tensor:
    return torch.tensor([[emotion.get(label, 0.0) for label in labels] for emotion in emotions])


def cause_targets(causes: Sequence[Collection[str]], labels: Sequence[str]) -> Tensor:
    return torch.tensor([[label in allowed for label in labels] for allowed in causes], dtype=torch.bool)


def signal_targets(lines: Sequence[Line], labels: Sequence[str]) -> Tensor:
    """The signals, then the risk, as in `OwnHeads.signal_logits`. Here what is unlabelled is NaN."""
    rows = [
        [*(line.signals.get(label, nan) for label in labels), nan if line.risk is None else line.risk]
        for line in lines
    ]
    return torch.tensor(rows)[:, : len(labels) + bool(labels)]


def signal_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Binary cross-entropy, summed over what is labelled."""
    known = ~targets.isnan()
    return torch.nn.functional.binary_cross_entropy_with_logits(
        logits[known], targets[known], reduction="sum"
    )


def emotion_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy, summed over the rows."""
    return -(targets * logits.log_softmax(-1)).sum()


def cause_loss(logits: Tensor, allowed: Tensor) -> Tensor:
    """The negative log-probability that the cause is any of those allowed, summed over the rows."""
    labelled = allowed.any(-1)
    return -logits[labelled].log_softmax(-1).masked_fill(~allowed[labelled], -torch.inf).logsumexp(-1).sum()


def teacher_loss(verdicts: Tensor, taught: Tensor, classes: Sequence[int]) -> Tensor:
    """Of two `OwnHeads.verdicts`, summed over the rows. `classes` counts the emotions and the causes."""
    sizes = [*classes, taught.shape[-1] - sum(classes)]
    *choices, (signals, shown) = zip(verdicts.split(sizes, -1), taught.split(sizes, -1), strict=True)
    # Probabilities say little about labels that are unlikely, and risk reads those too.
    loss = _LOGIT_WEIGHT * (verdicts - taught).square().mean(-1).sum() + signal_loss(signals, shown.sigmoid())
    return loss + sum(emotion_loss(logits, targets.softmax(-1)) for logits, targets in choices)


def weighted_f1(logits: Tensor, targets: Tensor) -> float | None:
    """Over the labelled rows, if any. Where several labels are as right, the one predicted counts."""
    labelled = targets.any(-1)
    if not labelled.any():
        return None
    predicted = logits[labelled].argmax(-1)
    truth = (targets[labelled] + 1e-4 * torch.nn.functional.one_hot(predicted, logits.shape[-1])).argmax(-1)
    return float(f1_score(truth.cpu(), predicted.cpu(), average="weighted"))
