"""Carries a replay's results to wherever they were asked for."""

import io
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console

from agent.engine.engine import Outcome
from agent.replay.analysing import Replay
from agent.replay.csv_output import MessageRows, write_conversations
from agent.replay.finished import Conversations
from agent.replay.loading import Tally
from agent.replay.recording import Order, Recording
from agent.replay.report import write_report
from agent.replay.summary import Findings, describe_input
from agent.replay.terminal import make_console, showing_progress
from agent.replay.view import View

STDOUT = Path("-")


@dataclass(frozen=True)
class Outputs:
    json: bool
    csv: Path | None
    conversations_csv: Path | None
    report: Path | None
    show: str  # all, alerts or none
    speed: float | None

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.csv, self.conversations_csv, self.report) if path and path != STDOUT]

    @property
    def takes_stdout(self) -> int:
        """How many of them write to it."""
        return self.json + [self.csv, self.conversations_csv].count(STDOUT)

    @property
    def order(self) -> Order:
        """People read one conversation at a time; programs expect the order of the file."""
        if self.speed:
            return "time"
        return "file" if self.takes_stdout or self.show == "none" else "conversation"


def run(replay: Replay, recording: Recording, tally: Tally, outputs: Outputs, log: Console) -> None:
    page = log if outputs.takes_stdout else make_console(stderr=False)
    with ExitStack() as stack:
        findings = stack.enter_context(closing(Findings()))
        conversations = stack.enter_context(closing(Conversations()))
        receivers: list[Callable[[Sequence[Outcome]], None]] = [findings.add]
        if outputs.json:
            receivers.append(_write_events)
        if outputs.csv:
            model = replay.model
            receivers.append(MessageRows(_open_csv(outputs.csv, stack), model.emotions, model.signals).add)
        if outputs.show != "none":
            receivers.append(View(page, alerts_only=outputs.show == "alerts").show)
        if outputs.report or outputs.conversations_csv:
            receivers.append(conversations.add)

        batches: Iterable[Sequence[Outcome]] = replay.run(outputs.order)
        # Only the console that draws the bar can print around it, and data on a terminal would tear it.
        bar = page if page.is_interactive and not outputs.takes_stdout else log
        if outputs.takes_stdout and sys.stdout.isatty():
            bar = Console(quiet=True, force_interactive=False)
        with showing_progress(bar, "Analysing", recording.messages) as advance:
            for batch in _paced(batches, outputs.speed) if outputs.speed else batches:
                for receive in receivers:
                    receive(batch)
                advance(len(batch))
        if outputs.conversations_csv:
            write_conversations(_open_csv(outputs.conversations_csv, stack), conversations)
        if outputs.report:
            notes = describe_input(recording, tally)
            write_report(outputs.report, conversations, tally.files, replay.rules, replay.topics, notes)
        if not outputs.takes_stdout:
            findings.print_mix(page)
        findings.print_rules(page, replay.rules.rules, recording.conversations)


def _write_events(outcomes: Sequence[Outcome]) -> None:
    sys.stdout.buffer.write(b"".join(event.json + b"\n" for outcome in outcomes for event in outcome.events))
    sys.stdout.buffer.flush()


def _open_csv(path: Path, stack: ExitStack) -> io.TextIOWrapper:
    if path != STDOUT:
        # Without the byte-order mark, Excel reads UTF-8 as the local code page.
        return stack.enter_context(path.open("w", encoding="utf-8-sig", newline=""))
    text = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8", newline="")
    stack.callback(text.detach)
    return text


def _paced(batches: Iterable[Sequence[Outcome]], speed: float) -> Iterator[Sequence[Outcome]]:
    from agent.stream.playback import Pace

    pace, start = Pace(speed), None
    for batch in batches:
        start = start or time.monotonic()
        for outcome in batch:
            time.sleep(max(start + pace.due(outcome.analysis.message) - time.monotonic(), 0))
            yield [outcome]
