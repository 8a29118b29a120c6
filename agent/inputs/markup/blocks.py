"""How code and quotations are marked in plain text, so that neither is taken for the writer's own words."""

import re
from collections.abc import Callable

_FENCED = re.compile(r"(```.+?```)", re.DOTALL)


def fenced(code: str) -> str:
    return "```\n" + code.strip("\n") + "\n```" if code.strip() else ""


def quoted(text: str) -> str:
    return "\n".join(f"> {line}" for line in text.split("\n") if line.strip())


def outside_code(text: str, convert: Callable[[str], str]) -> str:
    """Converts all but the code blocks."""
    parts = _FENCED.split(text)
    parts[::2] = map(convert, parts[::2])
    return "".join(parts)
