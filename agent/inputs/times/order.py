"""Settles whether dates have the day, the month or the year first."""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from agent.inputs.drafts import ReadError, shown
from agent.inputs.options import ReadOptions
from agent.inputs.times.calendars import UnknownCalendar
from agent.inputs.times.spelling import Readings, is_time_of_day, local_orders, read_time

ORDERS = ("dmy", "mdy", "ymd")
_WAY_OUT = "--dates ignore reads the file without times"
_FIRST = {"dmy": "day", "mdy": "month", "ymd": "year"}


@dataclass
class _Course:
    """How a file's times run, if they are read in one order."""

    earliest: datetime
    latest: datetime
    last: datetime
    steps_back: int = 0

    def add(self, moment: datetime) -> None:
        # More than a day, since a phone that changes time zone steps back too.
        self.steps_back += self.last - moment > timedelta(days=1)
        self.earliest, self.latest, self.last = min(self.earliest, moment), max(self.latest, moment), moment

    @property
    def days(self) -> int:
        return (self.latest - self.earliest).days + 1


class DateOrder:
    """The times of one file. 01/02/24 has three readings, so it waits for the rest of the file.

    `since` is the first year in which the file can have been written, and `text` is its beginning.
    """

    def __init__(self, options: ReadOptions, in_time_order: bool, since: int = 0, text: str = "") -> None:
        self._options, self._in_time_order, self._since, self._text = options, in_time_order, since, text
        self._possible = [options.dates] if options.dates in ORDERS else list(ORDERS)
        self._ruled_out_by = ""
        self._courses: dict[str, _Course] = {}
        self._doubts: dict[
            frozenset[str], tuple[str, object]
        ] = {}  # the first date on which two orders differ
        self._all_dotted = True

    def read(self, value: object, where: str) -> datetime | Readings | None:
        """The time, or its reading in each order that `order` may yet choose."""
        try:
            found = _zoned(value, self._options)
        except ValueError as error:
            cause = f": {error}" if isinstance(error, UnknownCalendar) else ""
            raise ReadError(where, f"{shown(value)} is not a date and time{cause}; {_WAY_OUT}") from None
        if isinstance(found, dict):
            self._narrow(found, value, where)
            return {order: found[order] for order in self._possible}
        return found

    def order(self) -> str:
        """Call it once the whole file is read."""
        left = self._likely() if self._courses else self._possible[:1]
        if not (doubts := [doubt for pair, doubt in self._doubts.items() if pair <= set(left)]):
            return left[0]
        where, value = doubts[0]
        choices = ", or ".join(f"--dates {order} if the {_FIRST[order]} comes first" for order in left)
        raise ReadError(
            where,
            f"the date {shown(value)} is ambiguous, and no other date in the file settles it; give {choices}",
        )

    def _likely(self) -> list[str]:
        courses, left, next_year = self._courses, self._possible, date.today().year + 1
        # Few write 24/01/31, so a table is not read that way just because it looks ahead.
        left = [
            order
            for order in left
            if (self._since <= courses[order].earliest.year and courses[order].latest.year <= next_year)
            or not (self._since or order == "ymd")
        ] or left
        if len(left) == 1 or not self._doubts:
            return left
        local = local_orders(next(iter(self._doubts.values()))[1], self._text) & set(left)
        left = [order for order in left if order in local] or left
        if "ymd" in left and "ymd" not in local and not self._may_be_year_first(left):
            left = [order for order in left if order != "ymd"]
        if self._all_dotted and "dmy" in left:  # 01.02.2024 has the day first everywhere
            left = [order for order in left if order != "mdy"]
        return [order for order in left if self._in_time_order and not courses[order].steps_back] or left

    def _may_be_year_first(self, orders: list[str]) -> bool:
        """Whether it is a log that makes more sense so. Read day first, its days become years."""
        own = self._courses["ymd"]
        others = [self._courses[order] for order in orders if order != "ymd"]
        is_better = all(other.steps_back > 1 or other.days > 20 * own.days for other in others)
        # Canada and Sweden write 26-01-15, and a chat of one day has no run of days to show it.
        is_dashed = re.match(r"\d\d-\d\d-", str(next(iter(self._doubts.values()))[1]))
        if is_dashed and all(own.latest > other.latest and own.days <= other.days for other in others):
            is_better = True
        return self._in_time_order and not own.steps_back and is_better

    def _narrow(self, readings: Readings, value: object, where: str) -> None:
        possible = [order for order in self._possible if order in readings]
        if not possible:
            other = self._ruled_out_by or f"--dates {self._options.dates}"
            raise ReadError(where, f"the date {shown(value)} has another order than {other}; {_WAY_OUT}")
        if len(possible) < len(self._possible) and set(self._possible) - set(possible) != {"ymd"}:
            self._ruled_out_by = f"{shown(value)} at {where}"
        self._possible = possible
        self._all_dotted = self._all_dotted and not re.search(r"\d[/-]\d", str(value))
        for number, order in enumerate(possible):
            moment = readings[order]
            if order not in self._courses:
                self._courses[order] = _Course(moment, moment, moment)
            self._courses[order].add(moment)
            for other in possible[:number]:
                if readings[other] != moment:
                    self._doubts.setdefault(frozenset((order, other)), (where, value))


def lone_time(value: object, options: ReadOptions) -> datetime | None:
    """A time that has no file around it. Raises ValueError, with a cause that does not quote the value."""
    try:
        found = None if is_time_of_day(value) else _zoned(value, options)
    except ValueError:
        raise ValueError("the time is not a date and time; give --time-column, or --dates ignore") from None
    if not isinstance(found, dict):
        return found
    usual = ("dmy",) if not re.search(r"\d[/-]\d", str(value)) else ("dmy", "mdy")
    # To read 13/01 and refuse 12/01 would hide the fault until the next month.
    if len(orders := [options.dates] if options.dates in ORDERS else usual) > 1 or orders[0] not in found:
        raise ValueError("the order of day and month is not known; give --dates dmy or --dates mdy")
    return found[orders[0]]


def _zoned(value: object, options: ReadOptions) -> datetime | Readings | None:
    def zoned(moment: datetime) -> datetime:
        return moment if moment.tzinfo else moment.replace(tzinfo=options.timezone)

    if value is None or options.dates == "ignore" or (found := read_time(value)) is None:
        return None
    return {order: zoned(each) for order, each in found.items()} if isinstance(found, dict) else zoned(found)
