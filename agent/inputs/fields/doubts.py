"""Columns that look like a role or a time and are not read as one, which the user should hear of."""

import re
from collections.abc import Mapping, Sequence

from agent.inputs.drafts import Note, shown
from agent.inputs.fields import usual_names as usual
from agent.inputs.fields.header import Header
from agent.inputs.fields.layout import option_of
from agent.inputs.fields.sample import Sample
from agent.inputs.people import words

_ROLE_WORDS = {"role", "direction", "inbound", "outbound", "incoming", "outgoing", "side", "party", "staff"}
_FLAGGED = {"agent", "customer", "admin", "me", "bot"}  # as in `is_from_me`
_TIME_WORDS = {"time", "timestamp", "date", "datetime", "created", "sent", "when", "ts"}
_UNIX_TIME = re.compile(r"1[4-9]\d{8}(?:\d{3}|\.\d+)?")


def doubts(
    header: Header, at: Mapping[str, int], sample: Sample, fields: Sequence[str] = ("role", "time")
) -> list[Note]:
    """`at` has the places of the fields that are read."""
    used, named_as_roles = set(at.values()), set(header.find(usual.ROLE))
    has_time = bool({"time", "date"} & at.keys())
    found: dict[str, list[str]] = {"role": [], "time": []}
    for place, name in enumerate(header.names):
        if place in used:
            continue
        if place in named_as_roles or _is_like_a_role(name, sample):
            found["role"].append(name)
        elif sample.holds_times(name) or (not has_time and _is_like_a_time(name, sample)):
            found["time"].append(name)
    texts = (_worded(field, found[field]) for field in fields if found[field])
    return [Note(text, kind=text) for text in texts]


def _is_like_a_role(name: str, sample: Sample) -> bool:
    said, held = words(name) or [""], sample.roles(name)
    if _ROLE_WORDS & set(said) or ({"is", "from"} & set(said) and said[-1] in _FLAGGED):
        return True
    # Among other values, one that is a role may be chance.
    return bool(held & {"user", "agent"}) and (None not in held or len(held) > 2)


def _is_like_a_time(name: str, sample: Sample) -> bool:
    said, first = words(name), sample.labels(name)[:3]
    if {"by", "to", "id"} & set(said[-1:]):  # as in `Created by`
        return False
    return bool(_TIME_WORDS & set(said) or (first and all(map(_UNIX_TIME.fullmatch, first))))


def _worded(field: str, names: list[str]) -> str:
    verbs = f"looks like a {field} and is" if len(names) == 1 else f"look like a {field} and are"
    return f"{', '.join(map(shown, names[:5]))} {verbs} not used; {option_of(field)} chooses one"
