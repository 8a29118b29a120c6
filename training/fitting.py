"""The loop that the conversation models share, and calibration."""

import copy
import statistics
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import torch
from torch import Tensor, nn

from training.progress import say, tracked
from training.recipe import Fitting

Batch = TypeVar("Batch")


def fit(
    name: str,
    model: nn.Module,
    settings: Fitting,
    batches: Callable[[], Sequence[Batch]],
    loss: Callable[[Batch], Tensor],
    dev_scores: Callable[[], Iterable[float | None]],
) -> None:
    """Leaves `model` in evaluation mode, with the mean weights of the epochs that did best on dev data."""
    learned = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(learned, weight_decay=0.05, fused=True)
    epochs = []
    for epoch in tracked(range(settings.epochs), f"Training {name}"):
        model.train()
        of_epoch = batches()
        for number, batch in enumerate(of_epoch):
            optimiser.param_groups[0]["lr"] = settings.rate * (
                1 - (epoch + number / len(of_epoch)) / settings.epochs
            )
            loss(batch).backward()
            nn.utils.clip_grad_norm_(learned, 2.0)
            optimiser.step()
            optimiser.zero_grad()
        model.eval()
        with torch.no_grad():
            score = statistics.mean([score for score in dev_scores() if score is not None] or [0.0])
        say(f"{name}, epoch {epoch + 1}: dev score {100 * score:.1f}")
        epochs.append((score, copy.deepcopy(model.state_dict())))
    best = [weights for _, weights in sorted(epochs, key=lambda epoch: epoch[0])[-settings.averaged :]]
    model.load_state_dict({name: torch.stack([each[name] for each in best]).mean(0) for name in best[0]})


def best_temperature(loss_at: Callable[[float], Tensor]) -> float:
    """What to divide logits by, so that a confidence of 0.8 is right four times in five (Guo et al. 2017)."""
    candidates = sorted(torch.logspace(-0.5, 0.7, 61).tolist(), key=lambda temperature: abs(temperature - 1))
    return float(min(candidates, key=lambda temperature: float(loss_at(temperature))))
