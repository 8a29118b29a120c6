"""Model-labelled signals for public texts. Only a hash of each text is in training/labels."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from models.labels import SIGNALS
from training.datasets.tables import read_lines
from training.dialogues import Dialogue, Line

FOLDER = Path(__file__).parent.parent / "labels"
_KEY_DIGITS = 10
_ROUTINE = {"struggling", "resolved"}


def parse_signals(field: str) -> dict[str, float]:
    """Names with commas between them, `-` for none, or nothing where the line was not labelled."""
    return {signal: float(signal in field.split(",")) for signal in SIGNALS} if field else {}


def labelled(name: str, line: Line) -> Line:
    """With the signals that the set's file has for its text. Those that the line already has come first."""
    key = hashlib.sha256(line.text.strip().encode()).hexdigest()[:_KEY_DIGITS]
    signals = parse_signals(_labels(name).get(key, ""))
    signals.pop("repeating", None)  # each text was read without its history
    return replace(line, signals=signals | line.signals)


def with_low_risk(lines: Iterable[Line], calm: float, struggling: float) -> Dialogue:
    """Risk for a chat in which nobody needed stepping in for. After a grave signal, it is left unlabelled."""
    risks: dict[str, float | None] = {}
    dialogue = []
    for line in lines:
        if any(value for signal, value in line.signals.items() if signal not in _ROUTINE):
            risks[line.speaker] = None
        elif risks.get(line.speaker, calm) is not None:
            risks[line.speaker] = struggling if line.signals.get("struggling") else calm
        dialogue.append(replace(line, risk=risks[line.speaker]) if line.role == "user" else line)
    return dialogue


@cache
def _labels(name: str) -> dict[str, str]:
    return dict(row.split("|") for row in read_lines(FOLDER / f"{name}.txt"))
