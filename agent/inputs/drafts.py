"""What a reader yields: drafts of messages, reasons to skip, and notes."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from agent.engine.messages import Message, Role, fit_tags
from agent.errors import UserError


class Draft(NamedTuple):
    """A message as its input has it. Its time, id and conversation may be settled later."""

    where: str  # the file and the line
    speaker: str
    text: str
    time: object = None  # as it is written
    role: Role = "user"
    message_id: str | None = None
    conversation: str | None = None  # None: the file is one conversation, and names it
    key: str = ""  # tells apart conversations that have the same name
    id_is_guessed: bool = False  # its column has a name, such as `id`, that may mean something else
    speaker_id: str | None = None
    tags: Mapping[str, str] = {}
    is_ticket: bool = False  # it is all that the input has of its conversation

    def settled(self, conversation_id: str, message_id: str, timestamp: datetime | None) -> Message:
        """Raises InvalidMessage past a message's limits."""
        return Message(
            conversation_id,
            message_id,
            self.speaker,
            self.text,
            self.role,
            timestamp,
            speaker_id=self.speaker_id,
            tags=fit_tags(self.tags) if self.tags else {},
        )


class Skip(StrEnum):
    """Why something is not a message, as the summary words it."""

    BLANK = "blank text"
    NO_TEXT = "records without text"
    UNREADABLE = "unreadable records"
    SYSTEM = "system lines"
    MEDIA = "media placeholders"
    DELETED = "deleted messages"
    PRIVATE = "private notes"
    UPDATE = "changes to earlier records"
    HEADING = "title or header lines"
    EMPTY_ROW = "empty rows"
    NO_SPEAKER = "no speaker"
    REPEAT = "repeated message ids"


class Note(NamedTuple):
    """A choice that was made for the user, for the summary to tell."""

    text: str
    kind: str = ""  # of notes of one kind, only the first is told
    is_cause: bool = False  # should the file give no message, this is why

    def about(self, name: str) -> "Note":
        return self._replace(text=f"{name}: {self.text}")


Items = Iterator[Draft | Skip | Note]


class ReadError(UserError):
    def __init__(self, where: str, cause: str) -> None:
        super().__init__(printable(f"{where}: {cause}"))
        self.cause = cause


def printable(text: str) -> str:
    """File names and cells come from strangers, and go to a terminal or a log."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def shown(value: object) -> str:
    """A value as an error message quotes it."""
    text = str(value)
    return f'"{text}"' if len(text) <= 60 else f'"{text[:60]}…"'
