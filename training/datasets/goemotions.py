"""GoEmotions (Demszky et al. 2020): Reddit comments."""

from pathlib import Path

from training.datasets.tables import read_lines
from training.dialogues import Dialogue, Line, Split, distribution

# The publisher's own map makes curiosity surprise and approval joy, which is wrong for a question or an
# "ok" in chat. Remorse is left out: it marks every "sorry", and would make routine apologies sad.
_FOLDED = {
    "neutral": "neutral approval caring confusion curiosity desire optimism realization",
    "joy": "admiration amusement excitement gratitude joy love pride relief",
    "surprise": "surprise",
    "anger": "anger annoyance disapproval",
    "sadness": "disappointment embarrassment grief sadness",
    "disgust": "disgust",
    "fear": "fear nervousness",
}
_OURS = {theirs: ours for ours, names in _FOLDED.items() for theirs in names.split()}


def load(folder: Path, split: Split) -> list[Dialogue]:
    names = read_lines(folder / "emotions.txt")
    dialogues = []
    for row in read_lines(folder / f"{split}.tsv"):
        text, numbers, _ = row.split("\t")
        labels = {_OURS[name] for number in numbers.split(",") if (name := names[int(number)]) in _OURS}
        if labels:
            felt = sorted(labels - {"neutral"} or labels)
            dialogues.append([Line(text, emotion=distribution((label, 1) for label in felt))])
    return dialogues
