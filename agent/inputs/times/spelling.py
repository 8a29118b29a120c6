"""Reads one time."""

import functools
import re
import unicodedata
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from dateutil import parser

from agent.inputs.times import calendars, locales

Readings = dict[str, datetime]  # by the order of day, month and year, such as "dmy"

DIRECTION_MARKS = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_LONGEST = 100
_EXCEL_EPOCH = datetime(1899, 12, 30)
_ZONE_HOURS = {
    **{"Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "KST": 9, "JST": 9},
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
}
_ISO = re.compile(r"(?:19|20)\d\d-\d\d-\d\d[T ]\d\d:", re.ASCII)
_DATE = re.compile(r"(?<![\d:])(\d{1,4}) ?([./\-년年] ?)(\d{1,2}) ?[./\-월月] ?(\d{1,4})(?![\d:]) ?[.일日]?")
_NAMED_MONTH = re.compile(r"(?:\d\d?[. -]+[^\W\d]{3,12}\.?|[^\W\d]{3,12}\.? \d\d?),?[ -]20\d\d")
_CLOCK = re.compile(r"\d\d?(?::|\.(?=\d\d\b)| ?h ?)\d\d(?:[:.]\d\d)?")
_ZONE = re.compile(rf"(?:(?<![A-Za-z])({'|'.join(_ZONE_HOURS)})|(?:UTC|GMT)? ?([+-])(\d\d?)(?::?(\d\d))?)$")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_TIME_OF_DAY = re.compile(r"\D{0,4}\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\D{0,6}")
_DIGITS = re.compile(r"(\d+)")


def is_time_of_day(value: object) -> bool:
    """Whether it says the hour but not the day."""
    if isinstance(value, str):
        return bool(_TIME_OF_DAY.fullmatch(value.strip()))
    return isinstance(value, (time, timedelta))


def looks_like_a_time(text: str) -> bool:
    """By its shape alone. A bare number is more often an id."""
    if len(text) >= 40:
        return False
    return bool(
        _DATE.search(text)
        or _NAMED_MONTH.fullmatch(text)
        or (_CLOCK.search(text) and re.search(r"20\d\d", text))
    )


def read_time(value: object) -> datetime | Readings | None:
    """The time, or each of its readings. Raises ValueError."""
    if isinstance(value, date):
        return value if isinstance(value, datetime) else datetime.combine(value, time())
    if len(text := str(value).strip()) > _LONGEST:
        raise ValueError
    try:
        return _read(text)
    except (OverflowError, OSError):
        raise ValueError from None


def local_orders(value: object, text: str) -> set[str]:
    """The orders of the places that write dates so, if its words or its look tell. `text` is the chat's."""
    stamp = _tidy(str(value))
    if not (day := _DATE.search(stamp)):
        return set()
    phrases = [locales.squeezed(part) for part in _DIGITS.split(stamp.replace(day[0], "0"))[::2]]
    is_telling = day[2].endswith(" ") or not all(phrase in ("", "am", "pm", "t") for phrase in phrases)
    if is_telling and (found := locales.orders(phrases, day[2], text)):
        return found
    # Who puts the month first has Western digits, and with another calendar writes its era, as "2569 BE".
    is_foreign = calendars.is_foreign(calendars.full_year(day[4])) and not re.search("BE|AH|AP", str(value))
    return {"dmy"} if is_foreign or not day[1].isascii() else set()


def _tidy(text: str) -> str:
    if not text.isascii():
        text = DIRECTION_MARKS.sub("", unicodedata.normalize("NFKC", text)).replace("\u200d", "")
    return calendars.without_era(" ".join(text.split()))


@functools.lru_cache(256)
def _read(text: str) -> datetime | Readings | None:
    if _ISO.match(text):
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    if _NUMBER.fullmatch(text):
        return _from_number(text.replace(",", "."))
    if (text := _tidy(text)).lower() in ("", "null", "none", "nan", "nat", "n/a", "-"):
        return None
    if text.startswith(("0001-01-01", "9999-12-31")):  # how Go and .NET write that there is none
        return None
    if day := _DATE.search(text):
        days = _days(day[1], day[2], day[3], day[4])
        clock = _clock(
            *sorted((text[: day.start()], text[day.end() :]), key=lambda part: not _DIGITS.search(part))
        )
        readings = {order: datetime.combine(each, clock) for order, each in days.items()}
        return readings["ymd"] if len(day[1]) > 2 or day[2][0] in "년年" else readings
    try:
        return _from_english(text)
    except ValueError:
        return _from_month_name(text)


def _from_number(text: str) -> datetime:
    number = float(text)
    if len(text) in (8, 14) and text.isdigit() and text.startswith(("19", "20")):
        return datetime.strptime(text.ljust(14, "0"), "%Y%m%d%H%M%S")
    if 20_000 < number < 80_000:  # a spreadsheet's count of days
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86_400))
    for per_second in (1, 1e3, 1e6, 1e9):
        if 1e8 < number / per_second < 1e10:
            return datetime.fromtimestamp(number / per_second, UTC)
    raise ValueError


@functools.lru_cache(1024)
def _days(first: str, separator: str, second: str, third: str) -> dict[str, date]:
    layouts = {"dmy": (third, second, first), "mdy": (third, first, second), "ymd": (first, second, third)}
    if len(first) > 2 or separator[0] in "년年":
        layouts = {"ymd": layouts["ymd"]}
    days, failure = {}, ValueError()
    for order, (year, month, day) in layouts.items():
        try:
            if len(day) <= 2 and len(year) >= 2:
                days[order] = calendars.gregorian(calendars.full_year(year), int(month), int(day))
        except ValueError as error:
            failure = error if isinstance(error, calendars.UnknownCalendar) else failure
    if not days:
        raise failure
    return days


@functools.lru_cache(4096)
def _clock(text: str, beside_the_date: str) -> time:
    """From what stands on one side of the date. The other side may have a weekday or an era."""
    text, zone = _without_zone(text.strip(" ,،"))
    parts = _DIGITS.split(text)
    phrases = tuple(map(locales.squeezed, (beside_the_date, *parts[::2])))
    if not (
        readings := [words[1:] for words in locales.meanings(phrases) if not any(w.month for w in words)]
    ):
        raise ValueError
    return _time(parts[1::2], {word.hours for words in readings for word in words if word.hours}, zone)


def _time(numbers: list[str], periods: set[tuple[int, int]], zone: tzinfo | None) -> time:
    if len(numbers) > 4 or any(len(each) > 2 for each in numbers[:3]) or (len(numbers) == 1 and not periods):
        raise ValueError
    hour, minute, second, fraction = [*numbers, "0", "0", "0", "0"][:4]
    if len(hours := {_hour(int(hour), *period) for period in periods} or {int(hour)}) > 1:
        raise ValueError  # its words mean different things in different languages
    return time(hours.pop(), int(minute), int(second), int(fraction.ljust(6, "0")[:6]), zone)


def _hour(written: int, start: int, end: int) -> int:
    """Of the two hours that a twelve-hour clock may mean, the one nearer to the middle of the period."""
    if written > 12:
        return written
    middle = start + (end - start) % 24 / 2 - 0.5
    return min(
        written % 12, written % 12 + 12, key=lambda hour: min((hour - middle) % 24, (middle - hour) % 24)
    )


def _without_zone(text: str) -> tuple[str, tzinfo | None]:
    if not (found := _ZONE.search(text)) or len(_DIGITS.findall(rest := text[: found.start()])) < 2:
        return text, None
    name, sign, hours, minutes = found.groups()
    offset = timedelta(hours=_ZONE_HOURS[name] if name else int(hours), minutes=int(minutes or 0))
    return rest, timezone(-offset if sign == "-" else offset)


def _from_english(text: str) -> datetime:
    """Dates such as "Jan 5, 2026 at 3:00 PM". dateutil fills gaps from a default, which two tries expose."""
    if not re.search(r"[a-z]{3}|\d{4}[-/]\d|\d{8}T", text, re.IGNORECASE):
        raise ValueError
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)| \(.*\)$", "", text)  # dateutil reads GMT+1 as POSIX does: as -1
    one, other = (parser.parse(text, default=datetime(2000 + n, n, n), tzinfos=_zone) for n in (1, 3))
    if one != other:
        raise ValueError
    return one.replace(year=one.year - 543) if one.year > 2500 and calendars.is_foreign(one.year) else one


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name and name not in _ZONE_HOURS:
        raise ValueError  # CST and IST each mean several zones
    return timezone(timedelta(hours=_ZONE_HOURS[name])) if name else None


def _from_month_name(text: str) -> datetime:
    """Dates such as "5 de enero de 2026, 15:07"."""
    text, zone = _without_zone(text)
    clock = next(reversed(list(_CLOCK.finditer(text))), None)
    parts = _DIGITS.split(text.replace(clock[0], "\0") if clock else text)
    if len(numbers := parts[1::2]) != 2 or max(map(len, numbers)) != 4:
        raise ValueError
    day, year = map(int, sorted(numbers, key=len))
    phrases = tuple(locales.squeezed(each) for part in parts[::2] for each in part.split("\0"))
    readings = [words for words in locales.meanings(phrases) if sum(bool(word.month) for word in words) == 1]
    months = {word.month for words in readings for word in words if word.month}
    if len(months) != 1 or year < 1900:  # the Hijri calendars have months of their own
        raise ValueError
    periods = {word.hours for words in readings for word in words if word.hours and clock}
    moment = _time(_DIGITS.findall(clock[0]) if clock else [], periods, zone)
    return datetime.combine(calendars.gregorian(year, months.pop(), day), moment)
