"""MultiDoGO (Peskov et al. 2019): customers' turns in role-played service chats, nearly all calm."""

from collections import defaultdict
from pathlib import Path

from training.datasets.signal_labels import labelled, with_low_risk
from training.datasets.tables import read_csv
from training.dialogues import Dialogue, Line, Split

_DOMAINS = ("airline", "fastfood", "finance", "insurance", "media", "software")
_FIRST_DIGITS = {"train": "012345", "dev": "6789", "test": "abcdef"}  # of a conversation's id
_NOT_CALM = ("closeaccount", "disputecharge", "reportlostcard")  # leaving, or fraud
_CALM, _STRUGGLING = 0.03, 0.25


def chats(folder: Path, split: Split, calm_only: bool = False) -> list[Dialogue]:
    troubled = set()
    turns: dict[str, list[tuple[float, str]]] = defaultdict(list)
    for row in (row for domain in _DOMAINS for row in read_csv(folder / domain / "dev.tsv", "\t")):
        if row["conversationId"][0] in _FIRST_DIGITS[split]:
            turns[row["conversationId"]].append((float(row["turnNumber"]), row["utterance"]))
            if calm_only and any(intent in row["intent"] for intent in _NOT_CALM):
                troubled.add(row["conversationId"])
    return [
        [Line(text) for _, text in sorted(of_chat)] for key, of_chat in turns.items() if key not in troubled
    ]


def load(folder: Path, split: Split) -> list[Dialogue]:
    """Those with turns that have our signals."""
    known = ([labelled("multidogo", line) for line in chat] for chat in chats(folder, split))
    return [with_low_risk(chat, _CALM, _STRUGGLING) for chat in known if any(line.signals for line in chat)]
