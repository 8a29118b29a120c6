"""How pleasant each emotion is, from -1 to 1. With other labels, the default rules watch this."""

from collections.abc import Sequence

from torch import Tensor

from models.bundle import Bundle
from models.labels import VALENCE
from training.dialogues import TrainingError
from training.recipe import Recipe

_CLEAR = 0.3


def stated_valence(recipe: Recipe, emotions: Sequence[str], start: Bundle | None) -> dict[str, float]:
    if stray := set(recipe.valence or ()) - set(emotions):
        raise TrainingError(
            f"the recipe has a valence for {min(stray)!r}, but the emotions are {', '.join(emotions)}"
        )
    known = VALENCE | (start.config.valence if start else {}) | (recipe.valence or {})
    missing = [label for label in emotions if label not in known]
    if missing and recipe.valence is None and not start:
        # With every valence at 0, the default rules would never fire, and nothing would say why.
        raise TrainingError(f"give the recipe a [valence] table, from -1 to 1, for {', '.join(missing)}")
    return {label: known[label] for label in emotions if label in known}


def judged_valence(valences: Tensor, shares: Tensor) -> float:
    """-1, 0 or 1, like the default labels', from another bundle's valences of the lines that have a label."""
    mean = float(valences @ shares / shares.sum().clamp(min=1e-6))
    return 0.0 if abs(mean) < _CLEAR else mean / abs(mean)
