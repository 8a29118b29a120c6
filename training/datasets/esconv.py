"""ESConv (Liu et al. 2021): emotional support dialogues, each with one emotion and one problem type."""

import json
from pathlib import Path
from typing import Any

from training.datasets.tables import read_lines
from training.dialogues import Dialogue, Line, Split, hold_out

# The others have under twenty dialogues each.
LARGE_PROBLEMS = (
    "academic pressure",
    "breakup with partner",
    "job crisis",
    "ongoing depression",
    "problems with friends",
)


def load(folder: Path, split: Split) -> list[Dialogue]:
    return [dialogue for problem, dialogue in conversations(folder, split) if problem in LARGE_PROBLEMS]


def conversations(folder: Path, split: Split) -> list[tuple[str, Dialogue]]:
    """Every problem type. Test is the publisher's `valid` file; dev is a slice of its `train` file."""
    rows = map(json.loads, read_lines(folder / ("valid.txt" if split == "test" else "train.txt")))
    found = [(row["problem_type"], [_line(turn, row) for turn in row["dialog"]]) for row in rows]
    return [item for item in found if split == "test" or hold_out([item[1]], split)]


def _line(turn: dict[str, str], dialogue: dict[str, Any]) -> Line:
    """Each of the seeker's lines carries the labels of the whole dialogue."""
    if turn["speaker"] != "usr":
        return Line(turn["text"], "supporter", "agent")
    emotion, cause = {dialogue["emotion_type"]: 1.0}, frozenset({dialogue["problem_type"]})
    return Line(turn["text"], "seeker", "user", emotion, cause, states_cause=False)
