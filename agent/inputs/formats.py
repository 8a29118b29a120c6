"""The formats, and how each is recognised. A new one is a reader and a line in FORMATS."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from agent.inputs.chatwoot import export as chatwoot
from agent.inputs.discord import export as discord
from agent.inputs.drafts import Items, ReadError, Skip
from agent.inputs.fields.records import JsonObject
from agent.inputs.files import json_chats, json_messages, table, transcript, workbook
from agent.inputs.files.file import InputFile
from agent.inputs.files.json_chats import Chat
from agent.inputs.kakaotalk import export as kakaotalk
from agent.inputs.messenger import export as messenger
from agent.inputs.options import ReadOptions
from agent.inputs.slack import export as slack
from agent.inputs.telegram import export as telegram
from agent.inputs.whatsapp import export as whatsapp


class Format(NamedTuple):
    """One that is JSON is read as chats, and recognised by a chat's fields and one of its first messages."""

    read: Callable[[InputFile, ReadOptions], Items] | None = None
    recognise: Callable[[InputFile, ReadOptions], bool] | None = None
    read_chats: Callable[[Iterable[Chat], InputFile, ReadOptions], Items] = json_messages.read_chats
    recognise_chat: Callable[[JsonObject, JsonObject], bool] | None = None
    is_log: bool = False  # its lines are in the order of time; the rows of anything else may be in any order
    since: int = 0  # no file is older than this year, which settles some dates
    has_parts: bool = False  # conversations of one key are one, in whichever files


# Tried in this order.
FORMATS = {
    "jsonl": Format(is_log=True),
    "json": Format(),
    "chatlog": Format(),
    "discord": Format(
        discord.read, discord.recognise, discord.read_chats, discord.recognise_chat, since=2015
    ),
    "telegram": Format(None, None, telegram.read_chats, telegram.recognise_chat, is_log=True),
    "slack": Format(None, None, slack.read_chats, slack.recognise_chat),
    "messenger": Format(None, None, messenger.read_chats, messenger.recognise_chat, has_parts=True),
    "chatwoot": Format(None, None, chatwoot.read_chats, chatwoot.recognise_chat),
    "xlsx": Format(workbook.read),
    "kakaotalk": Format(kakaotalk.read, kakaotalk.recognise, is_log=True, since=2010),
    "whatsapp": Format(whatsapp.read, whatsapp.recognise, is_log=True, since=2009),
    "csv": Format(kakaotalk.read_table, table.recognise),
    "tsv": Format(kakaotalk.read_table),
    "transcript": Format(transcript.read, transcript.recognise, is_log=True),
}
_SEEN = 20  # messages, by which a platform is recognised
_BY_SUFFIX = {".csv": "csv", ".tsv": "tsv", ".json": "json", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_NOT_READ = {
    b"\xd0\xcf\x11\xe0": "this is an old or password-protected Office file; save it as .xlsx or CSV",
    b"\x1f\x8b": "this is a gzip file; unpack it, or pipe it in: gunzip -c FILE | moodwire replay -",
    b"%PDF": "this is a PDF; export the chat as text, CSV or JSON",
}


def read(file: InputFile, options: ReadOptions) -> tuple[str, Items]:
    """The name of the file's format, and its contents."""
    if file.parts:
        return "slack", slack.read_export(file, options)
    name = options.format or file.format or _recognised(file, options)
    known = FORMATS[name]
    if known.read and not (known.recognise_chat and json_chats.recognise(file)):
        return name, known.read(file, options)
    as_lines = name == "jsonl" or (name != "json" and json_chats.recognise_lines(file))
    nulls = 0

    def filled(chats: Iterable[Chat]) -> Iterator[Chat]:
        nonlocal nulls
        for chat in chats:
            nulls += chat.nulls
            if chat.fields or any(chat.messages):
                yield chat

    def items(chats: Iterable[Chat]) -> Items:
        yield from FORMATS[name].read_chats(chats, file, options)
        yield from itertools.repeat(Skip.NO_TEXT, nulls)

    chats = filled(json_chats.chats_in(file, as_lines))
    first, seen = _first_messages(chats)
    if seen and name in ("json", "jsonl"):
        name = _platform_of(seen) or ("chatlog" if first[-1].number else name)
    return name, items(itertools.chain(first, chats))


def _first_messages(chats: Iterator[Chat]) -> tuple[list[Chat], list[tuple[JsonObject, JsonObject]]]:
    """The chats that were taken, and some messages with their chat's fields. The very first may be a stub."""
    taken: list[Chat] = []
    seen: list[tuple[JsonObject, JsonObject]] = []
    for chat in chats:
        messages = [(chat.fields, message) for _, message in itertools.islice(chat.messages, _SEEN)]
        taken.append(chat if messages else chat._replace(messages=()))
        seen += messages
        # A chat's list of messages does not outlast the next chat.
        if (messages and chat.number) or len(seen) >= _SEEN or len(taken) > 1000:
            break
    return taken, seen


def _platform_of(seen: list[tuple[JsonObject, JsonObject]]) -> str | None:
    tests = [(name, each.recognise_chat) for name, each in FORMATS.items() if each.recognise_chat]
    return next(
        (name for chat, message in seen for name, recognise in tests if recognise(chat, message)), None
    )


def _recognised(file: InputFile, options: ReadOptions) -> str:
    start = file.start
    for signature, advice in _NOT_READ.items():
        if start.startswith(signature):
            raise ReadError(file.name, advice)
    if file.suffix == ".xlsx" and file.size:
        return "xlsx"
    if file.head.count("\0") > len(file.head) / 100 + 8:
        raise ReadError(file.name, "this is not text")
    if re.match(r"\s*+<(!doctype|html|\?xml)", file.head, re.IGNORECASE):
        raise ReadError(file.name, "this is HTML or XML; export the chat as JSON, CSV or text")
    if json_chats.recognise(file) or not file.head.strip():
        return "jsonl" if json_chats.recognise_lines(file) or not file.head.strip() else "json"
    named = _BY_SUFFIX.get(file.suffix)
    for name, each in FORMATS.items():  # Discord's CSV has a reader of its own
        if (not named or name == "discord") and each.recognise and each.recognise(file, options):
            return name
    if named or options.columns:
        return named or "csv"
    raise ReadError(file.name, f"the format is not recognised; name it with --format: {', '.join(FORMATS)}")
