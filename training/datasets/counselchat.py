"""Counsel Chat (Bertagnolli 2020): questions put to counsellors, by topic."""

from pathlib import Path

from training.datasets.tables import read_csv
from training.dialogues import Dialogue, Line, Split, hold_out

_CAUSES = {
    "relationships": "romance partner_children relationships",
    "intimacy": "romance partner_children",
    "relationship-dissolution": "romance partner_children",
    "marriage": "partner_children",
    "parenting": "partner_children family",
    "family-conflict": "family partner_children",
    "workplace-relationships": "work_stress career bullying",
    "social-relationships": "relationships bullying",
    "grief-and-loss": "illness_death",
    "sleep-improvement": "health",
    "eating-disorders": "health",
}


def load(folder: Path, split: Split) -> list[Dialogue]:
    questions = {row["questionID"]: row for row in read_csv(folder / "20200325_counsel_chat.csv")}
    dialogues = [
        [
            Line(
                f"{row['questionTitle']} {row['questionText']}",
                cause=frozenset(_CAUSES[row["topic"]].split()),
            )
        ]
        for row in questions.values()
        if row["topic"] in _CAUSES
    ]
    return hold_out(dialogues, split)
