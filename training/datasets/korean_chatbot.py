"""Chatbot_data (Song 2018): Korean exchanges about daily life, break-ups and love."""

from pathlib import Path

from training.datasets.tables import read_csv
from training.dialogues import Dialogue, Line, Split, hold_out, three_ways

_DAILY_LIFE = "0"
_TOPICS = {_DAILY_LIFE: "none", "1": "break_up", "2": "love"}


def load(folder: Path, split: Split) -> list[Dialogue]:
    """The questions, with their topic as the cause."""
    rows = read_csv(folder / "ChatbotData.csv")
    return three_ways(
        [[Line(row["Q"], cause=frozenset({_TOPICS[row["label"].strip()]}))] for row in rows], split
    )


def load_romance(folder: Path, split: Split) -> list[Dialogue]:
    """The questions on break-ups and love. Those on daily life mix many causes."""
    rows = [row for row in read_csv(folder / "ChatbotData.csv") if row["label"].strip() != _DAILY_LIFE]
    return hold_out([[Line(row["Q"], cause=frozenset({"romance"}))] for row in rows], split)
