"""How well a bundle agrees with a team's own labels."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from training.dialogues import LEAST_LABELS, Line
from training.evaluation.systems import Rows, Scores, Table

LEAST_OF_EACH = 3  # answers, yes and no
_DECIMALS = 3
_NOISE = 0.005  # one measure may fall by this much, where the others gain more
_THRESHOLDS = np.arange(1, 20) / 20


class Threshold(NamedTuple):
    """The one with the best F1."""

    setting: str  # as a rule takes it
    caught: float
    right: float


class Figure(NamedTuple):
    output: str  # "emotion", "cause", "risk" or a signal
    labels: int
    value: float
    threshold: Threshold | None = None


Figures = dict[str, Figure]  # by the measure's name


def figures(lines: Sequence[Line], scores: Scores, valence: Mapping[str, float]) -> Figures:
    """Those that the lines have enough labels for."""
    return {name: figure for name, figure in _measures(lines, scores, valence) if figure}


def gains(before: Figures, after: Figures) -> dict[str, float]:
    return {
        name: round(after[name].value - it.value, _DECIMALS) for name, it in before.items() if name in after
    }


def is_worse(before: Figures, after: Figures) -> bool:
    changes = gains(before, after).values()
    return round(sum(changes), _DECIMALS) < 0 or min(changes, default=0) < -_NOISE


def answers(lines: Sequence[Line], output: str) -> Rows:
    """1 for yes, 0 for no and NaN where unlabelled. Whoever needed someone is taken to be struggling."""
    if output == "risk":
        return np.array([line.risk for line in lines], dtype=float)
    implied = (line.risk if output == "struggling" else None for line in lines)
    return np.array(
        [line.signals.get(output, it) for line, it in zip(lines, implied, strict=True)], dtype=float
    )


def auroc(truth: NDArray[np.bool_], scores: Rows) -> float:
    """The chance that a yes scores higher than a no."""
    noes = np.sort(scores[~truth])
    beaten = sum(np.searchsorted(noes, scores[truth], side).mean() for side in ("left", "right"))
    return float(beaten / 2 / len(noes))


def _measures(
    lines: Sequence[Line], scores: Scores, valence: Mapping[str, float]
) -> Iterator[tuple[str, Figure | None]]:
    if scores.signals.labels:
        yield "risk, AUROC", _ranking("risk", answers(lines, "risk"), scores.risk, "min_risk = ")
    for signal in scores.signals.labels:
        truth = answers(lines, signal)
        yield f"{signal}, AUROC", _ranking(signal, truth, scores.signals.of(signal), "signal_threshold = ")
    emotions = [line.main_emotion if line.emotion else "" for line in lines]
    unhappy = [
        valence.get(label, 0) < 0 if label and line.role == "user" else None
        for label, line in zip(emotions, lines, strict=True)
    ]
    valences = scores.emotions.rows @ [valence.get(label, 0) for label in scores.emotions.labels]
    yield "emotion, weighted F1", _labelling("emotion", emotions, scores.emotions)
    yield "unhappy, AUROC", _ranking("emotion", np.array(unhappy, dtype=float), -valences, "max_valence = -")
    yield (
        "cause, weighted F1",
        _labelling("cause", [min(line.cause, default="") for line in lines], scores.causes),
    )


def _ranking(output: str, given: Rows, scores: Rows, setting: str) -> Figure | None:
    known = ~np.isnan(given)
    truth, scores = given[known] >= 0.5, scores[known]
    if len(truth) < LEAST_LABELS or min(truth.sum(), (~truth).sum()) < LEAST_OF_EACH:
        return None
    fired = scores >= _THRESHOLDS[:, None]
    right, alerts = (fired & truth).sum(1), fired.sum(1)
    f1 = right / (alerts + truth.sum())
    equals = np.flatnonzero(f1 == f1.max())
    best = equals[len(equals) // 2]
    caught, precision = right[best] / truth.sum(), right[best] / max(alerts[best], 1)
    threshold = Threshold(f"{setting}{_THRESHOLDS[best]:g}", caught, precision) if caught else None
    return Figure(output, len(truth), round(auroc(truth, scores), _DECIMALS), threshold)


def _labelling(output: str, given: Sequence[str], table: Table) -> Figure | None:
    if sum(map(bool, given)) < LEAST_LABELS or not table.labels:
        return None
    pairs = [pair for pair in zip(given, table.leaders, strict=True) if pair[0]]
    true, said = (Counter(column) for column in zip(*pairs, strict=True))
    right = Counter(label for label, leader in pairs if label == leader)
    f1 = sum(count * 2 * right[label] / (count + said[label]) for label, count in true.items()) / len(pairs)
    return Figure(output, len(pairs), round(f1, _DECIMALS))
