"""The closing summary: what was read and skipped, what was found, and what each rule fired."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from agent.engine.engine import Outcome
from agent.engine.moods import mood_of
from agent.engine.rules import Rule
from agent.replay.loading import Tally
from agent.replay.recording import Recording, temporary_database
from agent.replay.terminal import EMOTION_STYLES, SEVERITY_STYLES, counted, safe_line

_EXAMPLES = 5
_BAR = 24


class Findings:
    def __init__(self) -> None:
        self._emotions: Counter[str] = Counter()
        self._causes: Counter[str] = Counter()
        self._alerts: Counter[str] = Counter()
        self._fired = temporary_database()
        self._fired.execute("CREATE TABLE fired (rule TEXT, conversation TEXT, UNIQUE (rule, conversation))")

    def add(self, outcomes: Iterable[Outcome]) -> None:
        for analysis, alerts, _ in outcomes:
            if analysis.cause and mood_of(analysis.emotion, analysis.message.role) == "unhappy":
                self._causes[analysis.cause.cause] += 1
            if analysis.message.role == "user":
                self._emotions[analysis.emotion.emotion] += 1
            for rule in (rule for alert in alerts for rule in (alert.rule, *alert.also)):
                self._alerts[rule] += 1
                row = rule, analysis.message.conversation_id
                self._fired.execute("INSERT OR IGNORE INTO fired VALUES (?, ?)", row)

    def print_mix(self, console: Console) -> None:
        if not (total := self._emotions.total()):
            return
        table = _table("Users' emotions", "", "", "Causes of unhappiness", "")
        causes = [(name, count) for name, count in self._causes.most_common(8) if name != "none"]
        emotions = self._emotions.most_common(8)
        for row in range(max(len(emotions), len(causes))):
            left: list[Text | str] = ["", "", ""]
            for name, count in emotions[row : row + 1]:
                bar = Text("█" * round(_BAR * count / total) or "▏", EMOTION_STYLES.get(name, ""))
                left = [safe_line(name), f"{count / total:>4.0%}", bar]
            right = [
                cell
                for name, count in causes[row : row + 1]
                for cell in (safe_line(name), f"{count / self._causes.total():>4.0%}")
            ]
            table.add_row(*left, *right)
        console.print()
        console.print(table)

    def print_rules(self, console: Console, rules: Sequence[Rule], conversations: int) -> None:
        if not rules or not conversations:
            return
        table = _table("Rule", "Alerts", "Per 100\nconversations", "Conversations")
        for column in table.columns[1:3]:
            column.justify = "right"
        for rule in rules:
            fired = "FROM fired WHERE rule = ?"
            (count,) = self._fired.execute(f"SELECT count(*) {fired}", (rule.name,)).fetchone()
            first = self._fired.execute(
                f"SELECT conversation {fired} ORDER BY rowid LIMIT ?", (rule.name, _EXAMPLES)
            )
            names = ", ".join(safe_line(name) for (name,) in first)
            more = f" and {count - _EXAMPLES:,} more" if count > _EXAMPLES else ""
            alerts = self._alerts[rule.name]
            name = Text(safe_line(rule.name), SEVERITY_STYLES[rule.severity])
            table.add_row(
                name,
                f"{alerts:,}",
                f"{100 * alerts / conversations:.1f}",
                f"{count:,}: {names}{more}" if count else "0",
            )
        console.print()
        console.print(table)

    def close(self) -> None:
        self._fired.close()


def describe_input(recording: Recording, tally: Tally) -> list[str]:
    messages, conversations = (
        counted(recording.messages, "message"),
        counted(recording.conversations, "conversation"),
    )
    files = f"{counted(tally.formats.total(), 'file')} ({', '.join(tally.formats)})"
    reasons = ", ".join(f"{reason}: {count:,}" for reason, count in tally.skipped.most_common())
    skipped = f"Skipped {tally.skipped.total():,}" + (f" ({reasons})." if reasons else ".")
    return [f"Read {messages} in {conversations} from {files}.", skipped]


def print_input(console: Console, recording: Recording, tally: Tally) -> None:
    console.print("", *describe_input(recording, tally), sep="\n", soft_wrap=True)
    more = [f"And {counted(tally.more_notes, 'more note')}"] if tally.more_notes else []
    for note in (*tally.notes.values(), *more):
        console.print(safe_line(note) + ".", style="dim", soft_wrap=True)


def _table(*headers: str) -> Table:
    table = Table(box=None, pad_edge=False, header_style="bold")
    for header in headers:
        table.add_column(header, overflow="fold")
    return table
