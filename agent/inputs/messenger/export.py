"""Meta's download of Messenger and Instagram chats, and Messenger's own of encrypted ones, as JSON."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import msgspec

from agent.inputs.drafts import Draft, Items, Skip
from agent.inputs.fields.records import JsonObject
from agent.inputs.files.file import InputFile
from agent.inputs.files.json_chats import Chat, shaped
from agent.inputs.options import ReadOptions

_MEDIA = {"photos", "videos", "audio_files", "files", "gifs", "sticker", "share", "media"}
_OWN_FIELDS = _MEDIA | {"sender_name", "timestamp_ms", "content", "reactions", "is_unsent", "call_duration"}
_SPOKEN = {"generic", "share", "text", "link", "media"}
# Meta writes its notices as if the person had sent them, with nothing to mark most of them.
# In these patterns, NUL stands for the sender's name.
_ATTACHED = re.compile(
    r"""(?:You|\0)\ (?:sent|shared)\ an?\ (?:photo|video|voice\ message|GIF|sticker|link|(?:live\ )?location
        |story|post|reel|product)\.
      | (?:\0|\S{1,40})\ (?:sent\ an\ attachment | ha(?:t|st)\ einen\ Anhang\ gesendet | enviou\ um\ anexo
        | envió\ un\ archivo\ adjunto | a(?:vez)?\ envoyé\ une\ pièce\ jointe | ha\ inviato\ un\ allegato)\.
      | Enviaste\ un\ archivo\ adjunto\.""",
    re.VERBOSE,
)
_NOTICE = re.compile(
    r"""(?:(?:\0|\S{1,40})\ )?(?:[Rr]eacted\ \S{1,12}\ to\ your\ message|[Ll]iked\ a\ message)
      | (?:You|\0)\ (?:changed\ the\ group\ photo | created\ the\ group | (?:un)?pinned\ a\ message
        | (?:left|joined)\ the\ (?:group|(?:video\ )?(?:call|chat)) | replied\ to\ (?:an\ ad|a\ post)
        | started\ (?:an?\ (?:audio\ |video\ )?(?:call|chat)|sharing\ video) | missed\ your\ (?:video\ )?call
        | (?:added|removed)\ (?!me\b).{1,100}\ (?:to|from)\ the\ group | voted\ for\ .{1,200}\ in\ the\ poll
        | (?:named\ the\ group | changed\ the\ (?:chat\ )?theme\ to | created\ a\ poll:
          | set\ \w+\ (?:own\ )?(?:nickname\ (?:for|to)|emoji\ to|quick\ reaction\ to)
          | missed\ a\ (?:video\ )?(?:call\ from|chat\ with)(?!\ me\b))\ .{1,200})\.
      | (?:You|\0)\ unsent\ a\ message\.? | \0\ called\ you\. | This\ poll\ is\ no\ longer\ available\.
      | (?:The\ )?(?:[Vv]ideo|[Aa]udio)\ (?:call|chat)\ ended\.? | You\ are\ now\ connected\ on\ Messenger\.?
      | Say\ hi\ to\ your\ new\ Facebook\ friend,\ .{1,100}
      | You\ can\ now\ (?:message\ and\ call\ each\ other|call\ each\ other)\ and\ see\ info.{1,200}""",
    re.VERBOSE,
)


class _Post(msgspec.Struct):
    sender_name: str | None = None
    timestamp_ms: int | float | str | None = None
    content: str | None = None
    type: str | None = None
    is_unsent: bool | None = None
    call_duration: Any = None
    users: Any = None  # who was added or removed
    # The encrypted chats' names for the same.
    sender: str | None = msgspec.field(name="senderName", default=None)
    timestamp: int | float | str | None = None
    text: str | None = None
    unsent: bool | None = msgspec.field(name="isUnsent", default=None)


def recognise_chat(chat: JsonObject, message: JsonObject) -> bool:
    if "senderName" in message:
        return "threadName" in chat
    is_bare = {"timestamp_ms"} <= message.keys() <= _OWN_FIELDS or "is_geoblocked_for_viewer" in message
    is_metas = is_bare or "participants" in chat or "thread_path" in chat
    return is_metas and "sender_name" in message and bool({"timestamp_ms", "timestamp"} & message.keys())


def read_chats(chats: Iterable[Chat], file: InputFile, options: ReadOptions) -> Items:
    for chat in chats:
        name = _mended(str(chat.fields.get("title") or chat.fields.get("threadName") or file.title))
        # A long chat comes in several files, which this joins.
        key = str(chat.fields.get("thread_path") or f"{file.name} {chat.number}")
        for where, record in chat.messages:
            draft = _draft(shaped(record, _Post, where, "a Messenger message"), where)
            if isinstance(draft, Draft):
                yield draft._replace(conversation=name, key=key)
            else:
                yield Skip.MEDIA if draft is Skip.BLANK and any(map(record.get, _MEDIA)) else draft


def _draft(post: _Post, where: str) -> Draft | Skip:
    if post.is_unsent or post.unsent:
        return Skip.DELETED
    if post.call_duration is not None or post.users or (post.type or "generic").lower() not in _SPOKEN:
        return Skip.SYSTEM
    speaker = _mended(post.sender_name or post.sender or "").strip()[:60] or "Deleted Account"
    if not (text := _mended(post.content or post.text or "").strip()):
        return Skip.BLANK
    # A notice has the sender's whole name, their first name, or on Instagram their handle.
    name = next((each for each in (speaker, speaker.split()[0]) if text.startswith(each + " ")), None)
    told = "\0" + text.removeprefix(name) if name else text
    if _ATTACHED.fullmatch(told):
        return Skip.MEDIA
    if _NOTICE.fullmatch(told):
        return Skip.SYSTEM
    return Draft(where, speaker, text.removesuffix(" (edited)"), post.timestamp_ms or post.timestamp)


def _mended(text: str) -> str:
    """Meta writes each byte of UTF-8 as if it were a character. The encrypted chats' export does not."""
    try:
        return unicodedata.normalize("NFC", text).encode("latin-1").decode()
    except UnicodeError:
        return text
