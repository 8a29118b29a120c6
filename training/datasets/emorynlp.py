"""EmoryNLP (Zahiri and Choi 2018), in the CSV form that MELD's publisher gives."""

from collections import defaultdict
from pathlib import Path

from training.datasets.tables import read_csv
from training.dialogues import Dialogue, Line, Split


def load(folder: Path, split: Split) -> list[Dialogue]:
    """Its train split holds part of MELD's test split, so the two must never be pooled."""
    rows = read_csv(folder / f"emorynlp_{split}_final.csv")
    scenes: dict[tuple[str, ...], Dialogue] = defaultdict(list)
    for row in sorted(rows, key=lambda row: int(row["Utterance_ID"])):
        speaker = row["Speaker"].strip("[]'\"")  # written as a Python list
        line = Line(row["Utterance"], speaker, emotion={row["Emotion"].lower(): 1.0})
        scenes[row["Season"], row["Episode"], row["Scene_ID"]].append(line)
    return list(scenes.values())
