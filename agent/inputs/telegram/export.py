"""Telegram Desktop's result.json, of one chat or of all (core.telegram.org/import-export)."""

from typing import Any

from agent.inputs.files.entry import Entry, Skip
from agent.inputs.files.people import Names, plain

_MEDIA = {"photo", "file", "media_type", "poll", "location_information", "contact_information", "game_title"}


def recognise(chat: dict[str, Any], message: dict[str, Any]) -> bool:
    own_fields = {"date_unixtime", "from_id", "actor", "actor_id"} & message.keys()
    is_own = bool(own_fields) or {"date", "from"} <= message.keys()
    return is_own and _kind(message) in ("message", "service", "unsupported")


def entry(chat: dict[str, Any], message: dict[str, Any], names: Names, where: str) -> Entry | Skip:
    if _kind(message) != "message":
        return Skip.SYSTEM
    text = message.get("text") or ""
    if not isinstance(text, str):  # a text with links or styles is a list of runs
        text = "".join(run if isinstance(run, str) else run["text"] for run in text)
    if not text.strip():
        return Skip.MEDIA if _MEDIA & message.keys() else Skip.BLANK
    account = message.get("from_id")
    unnamed = "Saved Messages" if chat.get("type") == "saved_messages" else "Deleted Account"
    # In a chat with one other account, the chat has that account's id.
    is_bot = chat.get("type") == "bot_chat" and str(account).removeprefix("user") == str(chat.get("id"))
    return Entry(
        where,
        speaker=names.of(account, str(message.get("from") or "Deleted Account")),
        text=text,
        time=message.get("date_unixtime") or message.get("date"),  # `date` is in the exporter's time zone
        role="bot" if is_bot else "user",
        message_id=str(message["id"]) if "id" in message else None,
        conversation=str(chat.get("name") or unnamed),
        key=str(chat.get("id", "")),
    )


def _kind(message: dict[str, Any]) -> str:
    return plain(str(message.get("type")))
