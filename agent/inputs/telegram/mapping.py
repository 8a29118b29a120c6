"""What a Telegram message says and who says it, from the Bot API and from Telegram Desktop alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from agent.engine.messages import Role
from agent.inputs.drafts import Skip
from agent.inputs.markup.blocks import fenced, outside_code, quoted
from agent.inputs.markup.short_codes import emojize

_QUOTATIONS = {"blockquote", "expandable_blockquote", "quote"}
_BLOCK_PARTS = ("title", "summary", "text", "block", "blocks", "items", "rows", "cells", "caption")


class Run(NamedTuple):
    """A stretch of text in one style."""

    style: str
    text: str


def text_of(runs: Sequence[Run], rich_message: Any, sticker_emoji: str | None) -> str | Skip:
    if [run.style for run in runs if run.text.strip()] == ["bot_command"]:
        return Skip.SYSTEM
    text = _joined(runs) or _blocks(rich_message) or sticker_emoji
    return outside_code(text, emojize) if text else Skip.BLANK


def role_of(is_bot: bool, is_the_group_itself: bool) -> Role:
    """An admin who stays anonymous writes in the group's name."""
    return "bot" if is_bot else "agent" if is_the_group_itself else "user"


def tags_of(title: str | None) -> dict[str, str]:
    """A private chat has no title."""
    return {"channel": title} if title else {}


def _joined(runs: Sequence[Run]) -> str:
    pieces: list[str] = []
    needs_line = False
    for style, text in runs:
        is_block = style == "pre" or style in _QUOTATIONS
        text = fenced(text) if style == "pre" else quoted(text) if is_block else text
        if text:
            if pieces and (is_block or needs_line) and "\n" not in (pieces[-1][-1], text[0]):
                pieces.append("\n")
            pieces.append(text)
            needs_line = is_block
    return "".join(pieces).strip()


def _blocks(block: Any) -> str:
    """A rich message. The two sources name their blocks differently, but nest them the same way."""
    if isinstance(block, list):
        return "\n".join(filter(None, map(_blocks, block)))
    if not isinstance(block, dict):
        return _inline(block)
    kind = str(block.get("type"))
    if kind in ("pre", "code"):
        return fenced(_inline(block.get("text")))
    parts = (
        (_inline if part in ("title", "summary", "text", "caption") else _blocks)(block[part])
        for part in _BLOCK_PARTS
        if part in block
    )
    text = "\n".join(filter(None, parts))
    return quoted(text) if kind in _QUOTATIONS else text


def _inline(text: Any) -> str:
    if isinstance(text, list):
        return "".join(map(_inline, text))
    if isinstance(text, dict):
        return _inline(text.get("text") or text.get("alternative_text") or text.get("expression"))
    return text if isinstance(text, str) else ""
