"""What people wrote to a telecom chatbot (Abbet et al. 2018). For measuring only."""

from pathlib import Path

from training.datasets.tables import read_lines


def lines(folder: Path) -> dict[str, bool]:
    """Whether each text is about leaving. It has a row for each brand that it names."""
    leaving: dict[str, bool] = {}
    for text, *_, label in (row.strip().split("\t") for row in read_lines(folder / "EN_chatbot.csv")):
        leaving[text] = leaving.get(text, False) or label == "1"
    return leaving
