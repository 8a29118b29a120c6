"""BRIGHTER (Muhammad et al. 2025): social posts in many languages, with any number of emotions each."""

from pathlib import Path

from training.datasets.tables import read_csv
from training.dialogues import Dialogue, Line, Split, distribution

# Its disgust is mostly moral and comes with anger; chat calls that anger.
_WEIGHTS = {"anger": 2.0, "disgust": 0.7, "fear": 1.0, "joy": 1.0, "sadness": 1.0, "surprise": 0.7}


def load(folder: Path, split: Split, language: str) -> list[Dialogue]:
    dialogues = []
    for row in read_csv(folder / split / f"{language}.csv"):
        felt = [(label, weight) for label, weight in _WEIGHTS.items() if row.get(label) == "1"]
        dialogues.append([Line(row["text"], emotion=distribution(felt or [("neutral", 1)]))])
    return dialogues
