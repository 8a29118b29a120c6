"""Dates of the calendars that phones use. They have no years in common, so the year says which it is."""

import functools
import re
from datetime import date

_SOLAR_HIJRI, _LUNAR_HIJRI, _BUDDHIST = range(1370, 1416), range(1416, 1480), range(2510, 2600)
_MINGUO = range(100, 150)
_GREGORIAN = range(1900, 2070)  # Nepal's years are past this, and would pass for the future
_ERAS = {"令和": 2018, "R": 2018, "平成": 1988, "H": 1988, "民國": 1911, "民国": 1911}
_ERA = re.compile(r"(?<=\d) (?:BE|AH|AP|CE|AD)\b")
_YEAR_OF_ERA = re.compile(rf"(?<![A-Za-z])({'|'.join(_ERAS)}) ?(\d{{1,3}})(?=[./年-])")


class UnknownCalendar(ValueError):
    pass


def without_era(text: str) -> str:
    text = _ERA.sub("", text)
    return _YEAR_OF_ERA.sub(lambda found: str(_ERAS[found[1]] + int(found[2])), text)


def is_foreign(year: int) -> bool:
    return year in _SOLAR_HIJRI or year in _LUNAR_HIJRI or year in _BUDDHIST


def full_year(written: str) -> int:
    """A chat of "69" is from 2569 in Thailand: not from 1969, and not from 2069."""
    year = int(written)
    if len(written) > 2:
        return year
    if "۰" <= written[0] <= "۹":  # Persian digits
        return year + (1400 if year < 70 else 1300)
    return year + (2000 if year < 50 else 2500 if year < 80 else 1900)


@functools.lru_cache(4096)
def gregorian(year: int, month: int, day: int) -> date:
    """Raises ValueError for a day that its calendar does not have."""
    if year in _SOLAR_HIJRI:
        import jdatetime

        return date.fromordinal(jdatetime.date(year, month, day).togregorian().toordinal())
    if year in _LUNAR_HIJRI:
        from hijridate import Hijri

        return date(*Hijri(year, month, day).to_gregorian().datetuple())
    year += -543 if year in _BUDDHIST else 1911 if year in _MINGUO else 0
    if year not in _GREGORIAN:
        raise UnknownCalendar(f"the year {year} is of no calendar that is known here")
    return date(year, month, day)
