"""The model card's measures of signals and risk."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score, roc_auc_score

from training import datasets
from training.datasets import churn, maia, star
from training.dialogues import Dialogue, Line, Split
from training.evaluation.accuracy import Figures, lines_of, maia_turns
from training.evaluation.systems import Scores, System

_DECAY = 0.9
_TROUBLE = ("struggling", "wants_human", "leaving", "legal", "urgent", "hostile", "self_harm", "repeating")


def struggling(system: System, data: Path) -> Figures:
    for name, figure in maia_turns(data, lambda chats: system(chats).signals.of("struggling")):
        yield f"{name}, by `struggling`", figure


def leaving(system: System, data: Path) -> Figures:
    with datasets.reading("churn", data) as folder:
        texts = churn.lines(folder)
    scores = system([[Line(text)] for text in texts]).signals.of("leaving")
    yield "churn, `leaving`, AUROC", roc_auc_score(list(texts.values()), scores)


def hostile(system: System, data: Path, split: Split = "test") -> Figures:
    """Abusive is what most of its labellers call so."""
    lines = datasets.load("convabuse", data, split)
    truth = [line.signals["hostile"] > 0.5 for line in lines_of(lines)]
    yield "ConvAbuse, `hostile` at 0.5, F1", f1_score(truth, system(lines).signals.of("hostile") >= 0.5)


def written(system: System, data: Path) -> Figures:
    """Model-written lines are all that there is for some signals."""
    dialogues = datasets.load("written/signals", data, "test")
    signals, lines = system(dialogues).signals, lines_of(dialogues)
    for signal in signals.labels:
        truth = [line.signals.get(signal) == 1 for line in lines]
        yield f"model-written lines, `{signal}` at 0.5, F1", f1_score(truth, signals.of(signal) >= 0.5)


def risk(system: System, data: Path, split: Split = "test") -> Figures:
    """Against two simpler ways to rank conversations."""
    with datasets.reading("star", data) as folder:
        sets = {"STAR, annoyed users": star.dialogues(folder, split)}
    if split == "test":
        with datasets.reading("maia", data) as folder:
            chats = [chat for name in maia.FILES for chat in maia.chats(folder, name, english=False)]
        judged = ((chat, maia.verdict(chat)) for chat in chats)
        sets["MAIA, unhappy against calm chats"] = [(c, v == "unhappy") for c, v in judged if v != "mixed"]
    for name, labelled in sets.items():
        dialogues = [dialogue for dialogue, _ in labelled if dialogue]
        truth = [troubled for dialogue, troubled in labelled if dialogue]
        for way, peaks in ranked(system(dialogues), dialogues).items():
            yield f"{name}, AUROC, by {way}", roc_auc_score(truth, peaks)


def ranked(scores: Scores, dialogues: Sequence[Dialogue]) -> dict[str, list[float]]:
    """How high each dialogue gets, in each way."""

    def of_users(values: NDArray[np.float64]) -> list[list[float]]:
        rows = iter(values.tolist())
        return [[v for line, v in zip(d, rows, strict=False) if line.role == "user"] for d in dialogues]

    trouble = of_users(scores.signals.of(*_TROUBLE))
    return {
        "peak risk": [max(risks, default=0) for risks in of_users(scores.risk)],
        "a decaying sum of signals": [
            max(accumulate(values, lambda total, value: _DECAY * total + value), default=0)
            for values in trouble
        ],
        "the number of turns": [len(values) for values in trouble],
    }
