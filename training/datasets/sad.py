"""The Stress Annotated Dataset (Mauriello et al. 2021): sentences about everyday stressors."""

from pathlib import Path

from training.datasets.tables import read_sheet
from training.dialogues import Dialogue, Line, Split, hold_out

CATEGORIES = {
    "Work": frozenset({"work_stress", "career"}),
    "School": frozenset({"academic"}),
    "Family Issues": frozenset({"family", "partner_children"}),
    "Social Relationships": frozenset({"relationships", "romance", "bullying"}),
    "Health, Fatigue, or Physical Pain": frozenset({"health", "illness_death"}),
    "Financial Problem": frozenset({"finance"}),
}
# Emotional Turmoil, Everyday Decision Making and Other name no cause of ours.
OTHER = frozenset({"none"})


def load(folder: Path, split: Split) -> list[Dialogue]:
    """The set has no splits: its test rows here are those whose id is divisible by five."""
    dialogues = [
        [Line(row["sentence"], cause=CATEGORIES.get(row["top_label"], OTHER))]
        for row in read_sheet(folder / "SAD_v1.xlsx")
        if row["sID"] and (int(float(row["sID"])) % 5 == 0) == (split == "test")
    ]
    return dialogues if split == "test" else hold_out(dialogues, split, one_in=14)
