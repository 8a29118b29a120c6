"""JSON Lines and JSON documents as chats: lists of messages, with the fields around each list."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

import msgspec

from agent.inputs.drafts import ReadError
from agent.inputs.fields.records import JsonObject
from agent.inputs.files import json_stream
from agent.inputs.files.file import InputFile

Shape = TypeVar("Shape")

_LISTS = "messages conversations conversation turns dialog dialogue utterances".split()
# A message may have these too, so they count only in what has a ticket's fields, or no text.
_TICKET_LISTS = "comments conversation_parts threads history transcript".split()


class Chat(NamedTuple):
    """A record that stands alone is a chat of one, with no fields."""

    fields: JsonObject
    messages: Iterable[tuple[str, JsonObject]]  # each with its place; good until the next chat
    number: int = 0  # among the file's records; 0 for one that stands alone
    nulls: int = 0  # left out of `messages`


def recognise_lines(file: InputFile) -> bool:
    first, _, rest = file.head.lstrip().partition("\n")
    if not first.startswith(("{", "null")) or first.rstrip().endswith(("{", "[")):  # an indented document
        return False
    return rest.lstrip().startswith(("{", "null")) or file.suffix in (".jsonl", ".ndjson")


def recognise(file: InputFile) -> bool:
    return bool(re.match(r'\s*+(\{\s*+["}]|\[\s*+([\[{\]]|null\b))', file.head)) or recognise_lines(file)


def lines(file: InputFile) -> Iterator[tuple[int, Any]]:
    for number, line in file.lines():
        try:
            if line.strip():
                yield number, json.loads(json_stream.mended(line.rstrip("\n")))
        except json.JSONDecodeError as error:
            cause = f"{error.msg.removesuffix(' at')} at column {error.pos + 1}"
            raise ReadError(file.at(number), f"this is not valid JSON: {cause}") from None
        except (RecursionError, ValueError):
            raise ReadError(
                file.at(number), "the JSON is nested too deeply, or a number is too long"
            ) from None


def chats_in(file: InputFile, as_lines: bool = False) -> Iterator[Chat]:
    for number, (line, record) in enumerate(lines(file) if as_lines else json_stream.records(file), 1):
        if not record and not isinstance(record, int | str):
            yield Chat({}, (), nulls=1)
            continue
        record = {"messages": record} if isinstance(record, list) else _checked(record, file.at(line))
        if len(record) == 1 and isinstance(inner := record.get("ticket") or record.get("conversation"), dict):
            record = inner
        messages = _list_in(record)
        if messages is None:
            yield Chat({}, [(file.at(line), record)])
        elif isinstance(messages, list):
            placed = _Placed(file, [(line, message) for message in messages])
            yield Chat(record, placed, number, sum(message in (None, {}) for message in messages))
        else:
            yield Chat(record, _Placed(file, messages), number, messages.nulls)


def shaped(record: object, shape: type[Shape], where: str, what: str) -> Shape:
    try:
        return msgspec.convert(record, shape, strict=False)
    except msgspec.ValidationError as error:
        raise ReadError(where, f"this is not {what}: {error}") from None


class _Placed:
    def __init__(self, file: InputFile, messages: Iterable[tuple[int, Any]]) -> None:
        self._file, self._messages = file, messages

    def __iter__(self) -> Iterator[tuple[str, JsonObject]]:
        for line, message in self._messages:
            if message not in (None, {}):
                yield (where := self._file.at(line)), _checked(message, where)


def _checked(record: object, where: str) -> JsonObject:
    if not isinstance(record, dict):
        raise ReadError(where, "a message must be a JSON object")
    return record


def _list_in(record: JsonObject) -> list[Any] | json_stream.Spool | None:
    """Takes the list of messages out of the record."""
    if "text" in record and "speaker" in record:
        return None
    for key in (*_LISTS, *_TICKET_LISTS):
        if (messages := record.get(key)) is None:
            continue
        if isinstance(messages, dict):  # Intercom's parts and Slack's search results are one level down
            messages = messages.get(key, messages.get("matches"))
        if isinstance(messages, list | json_stream.Spool) and (
            key in _LISTS or (messages and _is_ticket(record))
        ):
            del record[key]
            return messages
    return None


def _is_ticket(record: JsonObject) -> bool:
    has_text = {"text", "body", "content", "message"} & record.keys()
    return not has_text or bool({"requester", "requester_id", "subject"} & record.keys())
