"""DiscordChatExporter's JSON: one file a channel or thread, or several when it is partitioned."""

import re
from typing import Any

from agent.inputs.files.entry import Entry, Skip
from agent.inputs.files.people import Names, plain
from agent.inputs.short_codes import emojize

# The exporter writes a number for a type that it has no name for: 20 and 23 answer a command.
_SPOKEN = {"default", "reply", "chatinputcommand", "contextmenucommand", "0", "19", "20", "23"}
_CUSTOM_EMOJI = re.compile(r"<a?(:\w+:)\d+>")
_MENTION = re.compile(r"<@!?(\d+)>")


def recognise(chat: dict[str, Any], message: dict[str, Any]) -> bool:
    return "guild" in chat and isinstance(chat.get("channel"), dict)


def entry(chat: dict[str, Any], message: dict[str, Any], names: Names, where: str) -> Entry | Skip:
    if plain(str(message.get("type", "Default"))) not in _SPOKEN:
        return Skip.SYSTEM
    if not (text := message.get("content") or "").strip():
        has_media = any(map(message.get, ("attachments", "embeds", "stickers", "forwardedMessage")))
        return Skip.MEDIA if has_media else Skip.BLANK
    mentioned = {person["id"]: _name(person) for person in message.get("mentions") or []}
    text = _MENTION.sub(lambda found: "@" + mentioned.get(found[1], "someone"), text)
    author, channel = message["author"], chat["channel"]
    return Entry(
        where,
        speaker=names.of(author.get("id"), _name(author)),
        text=emojize(_CUSTOM_EMOJI.sub(r"\1", text)),
        time=message.get("timestamp"),
        role="bot" if author.get("isBot") else "user",
        message_id=str(message["id"]),
        conversation=str(channel.get("name") or channel["id"]),
        key=str(channel.get("id", "")),
    )


def _name(person: dict[str, Any]) -> str:
    return str(person.get("nickname") or person["name"])
