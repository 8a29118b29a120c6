"""IEMOCAP (Busso et al. 2008): acted dialogues. Only the transcripts and their labels are read."""

import re
from pathlib import Path

from training.datasets.tables import read_lines
from training.dialogues import Dialogue, Line, Split, hold_out

_EMOTIONS = {
    "hap": "happy",
    "sad": "sad",
    "neu": "neutral",
    "ang": "angry",
    "exc": "excited",
    "fru": "frustrated",
}
_TURN = re.compile(r"(?P<id>Ses\w+_(?P<speaker>[FM])\d+) \[(?P<start>[\d.]+)-[\d.]+\]:(?P<text>.*)")
_VERDICT = re.compile(r"\[[\d.]+ - [\d.]+\]\t(?P<id>\w+)\t(?P<code>\w+)\t")


def load(folder: Path, split: Split) -> list[Dialogue]:
    """Session 5 is the test split. Turns with another label or none stay, unlabelled, as context."""
    sessions = (5,) if split == "test" else (1, 2, 3, 4)
    dialogues = [
        _dialogue(path)
        for session in sessions
        for path in sorted((folder / f"Session{session}/dialog/transcriptions").iterdir())
        if path.match("Ses*.txt")
    ]
    return dialogues if split == "test" else hold_out(dialogues, split)


def _dialogue(transcript: Path) -> Dialogue:
    verdicts = map(_VERDICT.match, read_lines(transcript.parent.parent / "EmoEvaluation" / transcript.name))
    felt = {v["id"]: {_EMOTIONS[v["code"]]: 1.0} for v in verdicts if v and v["code"] in _EMOTIONS}
    turns = filter(None, map(_TURN.match, read_lines(transcript)))
    return [
        Line(turn["text"].strip(), turn["speaker"], emotion=felt.get(turn["id"], {}))
        for turn in sorted(turns, key=lambda turn: float(turn["start"]))
    ]
