"""Conversations on a terminal: who said what, how it sounded, why, and the alerts."""

from collections.abc import Iterable, Iterator
from datetime import date

from rich.console import Console
from rich.segment import Segments
from rich.text import Text

from agent.engine.analysis import Alert, Analysis
from agent.engine.engine import Outcome
from agent.engine.moods import signals_of
from agent.engine.rules.matching import SURE_OF_CAUSE
from agent.history.people import WATCH_FROM_RISK
from agent.replay.terminal import EMOTION_STYLES, SEVERITY_STYLES, safe_line
from agent.replay.wall_clock import WallClock

MAX_WIDTH = 120
MAX_CHARACTERS = 1000
_NARROW = 76  # below this, the text goes under its speaker
_SPEAKER, _EMOTION = 15, 13
_MARKS = {"info": "●", "warning": "▲", "critical": "■"}


class View:
    def __init__(self, console: Console, alerts_only: bool) -> None:
        self._console, self._alerts_only = console, alerts_only
        self._width = min(console.width, MAX_WIDTH)
        self._conversation: str | None = None
        self._has_heading = False
        self._day: date | None = None
        self._clock = WallClock()
        self._causes: dict[tuple[str, str], str] = {}  # the last one shown for each person

    def show(self, outcomes: Iterable[Outcome]) -> None:
        lines = [line for outcome in outcomes for line in self._lines(outcome)]
        if lines:  # printed in one go, since the progress bar is drawn again after each print
            self._console.print(
                Segments([part for line in lines for part in line.render(self._console, "\n")]), end=""
            )

    def _lines(self, outcome: Outcome) -> Iterator[Text]:
        analysis, message = outcome.analysis, outcome.analysis.message
        if message.conversation_id != self._conversation:
            self._conversation, self._has_heading = message.conversation_id, False
            self._clock, self._causes = WallClock(), {}
        moment = message.timestamp and self._clock.shown(message.timestamp)
        if self._alerts_only and not outcome.alerts:
            return
        day = moment.date() if moment else None
        if not self._has_heading:
            yield from self._heading(message.conversation_id, day)
        elif day and day != self._day:
            yield Text.assemble((f"{day:%a} {day.day} {day:%b %Y}", "dim"))
        self._day, self._has_heading = day, True

        clock = f"{moment:%H:%M}" if moment else f"{analysis.turn:>5}"
        if not self._alerts_only:
            yield from self._message(analysis, clock)
        for alert in outcome.alerts:
            if alert.time and alert.time != message.timestamp:  # it fell due in the silence
                yield from self._alert(alert, f"{self._clock.converted(alert.time):%H:%M}")
            else:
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
        for note, colour in self._notes(analysis):
            text.append(f"  {note}", colour)
        if self._width < _NARROW:
            yield margin
            margin = Text(" " * len(clock) + " ")
        yield from self._beside(margin, ("│ ", style), text)

    def _notes(self, analysis: Analysis) -> Iterator[tuple[str, str]]:
        """Signals, a raised risk, the writer's cause where that changes, and topics."""
        message, emotion, cause = analysis.message, analysis.emotion, analysis.cause
        for signal in signals_of(emotion, message.role):
            yield f"!{signal}", "green" if signal == "resolved" else "yellow"
        if (emotion.risk or 0) >= WATCH_FROM_RISK:
            yield f"risk={emotion.risk:.0%}", "red"
        person = message.role, message.person_id
        if (
            cause
            and cause.confidence >= SURE_OF_CAUSE
            and cause.cause not in ("none", self._causes.get(person))
        ):
            self._causes[person] = cause.cause
            yield f"[{cause.cause}]", "cyan"
        for topic in analysis.topics:
            yield f"#{topic}", "cyan"

    def _alert(self, alert: Alert, clock: str) -> Iterator[Text]:
        style = SEVERITY_STYLES[alert.severity]
        margin, bar = Text.assemble((f"{clock:5} ", "dim")), ("┃ ", style)
        rules = ", ".join([alert.rule, *alert.also])
        title = f"{_MARKS[alert.severity]} {alert.severity.upper()} {safe_line(rules)}"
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
