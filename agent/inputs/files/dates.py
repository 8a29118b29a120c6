"""Settles whether a file's dates have the day or the month first."""

import re
from datetime import datetime, timedelta

from agent.inputs.files.entry import Options, ReadError, shown
from agent.inputs.files.times import read_time

ORDERS = ("dmy", "mdy", "ymd")
_WAY_OUT = "--dates ignore reads the file without times"


class Dates:
    """The times of one file. 01/02/2024 has two readings, so it waits for the rest of the file."""

    def __init__(self, options: Options, in_time_order: bool) -> None:
        self._options, self._in_time_order = options, in_time_order
        self._possible = [options.dates] if options.dates in ORDERS else list(ORDERS)
        self._ruled_out_by = ""
        self._doubt: tuple[str, object] | None = None
        self._all_dotted = True
        self._latest: dict[str, datetime] = {}
        self._steps_back = dict.fromkeys(ORDERS, 0)

    def read(self, value: object, where: str) -> datetime | dict[str, datetime] | None:
        """The time, or its reading in each order that `order` may yet choose."""
        if value is None or value == "" or self._options.dates == "ignore":
            return None
        try:
            found = read_time(value)
            if not isinstance(found, dict):
                return found and self._zoned(found)
            readings = {order: self._zoned(each) for order, each in found.items()}
        except (ValueError, OverflowError, OSError):
            readings = {}
        if not readings:
            raise ReadError(where, f"{shown(value)} is not a date and time; {_WAY_OUT}")
        self._narrow(readings, value, where)
        return readings

    def order(self) -> str:
        """Call it once the whole file is read."""
        usual = [order for order in self._possible if order != "ymd"]
        steps_back = self._steps_back if self._in_time_order else dict.fromkeys(ORDERS, 0)
        # Few phones write 24/01/31, so only a log that makes no sense otherwise is read that way.
        if not usual or (
            "ymd" in self._possible and steps_back["ymd"] == 0 < min(steps_back[o] for o in usual) - 1
        ):
            return "ymd"
        if len(usual) == 1 or not self._doubt or self._all_dotted:  # 01.02.2024 has the day first everywhere
            return usual[0]
        if len(forward := [order for order in usual if not steps_back[order]]) == 1:
            return forward[0]
        where, value = self._doubt
        raise ReadError(
            where,
            f"the date {shown(value)} is ambiguous, and no other date in the file settles it; "
            "give --dates dmy if the day comes first, or --dates mdy if the month does",
        )

    def _narrow(self, readings: dict[str, datetime], value: object, where: str) -> None:
        possible = [order for order in self._possible if order in readings]
        if not possible:
            other = self._ruled_out_by or f"--dates {self._options.dates}"
            raise ReadError(where, f"the date {shown(value)} has another order than {other}; {_WAY_OUT}")
        if set(self._possible) - set(possible) - {"ymd"}:
            self._ruled_out_by = f"{shown(value)} at {where}"
        self._possible = possible
        self._all_dotted &= not re.search(r"\d[/-]\d", str(value))
        if not self._doubt and readings.get("dmy") != readings.get("mdy"):
            self._doubt = where, value
        for order, reading in readings.items():
            # More than a day, since a phone that changes time zone steps back too.
            self._steps_back[order] += self._latest.get(order, reading) - reading > timedelta(days=1)
            self._latest[order] = reading

    def _zoned(self, moment: datetime) -> datetime:
        return moment if moment.tzinfo else moment.replace(tzinfo=self._options.timezone)
