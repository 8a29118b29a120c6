"""AI-Hub's Emotional Conversation Corpus: Korean dialogues of up to three exchanges, ECRC's own data."""

import json
from pathlib import Path
from typing import Any

from training.dialogues import Dialogue, Line, Split, TrainingError, hold_out

_EMOTIONS = {"1": "anger", "2": "sorrow", "3": "anxiety", "4": "hurt", "5": "embarrassment", "6": "joy"}
_CAUSES = {
    "S01": "family",
    "S02": "academic",
    "S03": "bullying",
    "S04": "relationships",
    "S05": "romance",
    "S06": "career",
    "S07": "partner_children",
    "S08": "retirement",
    "S09": "health",
    "S10": "work_stress",
    "S11": "illness_death",
    "S12": "relationships",
    "S13": "finance",
}
_TURNS = ("HS01", "SS01", "HS02", "SS02", "HS03", "SS03")


def load(folder: Path, split: Split) -> list[Dialogue]:
    """The publisher's `Validation` file is the test split; dev is a slice of its `Training` file."""
    word = "Validation" if split == "test" else "Training"
    paths = [path for path in sorted(folder.rglob("*.json")) if word.lower() in path.name.lower()]
    if not paths:
        raise TrainingError(f"cannot read ecc: {folder} has no JSON file with {word} in its name")
    dialogues = [_dialogue(record) for path in paths for record in json.loads(path.read_bytes())]
    dialogues = [dialogue for dialogue in dialogues if dialogue]
    return dialogues if split == "test" else hold_out(dialogues, split)


def _dialogue(record: dict[str, Any]) -> Dialogue:
    labels, content = record["profile"]["emotion"], record["talk"]["content"]
    emotion, cause = {_EMOTIONS[labels["type"][1]]: 1.0}, frozenset({_CAUSES[labels["situation"][0]]})
    return [
        Line(text, "user", "user", emotion, cause) if turn.startswith("H") else Line(text, "system", "bot")
        for turn in _TURNS
        if (text := (content.get(turn) or "").strip())
    ]
