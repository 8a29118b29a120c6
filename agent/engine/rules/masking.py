"""Hides e-mail addresses, phone numbers and card numbers. In doubt, it hides."""

import re

# Every repeat is bounded or anchored, so the time stays linear on a hostile text.
_EMAIL = re.compile(r"(?<![\w.%+-])[\w.%+-][\w.%+'-]{0,200}[@＠][\w-]{1,63}(?:\.[\w-]{1,63})+")
_GAP = r"[\s.\-‐-―−－/()]"
_DAY = r"(?:[0-2]?\d|3[01])"
_YEAR = r"(?:19|20)\d\d"
_NUMBER = re.compile(
    rf"""
    (?P<kept>
        (?:{_YEAR}[-/.]{_DAY}[-/.]{_DAY} | {_DAY}[-/.]{_DAY}[-/.]{_YEAR}) (?![-/.]?\d)  # a date
      | [$€£¥₩]\s?\d{{1,6}}(?:[.,]\d{{3}})*(?:[.,]\d\d)? (?!{_GAP}?\d)                  # a price
      | \#\d{{1,9}} (?!{_GAP}?\d)                                                       # an order number
    )
    | (?:\(?\+|\()? \d (?:{_GAP}{{0,3}}\d)*
    """,
    re.VERBOSE,
)
_SHORTEST_PHONE = 7
_SHORTEST_CARD = 13
_LONGEST_PHONE = 15


def mask(text: str) -> str:
    return _NUMBER.sub(_hide, _EMAIL.sub("[email]", text))


def _hide(found: re.Match[str]) -> str:
    digits = sum(map(str.isdecimal, found[0]))
    if found["kept"] or digits < _SHORTEST_PHONE:
        return found[0]
    dialled = found[0].lstrip("(").startswith(("+", "0")) and digits <= _LONGEST_PHONE
    return "[phone]" if dialled or digits < _SHORTEST_CARD else "[card]"
