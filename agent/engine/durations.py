"""Lengths of time as people write them, in rules files and settings alike."""

import re
from datetime import timedelta

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def parse_duration(text: str) -> timedelta:
    if not (found := re.fullmatch(r"([0-9]{1,8}(?:\.[0-9]+)?) ?([smhd])", text.lower())):
        raise ValueError(f'Expected a time such as "90s", "30m", "2h" or "1d", got {text!r}')
    return timedelta(**{_UNITS[found[2]]: float(found[1])})
