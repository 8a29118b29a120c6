"""Columns that look like a role or a time and are not read as one, which the user should hear of."""

from agent.inputs.drafts import shown
from agent.inputs.fields import usual_names as usual
from agent.inputs.fields.layout import Layout, option_of
from agent.inputs.fields.sample import Sample
from agent.inputs.people import words

_ROLE_WORDS = {"role", "direction", "inbound", "outbound", "incoming", "outgoing", "side", "party", "staff"}
_FLAGGED = {"agent", "customer", "admin", "me", "bot"}  # as in `is_from_me`
_TIME_WORDS = {"time", "timestamp", "date", "datetime", "created", "sent", "when", "ts"}


def doubts(layout: Layout, sample: Sample) -> list[str]:
    used, named_as_roles = set(layout.at.values()), set(layout.header.find(usual.ROLE))
    has_time = bool({"time", "date"} & layout.at.keys())
    found: dict[str, list[str]] = {"role": [], "time": []}
    for place, name in enumerate(layout.names):
        if place in used:
            continue
        if place in named_as_roles or _is_like_a_role(name, sample):
            found["role"].append(name)
        elif sample.holds_times(name) or (not has_time and _TIME_WORDS & set(words(name))):
            found["time"].append(name)
    return [_worded(field, names) for field, names in found.items() if names]


def _is_like_a_role(name: str, sample: Sample) -> bool:
    said, held = words(name) or [""], sample.roles(name)
    if _ROLE_WORDS & set(said) or (said[0] in ("is", "from") and said[-1] in _FLAGGED):
        return True
    # Among other values, one that is a role may be chance.
    return bool(held & {"user", "agent"}) and (None not in held or len(held) > 2)


def _worded(field: str, names: list[str]) -> str:
    verbs = f"looks like a {field} and is" if len(names) == 1 else f"look like a {field} and are"
    return f"{', '.join(map(shown, names[:5]))} {verbs} not used; {option_of(field)} chooses one"
