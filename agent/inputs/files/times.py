"""Reads one time, as apps and spreadsheets in many countries write it."""

import re
import unicodedata
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo

from dateutil import parser

_EXCEL_EPOCH = datetime(1899, 12, 30)

# Words for the half of the day, in lower case, without dots or spaces.
_MORNING = """
    am 오전 上午 凌晨 清晨 早上 午前 ص öö sa pg fm πμ vorm morgens vormittags nachts dp de damanhã
    damadrugada delamañana delamadrugada पूर्वाह्न
"""
_AFTERNOON = """
    pm 오후 下午 晚上 傍晚 午後 م ös ch ptg em μμ nachm nachmittags abends ip du datarde danoite
    delatarde delanoche अपराह्न
"""
_MIDDAY = "中午 mittags"
_HALVES = {
    word: half
    for half, words in {"am": _MORNING, "pm": _AFTERNOON, "noon": _MIDDAY}.items()
    for word in words.split()
}
_FILLERS = {"", "at", "klo", "kl", "um", "uhr", "à", "às", "alas", "г", "гв", "h", "ч", "น"}

_DATE = re.compile(r"(?<![\d:])(\d{1,4}) ?([./\-년年]) ?(\d{1,2}) ?[./\-월月] ?(\d{1,4})(?![\d:]) ?[.일日]?")
_WEEKDAY = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?\b\.?|\w요일)", re.IGNORECASE
)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
DIRECTION_MARKS = re.compile("[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_ZONE_HOURS = {
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "CET": 1,
    "CEST": 2,
    "KST": 9,
    "JST": 9,
}
_CLOCK = re.compile(
    r"(\D*?)(\d{1,2})[:.](\d\d)(?:[:.](\d\d)(?:[.,](\d{1,9}))?)?(\D*?)"
    rf"({'|'.join(_ZONE_HOURS)}|Z|UTC|GMT|(?:UTC|GMT)? ?[+-]\d\d(?::?\d\d)?)?"
)


def is_time_of_day(value: object) -> bool:
    """Whether it says the hour but not the day."""
    if isinstance(value, str):
        return not _DATE.search(value) and bool(
            re.fullmatch(r"\D{0,4}\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\D{0,6}", value.strip())
        )
    return isinstance(value, time | timedelta)


def read_time(value: object) -> datetime | dict[str, datetime] | None:
    """The time, or each of its readings by the order of day, month and year. Raises ValueError."""
    if isinstance(value, date):
        return value if isinstance(value, datetime) else datetime.combine(value, time())
    text = " ".join(DIRECTION_MARKS.sub("", unicodedata.normalize("NFKC", str(value))).split())
    if not text or text.lower() in ("null", "none", "nan", "nat", "n/a", "-"):
        return None
    if _NUMBER.fullmatch(text):
        return _from_number(text.replace(",", "."))
    if text[4:5] == "-" and not re.search(r"[ T]\d\d\.\d\d", text):  # 10.30 is not 10 and three tenths
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    if day := _DATE.search(text):
        try:
            return _from_digits(day, _WEEKDAY.sub("", f"{text[: day.start()]} {text[day.end() :]}"))
        except KeyError:
            if len(day[1]) < 4:
                raise ValueError from None
    return _from_words(text)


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


def _from_digits(day: re.Match[str], rest: str) -> datetime | dict[str, datetime]:
    """Raises KeyError for a word that it does not know."""
    clock = _clock(rest.strip(" ,،_").removeprefix("T"))
    first, second, third = int(day[1]), int(day[3]), int(day[4])
    if len(day[1]) == 4:
        return datetime.combine(date(first, second, third), clock)
    layouts = {"dmy": (third, second, first), "mdy": (third, first, second)}
    if len(day[4]) <= 2:
        layouts["ymd"] = (first, second, third)
    if day[2] in "년年":
        layouts = {"ymd": (first, second, third)}
    readings = {}
    for order, (year, month, day_of_month) in layouts.items():
        try:
            readings[order] = datetime.combine(date(_full_year(year), month, day_of_month), clock)
        except ValueError:
            continue
    return readings


def _full_year(year: int) -> int:
    if year < 100:
        return year + (2000 if year < 70 else 1900)
    return year - 543 if year > 2500 else year  # Thai phones count Buddhist years


def _clock(text: str) -> time:
    if not text:
        return time()
    if not (found := _CLOCK.fullmatch(text)):
        raise KeyError(text)
    before, hours, minutes, seconds, fraction, after, zone = found.groups()
    hour, offset = int(hours), None
    if zone in _ZONE_HOURS:
        offset = _zone(zone, None)
    elif zone:
        offset = time.fromisoformat("00:00" + (zone.lstrip("UTCGMZ ") or "Z")).tzinfo
    for word in (re.sub(r"[\s.,،_-]", "", part).lower() for part in (before, after)):
        if word not in _FILLERS and (half := _HALVES[word]) and hour <= 12:
            hour = hour % 12 + 12 * (half == "pm" or (half == "noon" and hour != 11))
    return time(hour, int(minutes), int(seconds or 0), int((fraction or "").ljust(6, "0")[:6]), offset)


def _from_words(text: str) -> datetime:
    """Dates such as "Jan 5, 2026 at 3:00 PM". dateutil fills gaps from a default, which two tries expose."""
    if not re.search(r"[a-z]{3}|\d{4}[-/]\d|\d{8}T", text, re.IGNORECASE):
        raise ValueError
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)| \(.*\)$", "", text)  # dateutil reads GMT+1 as POSIX does: as -1
    one, other = (parser.parse(text, default=datetime(2000 + n, n, n), tzinfos=_zone) for n in (1, 3))
    if one != other:
        raise ValueError
    return one


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    if name and name not in _ZONE_HOURS:
        raise ValueError  # CST and IST each mean several zones
    return timezone(timedelta(hours=_ZONE_HOURS[name])) if name else None
