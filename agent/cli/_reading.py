"""The options that say how `replay` reads its files."""

import functools
import io
import re
from datetime import UTC, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import click

from agent.cli._connections import Command
from agent.inputs.files.dates import ORDERS
from agent.inputs.files.entry import Options
from agent.inputs.formats import FORMATS

_COLUMN_HELP = {
    "text": "the text",
    "speaker": "the speaker, or none",
    "role": "the role, or none",
    "conversation": "the conversation's id, or none",
    "id": "the message's id, or none",
    "time": "the time, or none",
    "date": "the date, for times that lack one",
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


_OPTIONS = [
    click.option(
        "--format",
        "format_name",
        type=click.Choice(list(FORMATS), case_sensitive=False),
        metavar="NAME",
        help=f"One of {', '.join(FORMATS)}. Recognised by itself if not given.",
    ),
    click.option(
        "--agent",
        "agents",
        multiple=True,
        metavar="NAME",
        help="This speaker, or role, is an agent. Repeat it for each.",
    ),
    click.option(
        "--bot",
        "bots",
        multiple=True,
        metavar="NAME",
        help="This speaker, or role, is a bot. Repeat it for each.",
    ),
    *(
        click.option(f"--{field}-column", metavar="NAME", help=f"The column or JSON key of {what}.")
        for field, what in _COLUMN_HELP.items()
    ),
    click.option("--fill-down", is_flag=True, help="An empty conversation or date cell means the one above."),
    click.option(
        "--dates", type=click.Choice([*ORDERS, "ignore"]), help="The order in dates such as 01/02/24."
    ),
    click.option("--timezone", type=_zone, default="UTC", metavar="ZONE", help="Of times that state none."),
    click.option(
        "--encoding", type=_encoding, metavar="NAME", help="Of files that are not Unicode, such as cp1252."
    ),
    click.option("--merge", is_flag=True, help="Join conversations of the same id from different files."),
]


def reading_options(command: Command) -> Command:
    """Add the options, and pass them to the command as one argument: `reading`."""

    @functools.wraps(command)
    def gathered(**given: Any) -> Any:
        reading = Options(
            format=given.pop("format_name"),
            columns={field: name for field in _COLUMN_HELP if (name := given.pop(f"{field}_column"))},
            agents=_names(given.pop("agents")),
            bots=_names(given.pop("bots")),
            **{name: given.pop(name) for name in ("encoding", "dates", "timezone", "fill_down", "merge")},
        )
        return command(reading=reading, **given)

    return functools.reduce(lambda decorated, option: option(decorated), reversed(_OPTIONS), gathered)
