"""ECRC's windows as text, and the score that the graph and the baselines share."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from sklearn.metrics import f1_score

from models.config import WINDOW
from training.dialogues import Dialogue


class Window(NamedTuple):
    row: int  # of its last line, among all lines
    texts: list[str]
    emotion: str  # empty where unlabelled
    cause: str


class Labels(NamedTuple):
    emotions: list[str]
    causes: list[str]


def windows_of(dialogues: Sequence[Dialogue]) -> list[Window]:
    """Those that end with a user's labelled line."""
    windows, rows = [], count()
    for dialogue in dialogues:
        for (end, line), row in zip(enumerate(dialogue, 1), rows, strict=False):
            if line.role == "user" and (line.emotion or line.cause):
                texts = [each.text for each in dialogue[max(end - WINDOW, 0) : end]]
                emotion = line.main_emotion if line.emotion else ""
                windows.append(Window(row, texts, emotion, min(line.cause, default="")))
    return windows


def truth_of(windows: Sequence[Window]) -> Labels:
    return Labels([window.emotion for window in windows], [window.cause for window in windows])


def f1_scores(windows: Sequence[Window], predicted: Labels) -> list[float]:
    """Of the emotions, and of the causes."""
    return [labelled_f1(*task) for task in zip(truth_of(windows), predicted, strict=True)]


def labelled_f1(truth: Sequence[str], predicted: Sequence[str]) -> float:
    pairs = [(right, said) for right, said in zip(truth, predicted, strict=True) if right]
    return float(f1_score(*zip(*pairs, strict=True), average="weighted")) if pairs else 0.0
