"""What reaches the engine besides messages. Controls share the messages' path, and so their order."""

from datetime import datetime, timedelta
from typing import Annotated

import msgspec

from agent.engine.analysis import Wait
from agent.engine.events import EMOTION, Event
from agent.engine.messages import (
    InvalidMessage,
    Message,
    check_id,
    check_size,
    check_text,
    parse_message,
)

# A message with an old timestamp is overdue at once, but its answer may be right behind it.
GRACE = timedelta(seconds=5)

_Time = Annotated[datetime, msgspec.Meta(tz=True)]


class _Control(msgspec.Struct, frozen=True, tag_field="moodwire_control", tag=str.lower):
    conversation_id: str

    def __post_init__(self) -> None:
        check_id(self.conversation_id, "conversation_id")


class Handled(_Control, frozen=True):
    """Someone has dealt with one incident, or with all of the conversation's."""

    control_id: str
    incident: str | None = None
    timestamp: _Time | None = None


class Reopen(_Control, frozen=True):
    """Undo "handled" for these incidents."""

    control_id: str
    incidents: tuple[str, ...]
    is_whole: bool  # for the conversation, and so also for those who waited without an incident


class Edit(_Control, frozen=True):
    """Replace a message's kept text. It is not analysed again."""

    control_id: str
    message_id: str
    text: str
    version: float = 0  # when it was made, if the platform says: a retry may come after a later edit

    def __post_init__(self) -> None:
        super().__post_init__()
        check_text(self.text)


class Tick(_Control, frozen=True):
    """Nothing was written between the message `after` and `until`. If something was, it does nothing."""

    after: str
    until: _Time


Control = Handled | Reopen | Edit | Tick
Input = Message | Control


class _Kind(msgspec.Struct):
    moodwire_control: str


class _Waiting(msgspec.Struct):
    waits: list[Wait] = []


class _Envelope(msgspec.Struct):
    data: _Waiting


_decode_control = msgspec.json.Decoder(Control).decode
_decode_waits = msgspec.json.Decoder(_Envelope).decode


def parse_input(record: bytes) -> Input:
    """Read a record of our own path. What clients send over HTTP is read by `parse_message`."""
    if not _is_control(record):
        return parse_message(record)
    try:
        control: Control = _decode_control(record)
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise InvalidMessage("`moodwire_control` is unknown, or its fields do not fit it") from None
    return control


def encode_input(item: Input) -> bytes:
    return msgspec.json.encode(item)


def ticks_for(event: Event, arrival: datetime) -> list[tuple[datetime, Tick]]:
    """The ticks that an emotion event asks for, each with when to send it. They replace earlier ones."""
    if event.type != EMOTION:
        return []
    return [
        (
            # By the timestamps, unless those are ahead of our clock.
            min(max(wait.until, arrival + GRACE), arrival + timedelta(seconds=wait.seconds)),
            Tick(event.conversation_id, event.message_id, wait.until),
        )
        for wait in _decode_waits(event.json).data.waits
    ]


def _is_control(record: bytes) -> bool:
    if b'"moodwire_control"' not in record:
        return False
    check_size(record)
    try:
        msgspec.json.decode(record, type=_Kind)
    except (msgspec.DecodeError, UnicodeDecodeError):
        return False
    return True
