"""What a reader is told, and what it yields."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from agent.engine.messages import Role
from agent.errors import UserError

if TYPE_CHECKING:
    from agent.inputs.files.source import Source


@dataclass(frozen=True)
class Options:
    format: str | None = None
    encoding: str | None = None
    dates: str | None = None  # dmy, mdy, ymd or ignore
    timezone: tzinfo = UTC
    columns: Mapping[str, str] = field(default_factory=dict)  # field: the column's name, or "none"
    fill_down: bool = False
    agents: frozenset[str] = frozenset()  # in lower case
    bots: frozenset[str] = frozenset()
    merge: bool = False


class Entry(NamedTuple):
    """A message as its file has it. Its time, id and conversation are settled once the file is read."""

    where: str  # the file and the line
    speaker: str
    text: str
    time: object = None
    role: Role = "user"
    message_id: str | None = None
    conversation: str | None = None  # None: the file is one conversation, and names it
    key: str = ""  # tells apart conversations of one file that have the same name
    id_is_guessed: bool = False  # its column has a name, such as `id`, that may mean something else


class Skip(StrEnum):
    """Why something is not a message, as the summary words it."""

    BLANK = "blank text"
    SYSTEM = "system lines"
    MEDIA = "media placeholders"
    DELETED = "deleted messages"
    HEADING = "title or header lines"
    EMPTY_ROW = "empty rows"
    NO_SPEAKER = "no speaker"
    REPEAT = "repeated message ids"


class Note(NamedTuple):
    """A choice that was made for the user, for the summary to tell."""

    text: str


Items = Iterator[Entry | Skip | Note]
Reader = Callable[["Source", Options], Items]


class ReadError(UserError):
    def __init__(self, where: str, cause: str) -> None:
        # File names and cells come from strangers, and this goes to a terminal.
        super().__init__("".join(c if c.isprintable() else repr(c)[1:-1] for c in f"{where}: {cause}"))


def shown(value: object) -> str:
    """A value as an error message quotes it."""
    text = str(value)
    return f'"{text}"' if len(text) <= 60 else f'"{text[:60]}…"'
