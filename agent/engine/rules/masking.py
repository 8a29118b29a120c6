"""Hides e-mail addresses, phone numbers and card numbers, and leaves other numbers to be read."""

import functools
import itertools
import re
from collections.abc import Iterator

import phonenumbers

# Every repeat is bounded or anchored, so the time stays linear on a hostile text.
_EMAIL = re.compile(r"(?<![\w.%+-])[\w.%+-][\w.%+'-]{0,200}[@＠][\w-]{1,63}(?:\.[\w-]{1,63})+")
_GAP = r"[\s.\-‐-―−－/()]"
_DAY = r"(?:[0-2]?\d|3[01])"
_YEAR = r"(?:19|20)\d\d"
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_NUMBER = re.compile(
    rf"""
    (?P<kept>
        (?:{_YEAR}[-/.]{_DAY}[-/.]{_DAY} | {_DAY}[-/.]{_DAY}[-/.]{_YEAR}) (?![-/.]?\d)  # a date
      | [$€£¥₩]\s?\d{{1,9}}(?:[.,]\d{{3}}){{0,4}}(?:[.,]\d\d)? (?!{_GAP}?\d)            # a price
      | {_YEAR}\ ?[-–/]\ ?{_YEAR} (?!{_GAP}?\d)                                         # years
      | [1-9]\d{{0,2}}(?:\.\d{{3}}){{2,4}} (?![-.]?\d)                                  # 1.250.000
      | {_OCTET}(?:\.{_OCTET}){{3}} (?![.]?\d)                                          # an IP address
      | \d{{1,3}}\.\d{{5,}} (?!{_GAP}?\d)                                               # a decimal
    )
    | (?:\(?[+＋]|\()? \d (?:{_GAP}{{0,3}}\d){{0,40}}
    """,
    re.VERBOSE,
)
_WORD = re.compile(r"\S+")
_CUE_CHARACTERS = 32
# What stands just before a number says more than its digits do.
_PHONE_CUE = re.compile(
    r"(?:phone|call|\btel|mobil|\bcell|whatsapp|\bfax|\bsms|\bring|reach|my number|text me|handy|ruf|"
    r"téléphone|appel|llam|móvil|celular|\blig[au]|телефон|전화|연락처|電話|电话|手机)\D{0,20}$",
    re.IGNORECASE,
)
_REFERENCE_CUE = re.compile(
    r"(?:#|(?:order|invoice|ticket|case|\bref(?:erence)?|tracking|booking|serial|transaction|\bid|"
    r"bestell|rechnung|auftrag|pedido|fact?ura|fatura|commande|ordine|заказ|주문|注文|订单)"
    r"(?:ung|s)?[ -]?(?:number|nummer|no|nr|id|번호|番号|号)?(?: is| ist)?)[\s.:#]{0,4}$",
    re.IGNORECASE,
)
_LOCAL_AMERICAN = re.compile(r"[2-9]\d\d-\d{4}")
# For numbers without a country code or a leading 0. Nearly any number is valid somewhere, so not all.
_REGIONS = (
    "US",
    "IN",
    "CN",
    "BR",
    "MX",
    "ES",
    "PT",
    "IT",
    "PL",
    "RU",
    "CO",
    "GR",
    "CZ",
    "DK",
    "NO",
    "SG",
    "HK",
)
_PHONE_DIGITS = range(7, 16)
_UNMISTAKABLE_DIGITS = 9  # fewer, and written in one piece, is more often an order than a phone
_CARD_DIGITS = range(13, 20)
_NUMBERS_JUDGED = 50  # in one text; the rest are hidden unread, since judging takes a millisecond


def mask(text: str) -> str:
    judged = itertools.count()

    def hide(found: re.Match[str]) -> str:
        number = found[0]
        if found["kept"] or sum(map(str.isdecimal, number)) < _PHONE_DIGITS.start:
            return number
        if next(judged) >= _NUMBERS_JUDGED:
            return "[number]"
        return _masked(number, found.string[max(found.start() - _CUE_CHARACTERS, 0) : found.start()])

    return _NUMBER.sub(hide, _EMAIL.sub("[email]", text) if "@" in text or "＠" in text else text)


def _masked(number: str, before: str) -> str:
    digits = _digits(number)
    is_international = number.lstrip("(").startswith(("+", "＋"))
    if is_international and len(digits) in _PHONE_DIGITS and _is_possible(f"+{digits}"):
        return "[phone]"
    if _holds_card(number) and not (len(digits) == _CARD_DIGITS.start and _is_phone(digits)):
        return "[card]"  # with the expiry date and the code that may follow it
    if _REFERENCE_CUE.search(before) and not is_international and not _PHONE_CUE.search(before[-10:]):
        return number
    if _PHONE_CUE.search(before) or _LOCAL_AMERICAN.fullmatch(number):
        return "[phone]"
    if len(digits) in _PHONE_DIGITS:
        is_grouped = len(digits) < len(number)
        if (is_grouped or len(digits) >= _UNMISTAKABLE_DIGITS) and _is_phone(digits):
            return "[phone]"
    # Two numbers may stand side by side.
    parts = (_digits(part) for part in _parts(number) if part != number)
    has_phone = any(
        _UNMISTAKABLE_DIGITS < len(part) < _PHONE_DIGITS.stop and _is_phone(part) for part in parts
    )
    return "[phone]" if has_phone and not _is_evenly_grouped(number) else number


def _parts(number: str) -> Iterator[str]:
    """What it starts with and what it ends with, cut at spaces."""
    for word in _WORD.finditer(number):
        yield number[: word.end()]
        yield number[word.start() :]


def _is_evenly_grouped(number: str) -> bool:
    """As tracking numbers and licence keys are."""
    return {len(word) for word in number.split()[:-1]} == {4} and number[0] != "0"


def _digits(number: str) -> str:
    return phonenumbers.normalize_digits_only(number)


def _holds_card(number: str) -> bool:
    groups = [_digits(group) for group in re.findall(r"\d+", number)]
    starts = [n for n, group in enumerate(groups) if len(group) in (4, 8) or len(group) in _CARD_DIGITS]
    if len({len(group) for group in groups}) == 1:
        starts.append(0)
    runs = (run for start in starts for run in itertools.accumulate(groups[start:]))
    return any(map(_is_card, runs))


def _is_card(digits: str) -> bool:
    """By its length, its issuer's first digit and Luhn's checksum."""
    if len(digits) not in _CARD_DIGITS or digits[0] not in "23456":
        return False
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(value // 10 + value % 10 for value in weighted) % 10 == 0


def _is_possible(number: str) -> bool:
    return phonenumbers.is_possible_number_string(number, "ZZ")


@functools.lru_cache(1024)
def _is_phone(digits: str) -> bool:
    if digits.startswith("00"):
        return _is_possible(f"+{digits[2:]}")
    if digits.startswith("0"):  # most countries' numbers start so, and few other numbers do
        return _UNMISTAKABLE_DIGITS <= len(digits) <= 13
    has_country_code = len(digits) > 10 and _is_valid(f"+{digits}", None)  # as WhatsApp writes them
    return has_country_code or any(_is_valid(digits, region) for region in _REGIONS)


def _is_valid(number: str, region: str | None) -> bool:
    try:
        return phonenumbers.is_valid_number(phonenumbers.parse(number, region))
    except phonenumbers.NumberParseException:
        return False
