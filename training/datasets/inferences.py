"""Commonsense inferences that people wrote: ATOMIC (Sap et al. 2019), Event2Mind (Rashkin et al. 2018)."""

import json
import re
from collections import defaultdict
from pathlib import Path

from models.commonsense import RELATIONS
from training.datasets.tables import read_csv

Events = dict[str, dict[str, list[str]]]  # an event's text -> relation -> inferences

_PEOPLE = {"x's": "my", "x": "I", "y's": "their", "y": "them", "z's": "someone's", "z": "someone"}
_PERSON = re.compile(r"person ?([xyz](?:'s)?)\b", re.IGNORECASE)


def load_atomic(folder: Path) -> Events:
    rows = [row for path in ("v4_atomic_dev.csv", "v4_atomic_tst.csv") for row in read_csv(folder / path)]
    return _events(rows, "event", {relation: relation for relation in RELATIONS})


def load_event2mind(folder: Path) -> Events:
    columns = {"xIntent": "Xintent", "xReact": "Xemotion", "oReact": "Otheremotion"}
    return _events(read_csv(folder / "train.csv"), "Event", columns)


def _events(rows: list[dict[str, str]], event: str, columns: dict[str, str]) -> Events:
    events: Events = defaultdict(lambda: defaultdict(list))
    for row in rows:
        for relation, column in columns.items():
            for inference in json.loads(row[column]):
                if inference.strip().lower() not in ("", "none"):
                    events[_as_chat(row[event])][relation].append(_as_chat(inference.lower()))
    return events


def _as_chat(text: str) -> str:
    """People write about themselves, never about PersonX."""
    return _PERSON.sub(lambda person: _PEOPLE[person[1].lower()], text).replace("___", "something")
