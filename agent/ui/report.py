"""`replay --report`: one page that needs nothing but a browser.

Messages go to a temporary file as they come and the page does the counting, so the writer's
memory is constant.
"""

import html
import json
import shutil
import tempfile
from collections.abc import Sequence
from datetime import UTC
from importlib.metadata import version
from pathlib import Path
from string import Template
from typing import Self

import msgspec

from agent.engine.analysis import Alert, Cause
from agent.engine.engine import Outcome
from agent.engine.messages import Role
from agent.engine.rules import RuleSet
from agent.engine.rules.masking import mask
from agent.errors import UserError
from agent.ui.inlining import STATIC, allowed, data_url, script, stylesheet

_BLOCK_BYTES = 500_000  # a browser limits the length of one string, but not how many there are
_LEAST_EVIDENCE = 0.1


class _Row(msgspec.Struct, array_like=True):
    """Read by static/report/recording.js, in this order."""

    conversation_id: str
    message_id: str
    speaker: str
    role: Role
    clock: int | None
    text: str
    emotion: tuple[str, float, float, bool]
    cause: tuple[str, float, list[tuple[str, float]]] | None
    alerts: list[Alert]


class Report:
    """`with Report(names, rules) as report`: `add` every outcome in order, then `write`.

    `sources` names the files. `rules` lets the page list the rules that never fired, too. A report
    gets passed around, so its transcripts are masked like alerts' quotes, unless `rules` turns that off.
    """

    def __init__(self, sources: Sequence[str] = (), rules: RuleSet | None = None) -> None:
        self._sources = list(sources)
        self._rules = (
            [{"name": rule.name, "severity": rule.severity} for rule in rules.rules] if rules else []
        )
        self._is_masked = rules.mask_quotes if rules else True
        self._model = ""
        self._messages = 0
        self._block = bytearray()
        self._blocks = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `__exit__`)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._blocks.close()

    def add(self, outcome: Outcome) -> None:
        self._model = outcome.analysis.model
        self._messages += 1
        self._block += msgspec.json.encode(self._row(outcome)) + b",\n"
        if len(self._block) > _BLOCK_BYTES:
            self._flush()

    def write(self, path: Path, notes: Sequence[str] = ()) -> None:
        """`notes` are sentences for the foot of the page, such as what was skipped and why."""
        self._flush()
        head, tail = self._frame(notes)
        try:
            with path.open("wb") as page:
                page.write(head)
                self._blocks.seek(0)
                shutil.copyfileobj(self._blocks, page)
                page.write(tail)
        except OSError as error:
            raise UserError(f"cannot write the report to {path}: {error.strerror}") from None

    def _row(self, outcome: Outcome) -> _Row:
        message, emotion, cause = outcome.analysis.message, outcome.analysis.emotion, outcome.analysis.cause
        return _Row(
            message.conversation_id,
            message.message_id,
            message.speaker,
            message.role,
            # The time on the export's own clock, so that every reader sees the same, wherever they are.
            int(message.timestamp.replace(tzinfo=UTC).timestamp()) if message.timestamp else None,
            mask(message.text) if self._is_masked else message.text,
            (emotion.emotion, round(emotion.confidence, 2), round(emotion.valence, 3), emotion.truncated),
            _in_brief(cause) if cause else None,
            outcome.alerts,
        )

    def _flush(self) -> None:
        rows, self._block = self._block.removesuffix(b",\n"), bytearray()
        try:
            self._blocks.write(_data_block("rows", b"[%s]" % rows))
            self._blocks.flush()
        except OSError as error:
            raise UserError(f"cannot keep the report in {tempfile.gettempdir()}: {error.strerror}") from None

    def _frame(self, notes: Sequence[str]) -> tuple[bytes, bytes]:
        """The page before and after its rows."""
        about = {
            "sources": self._sources,
            "rules": self._rules,
            "model": self._model,
            "messages": self._messages,
            "masked": self._is_masked,
            "notes": list(notes),
            "version": version("moodwire"),
        }
        code, style = script(STATIC / "report" / "main.js"), stylesheet(STATIC / "report" / "report.css")
        parts = {
            "title": html.escape(" · ".join([*self._sources[:1], "moodwire report"])),
            "icon": data_url(STATIC / "icon.svg"),
            "about": _data_block("about", json.dumps(about).encode()).decode(),
            "script": code,
            "style": style,
            "script_source": allowed(code),
            "style_source": allowed(style),
        }
        halves = (STATIC / "report" / "page.html").read_text("utf-8").split("$rows")
        # A file's name may hold bytes that are not text.
        head, tail = (Template(half).substitute(parts).encode(errors="replace") for half in halves)
        return head, tail


def _in_brief(cause: Cause) -> tuple[str, float, list[tuple[str, float]]]:
    evidence = [(item.message_id, round(item.weight, 2)) for item in cause.evidence]
    shown = [item for item in evidence if item[1] >= _LEAST_EVIDENCE and cause.cause != "none"]
    return cause.cause, round(cause.confidence, 2), shown


def _data_block(kind: str, encoded: bytes) -> bytes:
    """Without a literal `<`, no text can end the element or open a comment in it."""
    safe = encoded.replace(b"<", rb"\u003c")
    return b'<script type="application/json" class="%s">%s</script>\n' % (kind.encode(), safe)
