"""Walks a JSON document of any size in constant memory."""

import marshal
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import ijson

from agent.inputs.drafts import ReadError
from agent.inputs.files.file import MAX_RECORD_CHARACTERS, InputFile, size

# Keys under which an API or an export wraps its list of messages or of chats.
_WRAPPERS = {
    "chats",
    "conversations",
    "data",
    "dialogues",
    "items",
    "left_chats",
    "list",
    "records",
    "results",
    "rows",
    "tickets",
}
_LIST_WRAPPERS = {"events", "payload", "value"}  # an object under these is a message's envelope
# What has one of these is itself a message, a chat or a ticket.
_WHOLE = {"text", "messages", "specversion", "description_text", "requester_id"}
# Telegram Desktop writes a control character as \x0C, which is not JSON.
_ESCAPE = re.compile(r"\\(?:\\|x([\da-fA-F]{2}))", re.ASCII)
_PIECE = 2**16


class Spool:
    """A chat's messages, set aside on disk: the fields that name the chat may come after them."""

    def __init__(self, stack: ExitStack) -> None:
        self._file = stack.enter_context(tempfile.SpooledTemporaryFile(2**20))  # noqa: SIM115
        self.nulls = 0

    def add(self, line: int, value: Any) -> None:
        self.nulls += value in (None, {})
        packed = marshal.dumps((line, value))
        self._file.write(len(packed).to_bytes(4) + packed)

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        self._file.seek(0)
        while length := int.from_bytes(self._file.read(4)):
            yield marshal.loads(self._file.read(length))


def mended(text: str) -> str:
    if "\\x" not in text:
        return text
    return _ESCAPE.sub(lambda found: f"\\u00{found[1]}" if found[1] else found[0], text)


def records(file: InputFile) -> Iterator[tuple[int, Any]]:
    """Each message or chat, with its line. A chat's `messages` are a Spool, good until the next record."""
    walk = _Walk(file)
    try:
        for event, value in walk.events:
            yield from walk.unwrap(event, value)
    except ijson.JSONError as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        cause = "the file ends too soon" if "premature EOF" in cause else cause.splitlines()[0]
        raise ReadError(file.at(walk.line), f"this is not valid JSON: {cause}") from None
    except UnicodeDecodeError:
        raise ReadError(file.at(walk.line), "a text holds half of a surrogate pair") from None
    except RecursionError:
        raise ReadError(file.at(walk.line), "the JSON is nested too deeply") from None


class _Walk:
    def __init__(self, file: InputFile) -> None:
        self._source, self._pieces = file, file.pieces(_PIECE)
        self.line, self._record_size = 1, 0
        self.events: Iterator[tuple[str, Any]] = ijson.basic_parse(self, multiple_values=True)

    def read(self, count: int) -> bytes:
        """The parser gets a line at a time, so that we know which line it is on."""
        if not count:
            return b""
        self.line, piece = next(self._pieces, (self.line, ""))
        while not piece.endswith("\n") and "\\" in piece[-3:] and len(piece) <= MAX_RECORD_CHARACTERS:
            if not (more := next(self._pieces, (0, ""))[1]):  # so that no escape is cut in two
                break
            piece += more
        self._record_size += len(piece)
        if self._record_size > MAX_RECORD_CHARACTERS:
            raise ReadError(
                self._source.at(self.line), f"a record is past the limit of {size(MAX_RECORD_CHARACTERS)}"
            )
        return mended(piece).encode()

    def unwrap(self, event: str, value: Any) -> Iterator[tuple[int, Any]]:
        if event == "start_array":
            for first in self._until("end_array"):
                yield from self._record(*first, may_wrap=False)
        else:
            yield from self._record(event, value, may_wrap=True)

    def _record(self, event: str, value: Any, may_wrap: bool) -> Iterator[tuple[int, Any]]:
        line, self._record_size = self.line, 0
        if event != "start_map":
            yield line, self._value(event, value)
            return
        fields: dict[str, Any] = {}
        has_wrapped = False
        with ExitStack() as stack:
            for _, key in self._until("end_map"):
                event, value = next(self.events)
                if key == "messages" and event == "start_array":
                    fields[key] = spool = Spool(stack)
                    for first in self._until("end_array"):
                        self._record_size = 0
                        spool.add(self.line, self._value(*first))
                elif (
                    may_wrap
                    and (key in _WRAPPERS or (key in _LIST_WRAPPERS and event == "start_array"))
                    and event.startswith("start_")
                    and not _WHOLE & fields.keys()
                ):
                    has_wrapped = True
                    yield from self.unwrap(event, value)
                else:
                    fields[key] = self._value(event, value)
            if not has_wrapped or "messages" in fields:
                yield line, fields

    def _value(self, event: str, value: Any) -> Any:
        if event == "start_map":
            return {key: self._value(*next(self.events)) for _, key in self._until("end_map")}
        if event == "start_array":
            return [self._value(*first) for first in self._until("end_array")]
        return float(value) if event == "number" and not isinstance(value, int) else value

    def _until(self, end: str) -> Iterator[tuple[str, Any]]:
        for event, value in self.events:
            if event == end:
                return
            yield event, value
