"""Progress and time left, on standard error."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track

Item = TypeVar("Item")

_console = Console(stderr=True)
_SECONDS_BETWEEN_LINES = 60


def say(text: str) -> None:
    _console.print(text, markup=False, highlight=False, soft_wrap=True)


def tracked(items: Sequence[Item], doing: str) -> Iterator[Item]:
    """A bar on a terminal, and a line a minute in a log."""
    if sys.stderr.isatty():
        yield from track(items, doing, console=_console, transient=True)
        return
    started = said = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) - said > _SECONDS_BETWEEN_LINES:
            said = now
            left = (now - started) / done * (len(items) - done)
            say(f"{doing}: {done / len(items):.0%}, {left / 60:.0f} min left")
