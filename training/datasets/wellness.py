"""AI-Hub's Wellness dialogue scripts: single Korean sentences, each under a path of categories."""

from pathlib import Path

from training.datasets.tables import read_sheet
from training.dialogues import Dialogue, Line, Split, TrainingError, three_ways

_FEELING, _BACKGROUND = "감정", "배경"


def load(folder: Path, split: Split) -> list[Dialogue]:
    """The set lacks ECRC's labels. The path 감정/X gives the emotion X, and 배경/X the cause X."""
    books = sorted(folder.glob("[!~.]*.xlsx"))  # Excel and macOS leave files of their own beside a workbook
    if len(books) != 1:
        raise TrainingError(f"cannot read wellness: {folder} must hold one .xlsx file, and has {len(books)}")
    dialogues, category = [], ""
    for row in read_sheet(books[0]):
        category = row["구분"] or category  # merged cells hold their value in the top row
        kind, label, *_ = (part.strip() for part in f"{category}/".split("/"))
        if (text := row["유저"].strip()) and label:
            if kind == _FEELING:
                dialogues.append([Line(text, emotion={label: 1.0})])
            elif kind == _BACKGROUND:
                dialogues.append([Line(text, cause=frozenset({label}))])
    return three_ways(dialogues, split)
