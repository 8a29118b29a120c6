"""The order of the queue: open incidents first, then risk."""

import math

from agent.history.shapes import Level

HALF_LIFE_SECONDS = 6 * 3600
_FLOOR = {"critical": 0.8, "warning": 0.55}
_TIER = {"critical": 2_000_000, "warning": 1_000_000}  # beyond any rank without an incident
_LEAST_NEED = 0.02


def attention_of(level: Level, need: float) -> float:
    """From 0 to 1."""
    return round(_FLOOR[level] + 0.2 * need if level in _FLOOR else 0.5 * need, 3)


def rank_of(level: Level, need: float, seconds: float) -> float:
    """`seconds` is the time of the last message."""
    if level in _TIER:
        return _TIER[level] + round(need, 4) * 100_000 + seconds / 1e9
    # The logarithm of a need that halves with time, less the present, which is the same for all.
    return round(math.log2(need + _LEAST_NEED) + seconds / HALF_LIFE_SECONDS, 7)
