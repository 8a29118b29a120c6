"""The model-written, model-labelled conversations in training/written; its README has the format."""

from pathlib import Path

from msgspec.structs import replace

from training.datasets.tables import read_lines
from training.dialogues import Dialogue, Line, Split, hold_out

FOLDER = Path(__file__).parent.parent / "written"


def load(folder: Path, split: Split, subfolder: str = "") -> list[Dialogue]:
    """They ship with moodwire, so `folder` is not read."""
    dialogues: list[Dialogue] = []
    singles = False
    for row in (row for path in sorted((FOLDER / subfolder).glob("*.txt")) for row in read_lines(path)):
        if row.startswith("# "):
            singles = row.split()[1] == "singles"
            dialogues.append([])
        elif singles:
            dialogues.append([_line(row)])
        else:
            dialogues[-1].append(_line(row))
    return hold_out([dialogue for dialogue in dialogues if dialogue], split, one_in=14)


def load_causes(folder: Path, split: Split) -> list[Dialogue]:
    """Without their emotions, which lowered COSMIC's F1 on MELD's dev split."""
    return [[replace(line, emotion={}) for line in lines] for lines in load(folder, split, "causes")]


def _line(row: str) -> Line:
    speaker, role, emotion, cause, text = row.split("|", 4)
    causes = frozenset({cause.removesuffix("!")} if cause else ())
    return Line(text.replace("\\n", "\n"), speaker, role, {emotion: 1.0}, causes, cause.endswith("!"))
