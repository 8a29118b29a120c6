"""STAR (Mosig et al. 2020): task dialogues, after which the assistant said whether the user was annoyed."""

import json
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from training.datasets.signal_labels import labelled, with_low_risk
from training.datasets.tables import read_lines
from training.dialogues import Dialogue, Line, Split

_LAST_DIGITS = {"test": range(3), "dev": range(3, 5), "train": range(5, 10)}  # of a dialogue's id
_ROLES = {"User": "user", "Wizard": "agent"}
_CALM, _STRUGGLING, _ANNOYED = 0.03, 0.25, 0.6


def dialogues(folder: Path, split: Split) -> list[tuple[Dialogue, bool]]:
    """Each with whether its user was aggressive or annoyed."""
    records = map(json.loads, read_lines(folder / "dialogues.jsonl"))
    return [
        (_lines(record), any(_says_annoyed(answer) for answer in record["WizardQuestionnaire"]))
        for record in records
        if record["DialogueID"] % 10 in _LAST_DIGITS[split]
    ]


def load(folder: Path, split: Split) -> list[Dialogue]:
    """Those whose turns have our signals."""
    known = [(lines, annoyed) for lines, annoyed in dialogues(folder, split) if _is_labelled(lines)]
    return [
        _annoyed(lines) if annoyed else with_low_risk(lines, _CALM, _STRUGGLING) for lines, annoyed in known
    ]


def load_unlabelled(folder: Path, split: Split) -> list[Dialogue]:
    """What the users wrote in the others, for a teacher to label."""
    others = (lines for lines, _ in dialogues(folder, split) if not _is_labelled(lines))
    return [[Line(line.text)] for lines in others for line in lines if line.role == "user"]


def _lines(record: dict[str, Any]) -> Dialogue:
    said = [(event["Text"], _ROLES.get(event["Agent"])) for event in record["Events"] if event.get("Text")]
    lines = [Line(text, role, role) for text, role in said if role]
    return [labelled("star", line) if line.role == "user" else line for line in lines]


def _says_annoyed(answer: dict[str, Any]) -> bool:
    return "annoyed" in answer["Question"] and answer["Answer"] is True


def _is_labelled(lines: Dialogue) -> bool:
    return bool(lines) and all(line.signals for line in lines if line.role == "user")


def _annoyed(lines: Dialogue) -> Dialogue:
    """The answer is about the whole dialogue, so it is put on the lines that show it."""
    shows = (line.signals.get("struggling") or line.signals.get("hostile") for line in lines)
    return [replace(line, risk=_ANNOYED if it else None) for line, it in zip(lines, shows, strict=True)]
