"""The words in the world's dates, from Unicode's locale data (CLDR) through Babel.

Loading it takes a second, so it is only asked about words that are not English.
"""

import functools
import re
import unicodedata
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

# Where a country writes otherwise than its language's main one.
_REGIONAL = "en_CA en_GB es_419 es_CO es_MX es_PA es_US fr_CA de_AT pt_PT sr_Latn zh_Hant zh_Hant_HK"
_MORNING, _AFTERNOON = (0, 12), (12, 24)
_NOT_LETTERS = re.compile(r"[\s.,،:_()'/\u200d\u200e\u200f-]+")


class Word(NamedTuple):
    """One that is neither, such as a weekday or "at", says nothing that the numbers do not."""

    month: int | None = None
    hours: tuple[int, int] | None = None  # from and before: when in the day it is said
    pieces: int = 1


# What Babel lacks: the word before a clock, units, and the eras of other calendars.
_EVERYWHERE = {
    **dict.fromkeys(
        """t at um uhr à às alas ala alle ore om klo kl pukul pada lúc u v o la в о г في h ч น เวลา hrs min
            s sec 時 时 点 分 秒 시 분 초 พศ هـ ه هش هـش ش ساعت mon tue tues wed thu thur
            thurs fri sat sun monday tuesday wednesday thursday friday saturday sunday""".split(),
        Word(),
    ),
    **{
        name: Word(month)
        for month, name in enumerate("jan feb mar apr may jun jul aug sep oct nov dec".split(), 1)
    },
    "am": Word(hours=_MORNING),
    "pm": Word(hours=_AFTERNOON),
}
# Words that CLDR has since dropped, and that older phones wrote.
_FORMER = {
    "zh": {"早上": (5, 9), "傍晚": (16, 20)},
    "zh_Hant": {"早上": (5, 9), "傍晚": (16, 20)},
    "hi": {"पूर्वाह्न": _MORNING, "अपराह्न": _AFTERNOON},
    "fi": {"dp": _MORNING},
}


class _Locale(NamedTuple):
    words: dict[str, Word]
    order: str  # of its short dates, such as "dmy"
    separator: str
    script: str


def squeezed(words: str) -> str:
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKC", words).casefold())


@functools.lru_cache(1024)
def meanings(phrases: tuple[str, ...]) -> set[tuple[Word, ...]]:
    """What each squeezed phrase means, in every language that has them all."""
    if all(not phrase or phrase in _EVERYWHERE for phrase in phrases):
        return {tuple(_EVERYWHERE.get(phrase, Word()) for phrase in phrases)}
    found = {words for locale in _locales() if (words := _read(phrases, ChainMap(locale.words, _EVERYWHERE)))}
    best = min(map(_strain, found), default=None)
    return {words for words in found if _strain(words) == best}


def orders(phrases: Sequence[str], separator: str, text: str) -> set[str]:
    """The orders of day, month and year in the locales that write so. `text` is what the writers said."""
    alike = [each for each in _locales() if each.separator == separator and _read(phrases, each.words)]
    scripts = set(map(_script, set(text))) - {"LATIN"}
    return {each.order for each in [each for each in alike if each.script in scripts] or alike}


def _strain(words: tuple[Word, ...]) -> tuple[int, int]:
    """A whole word is likelier than two that spell it, and one language's "a.m." than another's "night"."""
    return sum(word.pieces for word in words), -sum(word.hours in (_MORNING, _AFTERNOON) for word in words)


def _read(phrases: Sequence[str], known: Mapping[str, Word]) -> tuple[Word, ...] | None:
    words = [next(_splits(phrase, known), None) for phrase in phrases]
    return None if None in words else tuple(word for word in words if word is not None)


def _splits(phrase: str, known: Mapping[str, Word], most: int = 4) -> Iterator[Word]:
    """A phrase may be several words, as "de enero de" is."""
    if not phrase:
        yield Word(pieces=0)
    for end in range(len(phrase) if most else 0, 0, -1):
        if word := known.get(phrase[:end]):
            for rest in _splits(phrase[end:], known, most - 1):
                if not (word.month and rest.month) and not (word.hours and rest.hours):
                    yield Word(word.month or rest.month, word.hours or rest.hours, rest.pieces + 1)


@functools.cache
def _locales() -> list[_Locale]:
    from babel import Locale, core, localedata

    official = {
        language
        for territory, languages in core.get_global("territory_languages").items()
        for language, use in languages.items()
        if use["official_status"] in ("official", "de_facto_official")
        or (use["official_status"] and territory in ("IN", "ES"))
    }
    names = [name for name in sorted({*official, *_REGIONAL.split()}) if localedata.exists(name)]
    return [_described(name, Locale.parse(name)) for name in names]


def _described(name: str, locale: Any) -> _Locale:
    words: dict[str, Word] = {}
    formats = [*locale.date_formats.values(), *locale.time_formats.values()]
    for pattern in (*(each.format for each in formats), *locale.datetime_formats.values()):
        words |= dict.fromkeys(map(squeezed, re.split(r"%\(\w+\)s|\{\d\}|\s", pattern)), Word())
    for context in ("stand-alone", "format"):
        for width in ("abbreviated", "wide"):
            words |= dict.fromkeys(map(squeezed, locale.days[context][width].values()), Word())
    for context in ("stand-alone", "format"):
        for width in ("abbreviated", "wide"):
            words |= {squeezed(word): Word(month) for month, word in locale.months[context][width].items()}
    # One word may stand for several periods, as Korea's does for both "morning" and "a.m.".
    periods = sorted(_periods(locale), key=lambda period: (period[1][1] - period[1][0]) % 24)
    words |= {squeezed(word): Word(hours=hours) for word, hours in (*_FORMER.get(name, {}).items(), *periods)}
    words.pop("", None)
    short = locale.date_formats["short"].pattern
    order = "".join(dict.fromkeys(re.findall("[dMy]", short))).lower()
    separator = re.split("[dMy]+", short)[1].strip("\u200f")
    return _Locale(words, order, separator, _script((locale.display_name or "?")[0]))


def _periods(locale: Any) -> Iterator[tuple[str, tuple[int, int]]]:
    hours = {"am": _MORNING, "pm": _AFTERNOON, "noon": (12, 13), "midnight": (0, 1)}
    for period, rules in locale.day_period_rules.get(None, {}).items():  # None: those for formatting
        if "from" in rules[0]:
            hours[period] = (rules[0]["from"] // 3600, rules[0]["before"] // 3600)
    for widths in locale.day_periods.values():
        for names in widths.values():
            for period, word in names.items():
                is_initial = len(word.rstrip(".")) == 1 and word.isascii()  # as often part of another word
                if period in hours and not is_initial:
                    yield word, hours[period]


def _script(character: str) -> str:
    return unicodedata.name(character, "").partition(" ")[0]
