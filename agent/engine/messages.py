"""The message that every source delivers, and its limits."""

import contextlib
import functools
import itertools
import json
import re
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

import msgspec

from agent.errors import UserError
from models.own_words import own_words

MAX_RECORD_BYTES = 900_000  # under Kafka's default of 1 MiB, with room for a dead letter's headers
MAX_TEXT_CHARACTERS = 100_000
MAX_ID_BYTES = 256
MAX_NESTING = 64
MAX_TAGS = 16
MAX_TAG_NAME_BYTES = 64
MAX_TAG_VALUE_BYTES = 256

Role = Literal["user", "agent", "bot"]
Tags = dict[str, str]


class InvalidMessage(UserError, ValueError):
    """The text names the cause and never quotes the message, so it is safe to log."""


class Message(msgspec.Struct, frozen=True, omit_defaults=True, dict=True):
    """Building one checks the limits, so whatever holds a Message holds a valid one."""

    conversation_id: str
    message_id: str
    speaker: str
    text: str
    role: Role = "user"
    timestamp: Annotated[datetime, msgspec.Meta(tz=True)] | None = None
    speaker_id: str | None = None  # stays the same when the shown name does not
    tags: Tags = {}  # an empty value removes a tag from the conversation
    timed_on_arrival: bool = False

    def __post_init__(self) -> None:
        for field in ("conversation_id", "message_id", "speaker"):
            check_id(getattr(self, field), field)
        if self.speaker_id is not None:
            check_id(self.speaker_id, "speaker_id")
        check_text(self.text)
        _check_tags(self.tags)

    @property
    def is_blank(self) -> bool:
        return not self.text.strip()

    @property
    def person_id(self) -> str:
        """With the role, this is who wrote it: a customer and an agent may share a name."""
        return self.speaker_id or self.speaker

    @functools.cached_property
    def own_words(self) -> str:
        """What is kept, searched and quoted: an e-mail without its thread and signature."""
        return own_words(self.text)

    def arrived_at(self, moment: datetime) -> Self:
        """For a live message, once, where it is first stored: a retry must give the same events."""
        if self.timestamp:
            return self
        return msgspec.structs.replace(self, timestamp=moment, timed_on_arrival=True)


class _Record(msgspec.Struct):
    """A message as producers write it: ids may be numbers, and optional fields may be null."""

    conversation_id: str | int
    speaker: str | int
    text: str
    message_id: str | int | None = None
    role: Role | Literal["assistant"] | None = None
    timestamp: datetime | None = None
    speaker_id: str | int | None = None
    # Help desks have a list of this name. It is theirs, and must not cost a message.
    tags: dict[str, str | int | bool | None] | list[object] | None = None
    timed_on_arrival: bool = False


_decode = msgspec.json.Decoder(_Record).decode
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)  # an open one runs to the end: no rescanning
_SURROGATE = re.compile("[\ud800-\udfff]")
_ALL_BUT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"[]{}")


def parse_message(record: bytes, default_id: str | None = None) -> Message:
    """Read one JSON message. `default_id` stands in for a missing `message_id`, as files allow."""
    check_size(record)
    try:
        fields = _decode(record)
    except UnicodeDecodeError:
        raise InvalidMessage("the record is not UTF-8") from None
    except msgspec.DecodeError as error:
        raise InvalidMessage(why_unreadable(record, error)) from None
    message_id = default_id if fields.message_id is None else fields.message_id
    if message_id is None:
        raise InvalidMessage("Object missing required field `message_id`")
    timestamp = fields.timestamp
    if timestamp and timestamp.tzinfo is None:
        timestamp = timestamp.replace(tzinfo=UTC)
    tags = fields.tags if isinstance(fields.tags, dict) else {}
    return Message(
        conversation_id=str(fields.conversation_id),
        message_id=str(message_id),
        speaker=str(fields.speaker),
        text=fields.text,
        role="bot" if fields.role == "assistant" else fields.role or "user",
        timestamp=timestamp,
        speaker_id=None if fields.speaker_id in (None, "") else str(fields.speaker_id),
        tags={name: tag_value(value) for name, value in tags.items()},
        timed_on_arrival=fields.timed_on_arrival,
    )


def encode_message(message: Message) -> bytes:
    return msgspec.json.encode(message)


def tag_value(value: str | int | bool | None) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value)


def fit_tags(tags: Mapping[str, str]) -> Tags:
    """Cut a platform's or a table's tags to the limits: nobody could mend a refusal of those."""
    fitted = {
        _cut(name, MAX_TAG_NAME_BYTES): _cut(value, MAX_TAG_VALUE_BYTES) for name, value in tags.items()
    }
    return dict([tag for tag in fitted.items() if tag[0]][:MAX_TAGS])


def has_tags(tags: Tags, wanted: Mapping[str, str | Collection[str]]) -> bool:
    """Whether each wanted tag has one of its values, in any letter case. "vip, late" holds both."""
    held = {name.casefold(): value.casefold() for name, value in tags.items()}
    for name, values in wanted.items():
        value = held.get(name.casefold(), "")
        choices = {each.casefold() for each in ([values] if isinstance(values, str) else values)}
        if choices.isdisjoint([value, *map(str.strip, value.split(","))]):
            return False
    return True


def check_size(record: bytes) -> None:
    if not record:
        raise InvalidMessage("the record is empty")
    if len(record) > MAX_RECORD_BYTES:
        raise InvalidMessage(f"the record is larger than {MAX_RECORD_BYTES:,} bytes")
    if _is_nested_too_deeply(record):
        raise InvalidMessage(f"the record is nested more than {MAX_NESTING} levels deep")


def check_id(value: str, field: str) -> None:
    if not 0 < len(_utf8(value, field)) <= MAX_ID_BYTES:
        raise InvalidMessage(f"`{field}` must be 1 to {MAX_ID_BYTES} bytes long")


def check_text(text: str) -> None:
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InvalidMessage(f"`text` is longer than {MAX_TEXT_CHARACTERS:,} characters")
    _utf8(text, "text")


def _check_tags(tags: Tags) -> None:
    if len(tags) > MAX_TAGS:
        raise InvalidMessage(f"`tags` holds more than {MAX_TAGS} tags")
    for name, value in tags.items():
        if not 0 < len(_utf8(name, "tags")) <= MAX_TAG_NAME_BYTES:
            raise InvalidMessage(f"`tags`: a name must be 1 to {MAX_TAG_NAME_BYTES} bytes long")
        if len(_utf8(value, "tags")) > MAX_TAG_VALUE_BYTES:
            raise InvalidMessage(f"`tags`: a value is longer than {MAX_TAG_VALUE_BYTES} bytes")


def _cut(text: str, size: int) -> str:
    return text.strip().encode(errors="replace")[:size].decode(errors="ignore").rstrip()


def why_unreadable(body: bytes, error: Exception) -> str:
    """Why msgspec refused a message, or a list of them, without quoting any."""
    if str(error).endswith("`$.role`"):
        return "`role` must be user, agent, bot or assistant"
    # It calls half of a surrogate pair truncated or malformed JSON. The standard library reads that.
    with contextlib.suppress(ValueError, RecursionError):
        parsed = json.loads(body)
        for fields in parsed if isinstance(parsed, list) else [parsed]:
            for name, value in fields.items() if isinstance(fields, dict) else ():
                if _SURROGATE.search(json.dumps([name, value], ensure_ascii=False)):
                    field = f"`{name}`" if name in _Record.__struct_fields__ else "an ignored field"
                    return f"{field} holds half of a surrogate pair"
    return str(error)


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
