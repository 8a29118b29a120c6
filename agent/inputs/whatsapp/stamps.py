"""The time that starts each message. Its layout depends on the phone, its language and the year:

Android     31/01/2024, 21:05 - Ana: text
iPhone      [1/31/24, 9:05:10 PM] Ana: text
old iPhone  31.01.24 21:05:10: Ana: text
copied      [21:05, 31/01/2024] Ana: text

Only the shape is known here. What its words and numbers mean is for `agent.inputs.times`.
"""

import functools
import re
from datetime import date, datetime, timedelta
from typing import NamedTuple

from agent.inputs.times.spelling import DIRECTION_MARKS, read_time

_DAY = (
    r"(?:[RH]|\w\w ?)??\d{1,4}(?:[./-] ?|[년年] ?)\d\d?(?:[./-] ?|[월月] ?)\d{1,4}"
    r"|\d\d?[. -]{1,2}[^\d\[\]:]{2,16}[ -]\d{4}|[A-Z][a-z]{2,8}\.? \d\d?, \d{4}"
)
_CLOCK = r"\d\d?(?:[:.]| ?[h時时시] ?)\d\d(?:(?:[:.]| min )\d\d)?"
_WORDS = r"[^\d\[\]:-]{0,24}?"  # PM, 오후, klo, de la tarde
_STAMP = rf"(?:{_DAY})(?!\d){_WORDS}(?<!\d){_CLOCK}{_WORDS}|{_WORDS}{_CLOCK}{_WORDS}[,،\s](?:{_DAY})\.?"
_STAMPED = re.compile(
    rf"\[(?P<bracketed>{_STAMP})\]\s(?:-\s)?|(?=\w{{0,2}} ?\d)(?P<bare>{_STAMP})(?:\s[-–]\s|:\s)"
)
_DAY_OF_STAMP = re.compile(_DAY)
_LONGEST = 100
_SPACE = re.compile(r"\s")
_WORD = re.compile(r"[^\W\d]\D*|\s")
_NUMBER = re.compile(r"\d+")


class Stamped(NamedTuple):
    stamp: str
    is_bracketed: bool
    rest: str
    layout: tuple[bool, str]  # the same for all lines that one phone wrote

    def is_of_the_day_of(self, other: "Stamped") -> bool:
        day = _DAY_OF_STAMP.match(other.stamp)
        return bool(day and self.stamp.startswith(other.stamp[: day.end() + 1]))


def stamped(line: str) -> Stamped | None:
    start = line[:_LONGEST]
    if not (
        found := _STAMPED.match(
            bare := start if start.isascii() else DIRECTION_MARKS.sub("", _SPACE.sub(" ", start))
        )
    ):
        return None
    end = found.end()
    if len(bare) < len(start):  # the marks after the stamp say which words are WhatsApp's own
        for mark in DIRECTION_MARKS.finditer(start):
            end += mark.start() < end
    stamp, is_bracketed = found["bracketed"] or found["bare"], bool(found["bracketed"])
    return Stamped(stamp, is_bracketed, line[end:], (is_bracketed, _NUMBER.sub("9", _WORD.sub("", stamp))))


def step_back(before: str, after: str, is_one_layout: bool) -> timedelta:
    """How much earlier the second is. In one layout, the least that any order of day and month gives."""
    ones, others = _readings(before), _readings(after)
    if is_one_layout:
        unlike = timedelta.max if ones and others else timedelta()  # as 13/1 is after 1/13
        return min((ones[order] - others[order] for order in ones.keys() & others.keys()), default=unlike)
    usual = [moment for order, moment in others.items() if order != "ymd" or len(others) == 1]
    return max(ones.values()) - min(usual) if ones and usual else timedelta.max


@functools.lru_cache(16)  # each line is compared with the one above and the one below
def _readings(stamp: str) -> dict[str, datetime]:
    try:
        found = read_time(stamp)
    except ValueError:
        return {}
    readings = found if isinstance(found, dict) else {"ymd": found} if found else {}
    years = range(2009, date.today().year + 2)
    return {order: moment.replace(tzinfo=None) for order, moment in readings.items() if moment.year in years}
