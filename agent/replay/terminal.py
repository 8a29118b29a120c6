"""What the view and the summary share: colours, safe text, and the progress display."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

EMOTION_STYLES = {
    "anger": "red",
    "disgust": "yellow",
    "fear": "magenta",
    "joy": "green",
    "neutral": "dim",
    "sadness": "bright_blue",
    "surprise": "cyan",
}
SEVERITY_STYLES = {"info": "green", "warning": "yellow", "critical": "red"}
_LOG_SECONDS = 5

# Control characters would let a message move the cursor, retitle the window or fake an alert.
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Alerts isolate a right-to-left name with these marks, which few terminals know.
_PLAIN = str.maketrans("\r", " ", "\u200e\u2068\u2069")


def safe_line(text: str) -> str:
    return " ".join(_UNSAFE.sub("\ufffd", text.translate(_PLAIN)).split())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def make_console(stderr: bool) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


@contextmanager
def showing_progress(console: Console, doing: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal; in a log, a line now and then."""
    if not console.is_interactive:
        yield _Log(console, doing, total).advance
        return
    columns = (
        progress.TextColumn(doing),
        progress.BarColumn(),
        progress.TextColumn("{task.completed:,}" + (f" of {total:,}" if total else "") + " messages"),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=4
    ) as bar:
        task = bar.add_task(doing, total=total)
        yield lambda count: bar.advance(task, count)


class _Log:
    def __init__(self, console: Console, doing: str, total: int | None) -> None:
        self._console, self._doing, self._of = console, doing, f" of {total:,}" if total else ""
        self._done, self._logged = 0, time.monotonic()

    def advance(self, count: int) -> None:
        self._done += count
        if time.monotonic() - self._logged >= _LOG_SECONDS:
            self._logged = time.monotonic()
            self._console.print(f"{self._doing}: {self._done:,}{self._of} messages")
