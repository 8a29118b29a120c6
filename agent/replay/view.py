"""Conversations on a terminal: who said what, how it sounded, why, and the alerts."""

from collections.abc import Iterable, Iterator
from datetime import date

from rich.console import Console
from rich.segment import Segments
from rich.text import Text

from agent.engine.analysis import Alert, Analysis
from agent.engine.engine import Outcome
from agent.replay.terminal import EMOTION_STYLES, SEVERITY_STYLES, safe_line

MAX_WIDTH = 120
MAX_CHARACTERS = 1000
_NARROW = 76  # below this, the text goes under its speaker
_SPEAKER, _EMOTION = 15, 13
_SURE_OF_CAUSE = 0.5
_MARKS = {"info": "●", "warning": "▲", "critical": "■"}


class View:
    def __init__(self, console: Console, alerts_only: bool) -> None:
        self._console, self._alerts_only = console, alerts_only
        self._width = min(console.width, MAX_WIDTH)
        self._conversation: str | None = None
        self._day: date | None = None
        self._cause = "none"

    def show(self, outcomes: Iterable[Outcome]) -> None:
        lines = [line for outcome in outcomes for line in self._lines(outcome)]
        if lines:  # printed in one go, since the progress bar is drawn again after each print
            self._console.print(
                Segments([part for line in lines for part in line.render(self._console, "\n")]), end=""
            )

    def _lines(self, outcome: Outcome) -> Iterator[Text]:
        if self._alerts_only and not outcome.alerts:
            return
        analysis, message = outcome.analysis, outcome.analysis.message
        day = message.timestamp.date() if message.timestamp else None
        if message.conversation_id != self._conversation:
            self._conversation, self._cause = message.conversation_id, "none"
            yield from self._heading(message.conversation_id, day)
        elif day and day != self._day:
            yield Text.assemble((f"{day:%a} {day.day} {day:%b %Y}", "dim"))
        self._day = day

        clock = f"{message.timestamp:%H:%M}" if message.timestamp else f"{analysis.turn:>5}"
        if not self._alerts_only:
            yield from self._message(analysis, clock)
        for alert in outcome.alerts:
            yield from self._alert(alert, clock if self._alerts_only else "")

    def _heading(self, name: str, day: date | None) -> Iterator[Text]:
        when = f" {day:%a} {day.day} {day:%b %Y}" if day else ""
        title = Text.assemble((safe_line(name), "bold"), " ")
        title.truncate(max(self._width - len(when), 10), overflow="ellipsis")
        yield Text()
        yield Text.assemble(title, ("─" * (self._width - title.cell_len - len(when)) + when, "dim"))

    def _message(self, analysis: Analysis, clock: str) -> Iterator[Text]:
        message, emotion = analysis.message, analysis.emotion
        is_user = message.role == "user"
        style = EMOTION_STYLES.get(emotion.emotion, "")
        tag = "" if is_user else f" ({message.role})"
        speaker = _cell(_cell(safe_line(message.speaker), _SPEAKER - len(tag)).rstrip() + tag, _SPEAKER)
        mood = f"{_cell(safe_line(emotion.emotion), _EMOTION - 5)} {emotion.confidence:>4.0%}"
        margin = Text.assemble(
            (clock, "dim"), " ", (speaker, "bold" if is_user else "dim"), " ", (mood, style), " "
        )
        said = message.text if len(message.text) <= MAX_CHARACTERS else message.text[:MAX_CHARACTERS] + "…"
        text = Text.assemble(
            ("\n".join(filter(None, map(safe_line, said.splitlines()))), "" if is_user else "dim")
        )
        cause = analysis.cause
        if cause and cause.confidence >= _SURE_OF_CAUSE and cause.cause != self._cause:
            self._cause = cause.cause
            if cause.cause != "none":
                text.append(f"  [{cause.cause}]", "cyan")
        for topic in analysis.topics:
            text.append(f"  #{topic}", "cyan")
        if self._width < _NARROW:
            yield margin
            margin = Text(" " * len(clock) + " ")
        yield from self._beside(margin, ("│ ", style), text)

    def _alert(self, alert: Alert, clock: str) -> Iterator[Text]:
        style = SEVERITY_STYLES[alert.severity]
        margin, bar = Text.assemble((f"{clock:5} ", "dim")), ("┃ ", style)
        title = f"{_MARKS[alert.severity]} {alert.severity.upper()} {safe_line(alert.rule)}"
        yield from self._beside(
            margin, bar, Text.assemble((title, f"bold {style}"), "  ", safe_line(alert.summary))
        )
        for quote in alert.evidence:
            yield from self._beside(
                Text(" " * 6), bar, Text.assemble((f"“{safe_line(quote.quote)}”", "dim italic"))
            )

    def _beside(self, margin: Text, bar: tuple[str, str], text: Text) -> Iterator[Text]:
        """Every line of a user's text has the bar before it, so none can pass for a line of ours."""
        for line in text.wrap(self._console, max(self._width - margin.cell_len - 2, 10)):
            line.rstrip()
            yield Text.assemble(margin, bar, line)
            margin = Text(" " * margin.cell_len)


def _cell(text: str, width: int) -> str:
    cell = Text(text)
    cell.truncate(width, overflow="ellipsis", pad=True)
    return cell.plain
