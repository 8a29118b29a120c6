"""Tells the lines of a chat from lines of another chat that somebody pasted into a message."""

from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import NamedTuple

from agent.inputs.drafts import Draft
from agent.inputs.files.chat_log import Start
from agent.inputs.whatsapp.stamps import Stamped, stamped, step_back
from agent.inputs.whatsapp.wording import is_notice, opens_a_chat

_LONGEST_PASTE = 200  # lines. More is another export, joined to the first
_LATE = timedelta(hours=1)  # a message that was written offline comes late too


class LogLine(NamedTuple):
    text: str
    stamped: Stamped | None
    start: Start


class Pastes:
    """A pasted line has another layout than the message above it, or an earlier time."""

    def __init__(self) -> None:
        self.first: str | None = None  # where the first message that has one is
        self._host: LogLine | None = None  # the last line that is surely the chat's own
        self._layout: object = None
        self._speakers: set[str] = set()

    def without(self, lines: Iterable[LogLine]) -> Iterator[tuple[str, Start]]:
        """Pasted lines start nothing, and so go on with their message."""
        run: list[LogLine] = []
        for line in lines:
            if line.stamped and not self._is_out_of_place(line.stamped):
                yield from self._settle(
                    run, may_be_pasted=True, has_resumed=not opens_a_chat(line.stamped.rest)
                )
                yield self._accept(line)
            elif line.stamped or run:
                run.append(line)
                if len(run) > _LONGEST_PASTE:
                    yield from self._settle(run, may_be_pasted=False, has_resumed=False)
            else:
                yield line.text, None
        yield from self._settle(run, may_be_pasted=True, has_resumed=False)

    def _is_out_of_place(self, line: Stamped) -> bool:
        host = self._host
        if not host or not host.stamped or not isinstance(host.start, Draft) or opens_a_chat(line.rest):
            return False
        if line.layout == self._layout and (
            not line.is_bracketed and line.is_of_the_day_of(host.stamped) and not stamped(host.start.text)
        ):
            return False  # the same day, which is most lines
        if is_notice(host.start.text):
            return False  # a notice's time may be any
        return line.layout != self._layout or step_back(host.stamped.stamp, line.stamp, True) > timedelta()

    def _settle(self, run: list[LogLine], may_be_pasted: bool, has_resumed: bool) -> list[tuple[str, Start]]:
        lines, run[:] = list(run), []
        if lines and may_be_pasted and self._is_pasted(lines, has_resumed):
            return [(line.text, None) for line in lines]
        return [self._accept(line) if line.stamped else (line.text, None) for line in lines]

    def _is_pasted(self, run: list[LogLine], has_resumed: bool) -> bool:
        assert self._host and self._host.stamped and isinstance(self._host.start, Draft)
        host, stamps = self._host.start, [line.stamped for line in run if line.stamped]
        is_foreign = stamps[0].layout != self._layout
        back = step_back(self._host.stamped.stamp, stamps[0].stamp, not is_foreign)
        has_strangers = any(
            isinstance(line.start, Draft) and line.start.speaker not in self._speakers for line in run
        )
        is_days_back, has_several = back > timedelta(days=1), len(stamps) > 1
        if is_foreign:
            is_of_one_chat = len({each.layout for each in stamps}) == 1
            is_pasted = has_resumed or (is_of_one_chat and back > timedelta())
        else:
            is_pasted = (
                bool(stamped(host.text))  # the paste began on the message's own line
                or (has_strangers and (is_days_back or (has_several and back > _LATE)))
                or (has_resumed and has_several and is_days_back)
            )
        if is_pasted:
            self.first = self.first or host.where
        return is_pasted

    def _accept(self, line: LogLine) -> tuple[str, Start]:
        self._host, self._layout = line, line.stamped and line.stamped.layout
        if isinstance(line.start, Draft) and len(self._speakers) < 10_000:
            self._speakers.add(line.start.speaker)
        return line.text, line.start
