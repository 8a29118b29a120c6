"""One cell of a table, or one value of a JSON record."""

import json
import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime

from agent.inputs.times.spelling import is_time_of_day

Row = Sequence[object]

_TRUTH = {
    **dict.fromkeys("true t 1 yes y x ✓ ✔ wahr ja vrai oui verdadero sí verdadeiro sim vero".split(), True),
    **dict.fromkeys("false f 0 no n falsch nein faux non falso não".split(), False),
}
_GUARDED = re.compile(r"'\s*+[=+\-@＝＋－＠]")


def as_name(value: object) -> str:
    """An id or a name. Spreadsheets and data frames turn 12 into 12.0."""
    name = "" if value is None else unicodedata.normalize("NFC", str(value)).strip()
    return name[:-2] if name.endswith((".0", ",0")) and name[:-2].lstrip("-").isdigit() else name


def as_truth(value: object) -> bool | None:
    return _TRUTH.get(as_name(value).lower())


def unguarded(cell: str) -> str:
    """Exports, ours too, put a `'` before what a spreadsheet would take for a formula."""
    return cell[1:] if _GUARDED.match(cell) else cell


def as_text(value: object) -> str:
    """LLM APIs give content as parts: texts, images and tool calls."""
    if isinstance(value, list):
        return "\n".join(filter(None, map(as_text, value)))
    if isinstance(value, dict):
        return as_text(next(filter(None, map(value.get, ("text", "parts", "value", "body"))), ""))
    return "" if value is None else unicodedata.normalize("NFC", str(value))


def as_time(day: object, moment: object) -> object:
    """From a column of dates and one of times, either of which may be missing or hold both."""
    if not is_time_of_day(moment):
        return day if moment in (None, "") else moment
    if not day:
        return moment
    return f"{day.date() if isinstance(day, datetime) else day} {moment}"


def as_tags(name: str, value: object) -> dict[str, str]:
    """A list is one tag of several values, and an object is several tags. A table has both as JSON."""
    if isinstance(value, str) and value.startswith(('{"', '["', "[]", "{}")):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return {name: value}
    found = {}
    for tag, held in value.items() if isinstance(value, dict) else [(name, value)]:
        items = held if isinstance(held, list) else [held]
        names = (as_name(item.get("name") if isinstance(item, dict) else item) for item in items)
        if text := ", ".join(each for each in names if each not in ("", "-")):
            found[tag] = text
    return found
