"""The text of a message's blocks (Block Kit). Buttons, images and other controls have none."""

from collections.abc import Mapping
from typing import Any

from agent.inputs.markup import markdown
from agent.inputs.markup.blocks import fenced, quoted
from agent.inputs.markup.short_codes import emojize
from agent.inputs.slack import markup


def plain_text(block: Any, names: Mapping[str, str]) -> str:
    """`block` may be a list of them, each of which starts a line."""

    def joined(parts: Any, gap: str) -> str:
        texts = (plain_text(part, names) for part in parts) if isinstance(parts, list) else ()
        return gap.join(text.strip("\n") if gap else text for text in texts if text)

    match block:
        case list():
            return joined(block, "\n")
        case {"type": "rich_text" | "rich_text_list", "elements": parts} | {"type": "table", "rows": parts}:
            return joined(parts, "\n")
        case {"type": "rich_text_section", "elements": parts}:
            return joined(parts, "")
        case {"type": "rich_text_preformatted", "elements": parts}:
            return fenced(joined(parts, ""))
        case {"type": "rich_text_quote", "elements": parts}:
            return quoted(joined(parts, ""))
        case {"type": "context", "elements": parts}:
            return joined(parts, " ")
        case {"type": "section" | "header"}:
            return joined([block.get("text"), block.get("fields")], "\n")
        case {"type": "mrkdwn", "text": str(text)}:
            return markup.plain_text(text, names)
        case {"type": "markdown", "text": str(text)}:
            return markdown.plain_text(text)
        case {"type": "plain_text", "text": str(text)}:
            return emojize(text)
        case {"type": "text" | "raw_text", "text": str(text)} | {"type": "date", "fallback": str(text)}:
            return text
        case {"type": "link", "url": str(url)}:
            return str(block.get("text") or url)
        case {"type": "emoji", "name": str(name)}:
            return emojize(f":{name}:")
        case {"type": "channel", "channel_id": str(channel)}:
            return "#" + names.get(channel, channel)
        case {"user_id": str(who)} | {"usergroup_id": str(who)} | {"type": "broadcast", "range": str(who)}:
            return "@" + names.get(who, who)
    return ""
