"""DailyDialog (Li et al. 2017): everyday dialogues of two speakers, written for learners of English."""

import re
import zipfile
from pathlib import Path

from training.dialogues import Dialogue, Line, Split

_EMOTIONS = ("neutral", "anger", "disgust", "fear", "joy", "sadness", "surprise")
_END = "__eou__"
# The one dialogue with an utterance more than its labels has an end mark in the middle of a turn.
_STRAY_END = f"here as well . {_END} I've been using Jim's"
_SPACED = re.compile(r" (?=[,.?!;:])| (’) ")


def load(folder: Path, split: Split) -> list[Dialogue]:
    name = "validation" if split == "dev" else split
    with zipfile.ZipFile(folder / f"{name}.zip") as archive:
        texts, labels = (
            archive.read(f"{name}/dialogues_{part}{name}.txt").decode().strip().split("\n")
            for part in ("", "emotion_")
        )
    return [_dialogue(text, numbers) for text, numbers in zip(texts, labels, strict=True)]


def _dialogue(text: str, numbers: str) -> Dialogue:
    utterances = text.replace(_STRAY_END, _STRAY_END.replace(f"{_END} ", "")).split(_END)[:-1]
    return [
        # The files are tokenised, and the encoder knows text as people type it.
        Line(_SPACED.sub(r"\1", utterance).strip(), "AB"[turn % 2], emotion={_EMOTIONS[int(number)]: 1.0})
        for turn, (utterance, number) in enumerate(zip(utterances, numbers.split(), strict=True))
    ]
