"""The message that every source delivers, and its limits."""

import itertools
import re
from datetime import UTC, datetime
from typing import Annotated, Literal

import msgspec

from agent.errors import UserError

MAX_RECORD_BYTES = 900_000  # under Kafka's default of 1 MiB, with room for a dead letter's headers
MAX_TEXT_CHARACTERS = 100_000
MAX_ID_BYTES = 256
MAX_NESTING = 64

Role = Literal["user", "agent", "bot"]


class InvalidMessage(UserError, ValueError):
    """The text names the cause and never quotes the message, so it is safe to log."""


class Message(msgspec.Struct, frozen=True, omit_defaults=True):
    """Building one checks the limits, so whatever holds a Message holds a valid one."""

    conversation_id: str
    message_id: str
    speaker: str
    text: str
    role: Role = "user"
    timestamp: Annotated[datetime, msgspec.Meta(tz=True)] | None = None

    def __post_init__(self) -> None:
        for field in ("conversation_id", "message_id", "speaker"):
            if not 0 < len(_utf8(getattr(self, field), field)) <= MAX_ID_BYTES:
                raise InvalidMessage(f"`{field}` must be 1 to {MAX_ID_BYTES} bytes long")
        if len(self.text) > MAX_TEXT_CHARACTERS:
            raise InvalidMessage(f"`text` is longer than {MAX_TEXT_CHARACTERS:,} characters")
        _utf8(self.text, "text")

    @property
    def is_blank(self) -> bool:
        return not self.text.strip()


class _Record(msgspec.Struct):
    """A message as producers write it: ids may be numbers, and optional fields may be null."""

    conversation_id: str | int
    speaker: str | int
    text: str
    message_id: str | int | None = None
    role: Role | None = None
    timestamp: datetime | None = None


_decode = msgspec.json.Decoder(_Record).decode
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)  # an open one runs to the end: no rescanning
_ALL_BUT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"[]{}")


def parse_message(record: bytes, default_id: str | None = None) -> Message:
    """Read one JSON message. `default_id` stands in for a missing `message_id`, as files allow."""
    if not record:
        raise InvalidMessage("the record is empty")
    if len(record) > MAX_RECORD_BYTES:
        raise InvalidMessage(f"the record is larger than {MAX_RECORD_BYTES:,} bytes")
    if _is_nested_too_deeply(record):
        raise InvalidMessage(f"the record is nested more than {MAX_NESTING} levels deep")
    try:
        fields = _decode(record)
    except UnicodeDecodeError:
        raise InvalidMessage("the record is not UTF-8") from None
    except msgspec.DecodeError as error:
        # For a wrong role, msgspec would quote the value.
        is_role = str(error).endswith("`$.role`")
        raise InvalidMessage("`role` must be user, agent or bot" if is_role else str(error)) from None
    message_id = default_id if fields.message_id is None else fields.message_id
    if message_id is None:
        raise InvalidMessage("Object missing required field `message_id`")
    timestamp = fields.timestamp
    if timestamp and timestamp.tzinfo is None:
        timestamp = timestamp.replace(tzinfo=UTC)
    return Message(
        conversation_id=str(fields.conversation_id),
        message_id=str(message_id),
        speaker=str(fields.speaker),
        text=fields.text,
        role=fields.role or "user",
        timestamp=timestamp,
    )


def encode_message(message: Message) -> bytes:
    return msgspec.json.encode(message)


def _is_nested_too_deeply(record: bytes) -> bool:
    if record.count(b"[") + record.count(b"{") <= MAX_NESTING:
        return False
    brackets = _STRING.sub(b"", record).translate(None, _ALL_BUT_BRACKETS)
    depths = itertools.accumulate(1 if bracket in b"[{" else -1 for bracket in brackets)
    return any(depth > MAX_NESTING for depth in depths)


def _utf8(value: str, field: str) -> bytes:
    try:
        return value.encode()
    except UnicodeEncodeError:
        raise InvalidMessage(f"`{field}` holds half of a surrogate pair") from None
