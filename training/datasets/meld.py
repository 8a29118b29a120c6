"""MELD (Poria et al. 2019): scenes of a sitcom."""

from collections import defaultdict
from pathlib import Path

from training.datasets.tables import read_csv
from training.dialogues import Dialogue, Line, Split

# Older copies hold Windows-1252 punctuation, saved as control characters.
_PUNCTUATION = str.maketrans("\x85\x91\x92\x93\x94\x96\x97", "…‘’“”–—")


def load(folder: Path, split: Split) -> list[Dialogue]:
    dialogues: dict[str, Dialogue] = defaultdict(list)
    for row in sorted(read_csv(folder / f"{split}_sent_emo.csv"), key=lambda row: int(row["Utterance_ID"])):
        line = Line(row["Utterance"].translate(_PUNCTUATION), row["Speaker"], emotion={row["Emotion"]: 1.0})
        dialogues[row["Dialogue_ID"]].append(line)
    return list(dialogues.values())
