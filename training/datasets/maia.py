"""MAIA (Mendonça et al. 2023): real customer-support chats. Its licence allows measuring only."""

import json
from pathlib import Path
from typing import Any, Literal

from training.datasets.tables import read_lines
from training.dialogues import Dialogue, Line, distribution

FILES = {"de": "de_client_02_a.json", "pt": "pt_br_client_02_a.json"}
UNHAPPY = ("anger", "disgust", "sadness")
_UNHAPPY_TURNS = 3
_OURS = {
    "happiness": "joy",
    "disappointment": "sadness",
    "frustration": "anger",
    "anger": "anger",
    "anxiety": "fear",
}


def chats(folder: Path, language: str, english: bool) -> list[Dialogue]:
    """One file's chats, in the customers' own language or in its machine translation to English."""
    names = read_lines(folder / "labels.txt")
    dialogues = json.loads((folder / FILES[language]).read_bytes())
    lines = ([_line(turn, names, english) for turn in dialogue["turns"]] for dialogue in dialogues)
    return [[line for line in dialogue if line.text.strip()] for dialogue in lines]


def is_unhappy(line: Line) -> bool:
    """Whether any sentence of the turn is disappointed, frustrated or angry."""
    return any(label in line.emotion for label in UNHAPPY)


def verdict(chat: Dialogue) -> Literal["unhappy", "mixed", "calm"]:
    turns = sum(line.role == "user" and is_unhappy(line) for line in chat)
    return "unhappy" if turns >= _UNHAPPY_TURNS else "mixed" if turns else "calm"


def _line(turn: dict[str, Any], names: list[str], english: bool) -> Line:
    customer = turn["floor"] == "inbound"
    text = " ".join(turn["text_mt" if customer == english else "text_src"])
    felt = [(_OURS[names[number]], 1.0) for number in turn["Emotion"] if names[number] in _OURS]
    role = "user" if customer else "agent"
    return Line(text, role, role, distribution(felt or [("neutral", 1.0)]))
