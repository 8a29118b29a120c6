"""JSON Lines and JSON documents, whose records are messages, or chats with a list of messages."""

import functools
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from agent.inputs.discord import export as discord
from agent.inputs.files import json_stream
from agent.inputs.files.columns import Columns, as_name
from agent.inputs.files.entry import Entry, Items, Options, ReadError, Skip
from agent.inputs.files.people import Names, stated_role
from agent.inputs.files.source import Source
from agent.inputs.slack import export as slack
from agent.inputs.telegram import export as telegram

_MESSAGE_LISTS = ("messages", "conversations", "conversation", "turns", "dialog", "dialogue", "utterances")
_CHAT_NAMES = ("conversation_id", "chat_id", "ticket_id", "session_id", "thread_id", "id", "title", "name")
_APPS = {"discord": discord, "telegram": telegram}
_OWN_FIELDS = {"conversation_id", "speaker", "text"}


def recognise_lines(source: Source, options: Options) -> bool:
    if not source.head.lstrip().startswith("{"):
        return False
    first, _, rest = source.head.lstrip().partition("\n")
    if first.rstrip().endswith(("{", "[")):  # an indented document
        return False
    return rest.lstrip().startswith("{") or source.suffix in (".jsonl", ".ndjson")


def recognise_document(source: Source, options: Options) -> bool:
    return bool(re.match(r'\s*(\{\s*["}]|\[\s*[\[{\]])', source.head))


def read_lines(source: Source, options: Options) -> Items:
    return _Records(source, options).read(_lines(source))


def read_document(source: Source, options: Options) -> Items:
    return _Records(source, options).read(json_stream.records(source))


def _lines(source: Source) -> Iterator[tuple[int, Any]]:
    for number, line in source.lines():
        try:
            if line.strip():
                yield number, json.loads(line.rstrip("\n"))
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at column {error.pos + 1}"
            raise ReadError(source.at(number), f"this is not valid JSON: {cause}") from None
        except (RecursionError, ValueError):
            raise ReadError(
                source.at(number), "the JSON is nested too deeply, or a number is too long"
            ) from None


class _Records:
    def __init__(self, source: Source, options: Options) -> None:
        self._source, self._options = source, options
        self._columns = functools.lru_cache(64)(self._find_columns)
        self._names = Names()
        self._slack = slack.Workspace({})
        self._has_conversations: bool | None = None

    def read(self, records: Iterable[tuple[int, Any]]) -> Items:
        for number, (line, record) in enumerate(records, 1):
            if isinstance(record, list):
                record = {"messages": record}
            if not isinstance(record, dict):
                raise ReadError(self._source.at(line), "a message must be a JSON object")
            if (messages := _messages_of(record, line)) is not None:
                yield from self._chat(record, messages, number)
            elif slack.is_message(record):
                self._source.format = "slack"
                yield self._slack.entry(record, self._source.title, self._source.at(line))
            else:
                yield self._single(record, self._source.at(line))

    def _chat(self, chat: dict[str, Any], messages: Iterable[tuple[int, Any]], number: int) -> Items:
        name = next((as_name(chat[key]) for key in _CHAT_NAMES if isinstance(chat.get(key), str | int)), "")
        title = self._source.title if number == 1 else f"{self._source.title}/{number}"
        app = _APPS.get(self._options.format or "")
        for position, (line, message) in enumerate(messages):
            where = self._source.at(line)
            if not isinstance(message, dict):
                raise ReadError(where, "a message must be a JSON object")
            if position == 0 and not self._options.format:
                self._source.format = next(
                    (f for f, each in _APPS.items() if each.recognise(chat, message)), "chatlog"
                )
                app = _APPS.get(self._source.format)
            try:
                entry = app.entry(chat, message, self._names, where) if app else self._message(message, where)
            except (AttributeError, KeyError, TypeError) as error:
                raise ReadError(where, f"this is not a {self._source.format} message ({error!r})") from None
            if isinstance(entry, Entry) and not entry.conversation:
                entry = entry._replace(conversation=name or title, key=str(number))
            yield entry

    def _single(self, record: dict[str, Any], where: str) -> Entry | Skip:
        entry = self._message(record, where)
        if isinstance(entry, Entry):
            if self._has_conversations is None:
                self._has_conversations = bool(entry.conversation)
            if self._has_conversations != bool(entry.conversation):
                which = (
                    "this message" if self._has_conversations else "the first message, but not from this one"
                )
                raise ReadError(where, f"`conversation_id` is missing from {which}")
        return entry

    def _message(self, record: dict[str, Any], where: str) -> Entry | Skip:
        if record.keys() >= _OWN_FIELDS and not self._options.columns:
            return self._own_message(record, where)
        if "tool_calls" in record or "function_call" in record:
            record.setdefault("content", None)
        if "parts" in record:  # Gemini's name for it
            record.setdefault("content", record["parts"])
        columns, problem = self._columns(tuple(record))
        if problem:
            raise ReadError(where, problem)
        cells = columns.cells(list(record.values()))
        if isinstance(person := cells.get("speaker"), dict):
            cells["speaker"] = next(filter(None, map(person.get, ("name", "username", "email", "id"))), None)
            cells.setdefault("role", person.get("role"))
        for field in ("conversation", "speaker", "id"):
            if isinstance(nested := cells.get(field), dict):
                cells[field] = nested.get("id")
        if isinstance(cells["text"], list | dict):
            cells["text"] = _text_of(cells["text"])
            if not cells["text"]:
                return Skip.MEDIA
        return columns.entry(cells, where)

    def _own_message(self, record: dict[str, Any], where: str) -> Entry | Skip:
        """moodwire's own format is read as the worker reads it: nothing tidied, other fields ignored."""
        for field in ("conversation_id", "speaker", "message_id"):
            value = record.get(field)
            if (type(value) not in (str, int) or value == "") and not (
                field == "message_id" and value is None
            ):
                raise ReadError(where, f"`{field}` must be a whole number or a string that is not empty")
        if not isinstance(record["text"], str):
            raise ReadError(where, "`text` must be a string")
        try:
            role = stated_role(str(record.get("role") or "user"), self._options)
        except ValueError as error:
            raise ReadError(where, str(error)) from None
        if isinstance(role, Skip):
            return role
        message_id = None if record.get("message_id") is None else str(record["message_id"])
        speaker, conversation = str(record["speaker"]), str(record["conversation_id"])
        return Entry(where, speaker, record["text"], record.get("timestamp"), role, message_id, conversation)

    def _find_columns(self, keys: tuple[str, ...]) -> tuple[Columns, str | None]:
        columns = Columns(keys, self._options)
        return columns, columns.problem()


def _messages_of(record: dict[str, Any], line: int) -> Iterable[tuple[int, Any]] | None:
    if "text" in record and "speaker" in record:
        return None
    for key in _MESSAGE_LISTS:
        if isinstance(messages := record.get(key), json_stream.Spool):
            return messages
        if isinstance(messages, list):
            return ((line, message) for message in messages)
    return None


def _text_of(content: Any) -> str:
    """LLM APIs give content as parts: texts, images and tool calls."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text_of, content)))
    if isinstance(content, dict):
        return _text_of(next(filter(None, map(content.get, ("text", "parts", "value", "body"))), ""))
    return content if isinstance(content, str) else ""
