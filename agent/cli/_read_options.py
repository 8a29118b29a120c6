"""The options that say how files, and the records of a topic, are read."""

import functools
import io
import re
from collections.abc import Callable, Sequence
from datetime import UTC, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import click

from agent.cli._connections import Command
from agent.inputs.fields.layout import option_of
from agent.inputs.formats import FORMATS
from agent.inputs.options import ReadOptions
from agent.inputs.times.order import ORDERS

_COLUMN_HELP = {
    "text": "the text",
    "speaker": "the speaker, or none",
    "speaker_id": "the speaker's id, or none",
    "role": "the role, or none",
    "conversation": "the conversation's id, or none",
    "id": "the message's id, or none",
    "time": "the time, or none",
    "date": "the date, for times that lack one",
    "private": "what marks a private note, or none",
}


def _zone(name: str) -> tzinfo:
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("write a zone's name, such as Europe/Berlin or Asia/Seoul") from None


def _encoding(name: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(), name).encoding
    except LookupError:
        raise ValueError("write an encoding's name, such as cp1252, cp949 or shift-jis") from None


def _names(given: tuple[str, ...]) -> frozenset[str]:
    """`Ana,Sam` is two names, and `Lee, Sam` is one."""
    return frozenset(name.strip().casefold() for each in given for name in re.split(r",(?! )", each))


def _tags(given: tuple[str, ...]) -> dict[str, str] | None:
    """`Region` is a tag of that name, and `team=Group` gives a column another."""
    pairs = [each.partition("=") for each in given if each.lower() != "none"]
    return {tag if path else tag.rpartition(".")[2]: path or tag for tag, _, path in pairs} if given else None


_FIELD_OPTIONS = [
    *(
        click.option(
            f"--{role}",
            f"{role}s",
            multiple=True,
            metavar="NAME",
            help=f"This speaker, or role, is {a} {role}. Repeat it for each.",
        )
        for a, role in (("an", "agent"), ("a", "bot"))
    ),
    *(
        click.option(option_of(field), metavar="NAME", help=f"The column or JSON path of {what}.")
        for field, what in _COLUMN_HELP.items()
    ),
    click.option(
        "--tag-column",
        "tags",
        multiple=True,
        metavar="[TAG=]NAME",
        help="A column or JSON path to carry as a tag, or none. Repeat it for each.",
    ),
    click.option(
        "--dates", type=click.Choice([*ORDERS, "ignore"]), help="The order in dates such as 01/02/24."
    ),
    click.option("--timezone", type=_zone, default="UTC", metavar="ZONE", help="Of times that state none."),
]
_FILE_OPTIONS = [
    click.option(
        "--format",
        type=click.Choice(list(FORMATS), case_sensitive=False),
        metavar="NAME",
        help=f"One of {', '.join(FORMATS)}. Recognised by itself if not given.",
    ),
    click.option("--fill-down", is_flag=True, help="An empty conversation or date cell means the one above."),
    click.option(
        "--encoding", type=_encoding, metavar="NAME", help="Of files that are not Unicode, such as cp1252."
    ),
    click.option("--merge", is_flag=True, help="Join conversations of the same id from different files."),
]


def field_options(command: Command) -> Command:
    """Add the options for a topic's records, and pass them to the command as one argument: `reading`."""
    return _with(_FIELD_OPTIONS, command)


def reading_options(command: Command) -> Command:
    """The same, and the options for files."""
    return _with([*_FILE_OPTIONS, *_FIELD_OPTIONS], command)


def _with(options: Sequence[Callable[[Any], Any]], command: Command) -> Command:
    @functools.wraps(command)
    def gathered(**given: Any) -> Any:
        as_given = {"format", "encoding", "dates", "timezone", "fill_down", "merge"} & given.keys()
        reading = ReadOptions(
            columns={field: name for field in _COLUMN_HELP if (name := given.pop(f"{field}_column"))},
            tags=_tags(given.pop("tags")),
            agents=_names(given.pop("agents")),
            bots=_names(given.pop("bots")),
            **{name: given.pop(name) for name in as_given},
        )
        return command(reading=reading, **given)

    decorated: Command = functools.reduce(lambda inner, option: option(inner), reversed(options), gathered)
    return decorated
