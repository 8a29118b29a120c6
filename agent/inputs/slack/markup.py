"""Slack's markup (mrkdwn) as the plain text that a reader sees."""

import re
from collections.abc import Mapping
from xml.sax.saxutils import unescape

from agent.inputs.markup.short_codes import emojize

_REFERENCE = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_LITERAL = re.compile(r"(```.+?```|`[^`\n]+`|<[^<>]+>)", re.DOTALL)
_STYLES = [
    re.compile(rf"(?<![^\W_]){mark}(?=\S)([^{mark}\n]+)(?<=\S){mark}(?![^\W_])") for mark in (r"\*", "~", "_")
]
_GAP = "\0"  # stands in for code and references, inside which `_` and `:x:` mean nothing


def plain_text(text: str, names: Mapping[str, str] | None = None) -> str:
    """`names` gives user and channel ids their names."""
    parts = _LITERAL.split(text.replace(_GAP, ""))
    prose = emojize(_GAP.join(parts[::2]))
    for style in _STYLES:
        prose = style.sub(r"\1", prose)
    literals = [_literal(part, names or {}) for part in parts[1::2]]
    pieces = zip(prose.split(_GAP), [*literals, ""], strict=True)
    return unescape("".join(piece + literal for piece, literal in pieces))


def _literal(part: str, names: Mapping[str, str]) -> str:
    if not part.startswith("```"):
        part = part.strip("`")
    return _REFERENCE.sub(lambda match: _reference(match[1], match[2], names), part)


def _reference(target: str, label: str | None, names: Mapping[str, str]) -> str:
    sign, name = target[0], target[1:]
    if sign in "@#":
        return sign + (label or names.get(name, name))
    if sign == "!":
        return label or "@" + name.partition("^")[0]
    return label or target.removeprefix("mailto:").removeprefix("tel:")
