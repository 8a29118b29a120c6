"""Telegram Desktop's result.json, of one chat or of all (core.telegram.org/import-export)."""

from collections.abc import Iterable
from typing import Any

import msgspec

from agent.inputs.drafts import Draft, Items, Skip
from agent.inputs.fields.records import JsonObject
from agent.inputs.files.file import InputFile
from agent.inputs.files.json_chats import Chat, shaped
from agent.inputs.options import ReadOptions
from agent.inputs.people import SpeakerNames, plain
from agent.inputs.telegram.mapping import Run, role_of, tags_of, text_of

_MEDIA = {"photo", "file", "media_type", "poll", "location_information", "contact_information", "game_title"}


class _Styled(msgspec.Struct):
    type: str = "plain"
    text: str = ""


class _Post(msgspec.Struct):
    id: int | str | None = None
    type: str = ""
    date: str | int | None = None  # in the exporter's time zone
    date_unixtime: str | int | None = None
    sender: str | int | None = msgspec.field(name="from", default=None)
    from_id: str | int | None = None
    text: str | int | list[str | _Styled] | None = None  # a list, if it has links or styles
    rich_message: Any = None
    sticker_emoji: str | None = None


def recognise_chat(chat: JsonObject, message: JsonObject) -> bool:
    own_fields = {"date_unixtime", "from_id", "actor", "actor_id"} & message.keys()
    is_own = bool(own_fields) or {"date", "from"} <= message.keys()
    is_of_a_kind = plain(str(message.get("type"))) in ("message", "service", "unsupported")
    return is_own and is_of_a_kind and bool(chat or "date_unixtime" in message)


def read_chats(chats: Iterable[Chat], file: InputFile, options: ReadOptions) -> Items:
    names = SpeakerNames()
    for chat in chats:
        for where, record in chat.messages:
            draft = _draft(shaped(record, _Post, where, "a Telegram message"), chat.fields, names, where)
            yield Skip.MEDIA if draft is Skip.BLANK and _MEDIA & record.keys() else draft


def _draft(post: _Post, chat: JsonObject, names: SpeakerNames, where: str) -> Draft | Skip:
    if plain(post.type) != "message":
        return Skip.SYSTEM
    pieces = post.text if isinstance(post.text, list) else [str(post.text or "")]
    runs = [Run("plain", each) if isinstance(each, str) else Run(each.type, each.text) for each in pieces]
    if isinstance(text := text_of(runs, post.rich_message, post.sticker_emoji), Skip):
        return text
    kind, chat_id, account = str(chat.get("type")), chat.get("id", ""), str(post.from_id or "")
    is_group = kind.endswith("group")
    unnamed = "Saved Messages" if kind == "saved_messages" else "Deleted Account"
    # In a chat with one other account, the chat has that account's id.
    is_bot = kind == "bot_chat" and account.removeprefix("user") == str(chat_id)
    return Draft(
        where,
        speaker=names.of(account, str(post.sender or "Deleted Account")),
        text=text,
        time=post.date_unixtime or post.date,
        role=role_of(is_bot, is_group and account == f"channel{chat_id}"),
        message_id=None if post.id is None else str(post.id),
        conversation=str(chat.get("name") or unnamed) if chat else None,
        key=str(chat_id),
        speaker_id=account.replace("user", "").replace("channel", "-100") or None,  # as the Bot API counts
        tags=tags_of(str(chat.get("name") or "") if is_group or kind.endswith("channel") else None),
    )
