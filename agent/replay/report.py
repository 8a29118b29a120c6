"""`replay --report`: one page that needs nothing but a browser.

Messages are written as they are read back and the page does the counting, so memory stays constant.
"""

import html
import json
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from string import Template
from typing import IO

import msgspec

from agent.engine.moods import MOOD_THRESHOLD, UNHAPPY_SIGNALS
from agent.engine.rules import RuleSet
from agent.errors import UserError
from agent.replay.disguise import Disguise
from agent.replay.finished import Conversations
from agent.replay.report_rows import add_rows
from agent.ui.inlining import STATIC, allowed, data_url, script, stylesheet

_BLOCK_BYTES = 500_000  # a browser limits the length of one string, but not how many there are


def write_report(
    path: Path,
    conversations: Conversations,
    sources: Sequence[str] = (),
    rules: RuleSet | None = None,
    topics: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> None:
    """`sources` names the files. `rules` and `topics` let the page list those that never came up, too.

    `notes` are sentences for the foot of the page, such as what was skipped and why. The page is masked
    like alerts' quotes, unless `rules` turns that off.
    """
    is_masked = rules.mask_quotes if rules else True
    disguise = Disguise(is_masked)
    sources = list(map(disguise.text, sources))
    about = {
        "sources": sources,
        "rules": [{"name": rule.name, "severity": rule.severity} for rule in rules.rules] if rules else [],
        "topics": list(topics),
        "model": conversations.model,
        "notes": [*map(disguise.text, notes), *_definitions(is_masked)],
        "version": version("moodwire"),
    }
    head, tail = _frame(" · ".join([*sources[:1], "moodwire report"]), about)
    try:
        with path.open("wb") as page:
            page.write(head)
            rows = _Rows(page)
            for conversation in conversations:
                add_rows(disguise.conversation(conversation), rows.add)
            rows.flush()
            page.write(tail)
    except OSError as error:
        raise UserError(f"cannot write the report to {path}: {error.strerror}") from None


class _Rows:
    def __init__(self, page: IO[bytes]) -> None:
        self._page, self._block = page, bytearray()

    def add(self, row: object) -> None:
        self._block += msgspec.json.encode(row) + b",\n"
        if len(self._block) > _BLOCK_BYTES:
            self.flush()

    def flush(self) -> None:
        self._page.write(_data_block("rows", b"[%s]" % self._block.removesuffix(b",\n")))
        self._block.clear()


def _definitions(is_masked: bool) -> Iterator[str]:
    signals = ", ".join(UNHAPPY_SIGNALS).replace("_", "-")
    yield (
        f"A message is unhappy when its mood, from −1 to +1, is −{MOOD_THRESHOLD} or less, or it carries one "
        f"of the signals {signals}. Otherwise it is pleased from +{MOOD_THRESHOLD}, or if it says that the "
        "matter is resolved."
    )
    yield (
        "A conversation ended unhappy when one of a user’s last two messages was unhappy, and their last was "
        "not pleased. It turned around when it did not, and all who needed someone recovered or "
        "ended pleased."
    )
    yield "Each conversation’s times are on the clock of its first message."
    if is_masked:
        yield "E-mail addresses, phone numbers and card numbers are masked, in names, ids and tags too."


def _frame(title: str, about: object) -> tuple[bytes, bytes]:
    """The page before and after its rows."""
    code, style = script(STATIC / "report" / "main.js"), stylesheet(STATIC / "report" / "report.css")
    parts = {
        "title": html.escape(title),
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


def _data_block(kind: str, encoded: bytes) -> bytes:
    """Without a literal `<`, no text can end the element or open a comment in it."""
    safe = encoded.replace(b"<", rb"\u003c")
    return b'<script type="application/json" class="%s">%s</script>\n' % (kind.encode(), safe)
