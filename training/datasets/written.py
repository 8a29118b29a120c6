"""The model-written, model-labelled conversations in training/written; its README has the format."""

from pathlib import Path

from msgspec.structs import replace

from models.config import WINDOW
from models.labels import SERVICE_CAUSES
from training.datasets.signal_labels import parse_signals
from training.datasets.tables import read_lines
from training.dialogues import Dialogue, Line, Split, hold_out

FOLDER = Path(__file__).parent.parent / "written"
_HIGHEST_RISK = 9
_COMPLAINT = frozenset({"poor_service"})


def load(folder: Path, split: Split, subfolder: str = "") -> list[Dialogue]:
    """They ship with moodwire, so `folder` is not read."""
    return hold_out(_read(subfolder), split, one_in=14)


def load_signals(folder: Path, split: Split) -> list[Dialogue]:
    """With a test split, since some signals can be checked on nothing else."""
    test, rest = (hold_out(_read("signals"), part, one_in=13) for part in ("dev", "train"))
    return test if split == "test" else hold_out(rest, split, one_in=20)


def _read(subfolder: str) -> list[Dialogue]:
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
    return [_problems_first(dialogue) for dialogue in dialogues if dialogue]


def load_causes(folder: Path, split: Split) -> list[Dialogue]:
    """Without their emotions, which lowered COSMIC's F1 on MELD's dev split."""
    return [[replace(line, emotion={}) for line in lines] for lines in load(folder, split, "causes")]


def _line(row: str) -> Line:
    speaker, role, emotion, cause, signals, risk, text = row.split("|", 6)
    return Line(
        text.replace("\\n", "\n"),
        speaker,
        role,
        {emotion: 1.0} if emotion else {},
        frozenset({cause.removesuffix("!")} if cause else ()),
        cause.endswith("!"),
        parse_signals(signals),
        int(risk) / _HIGHEST_RISK if risk else None,
    )


def _problems_first(dialogue: Dialogue) -> Dialogue:
    """Where a complaint follows the problem that it is over, either is right: `OwnProblem` chooses."""
    lines = list(dialogue)
    for place, line in enumerate(dialogue):
        if line.cause == _COMPLAINT:
            window = dialogue[max(place - WINDOW + 1, 0) : place]
            stated = (other.cause for other in window if other.speaker == line.speaker and other.states_cause)
            problems = frozenset().union(*stated).intersection(SERVICE_CAUSES) - _COMPLAINT
            lines[place] = replace(line, cause=line.cause | problems)
    return lines
