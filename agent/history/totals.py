"""Reading the daily totals, by period and by tag."""

import csv
import io
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from datetime import date, timedelta
from itertools import accumulate
from typing import Literal, NamedTuple

import msgspec

from agent.history.ledger import EVERYONE, Fact, Split
from agent.history.marks import Db
from agent.spreadsheets import as_text

Period = Literal["day", "week", "month", "all"]

MOST_VALUES = 100  # of one tag; the most frequent are listed
_KINDS = ("conversations", "needed_someone", "incidents", "handled", "recovered", "reason", "cause", "topic")
_BREAKDOWNS = {"reasons": "reason", "causes": "cause", "topics": "topic"}


class Span(NamedTuple):
    since: date
    until: date  # included

    def start_of(self, period: Period, day: date) -> date:
        starts = {"day": day, "week": day - timedelta(day.weekday()), "month": day.replace(day=1)}
        return starts.get(period, self.since)


class Total(msgspec.Struct):
    """One period. `reasons` and `causes` count incidents, and `topics` conversations."""

    start: date
    tag: str | None  # with `by`: the tag's value, or "" for conversations without the tag
    conversations: int
    needed_someone: int
    share_needed: float | None
    incidents: int
    handled: int
    recovered: int
    median_seconds_until_handled: float | None
    reasons: dict[str, int]
    causes: dict[str, int]
    topics: dict[str, int]


class Totals(msgspec.Struct):
    """The oldest first. `tags` lists what can be asked for with `tag` and `by`."""

    since: date
    until: date
    tags: dict[str, list[str]]
    totals: list[Total]


class RuleShare(msgspec.Struct):
    rule: str
    alerts: int
    useful: int
    not_useful: int
    share_useful: float | None  # of those that someone judged


class RuleShares(msgspec.Struct):
    rules: list[RuleShare]


def totals(db: Db, span: Span, period: Period, split: Split = EVERYONE, by: str | None = None) -> Totals:
    def read(split: Split) -> dict[date, Counter[Fact]]:
        return _facts(db, _KINDS, split, span, lambda day: span.start_of(period, day))

    tags, whole = _tags(db, span), read(split)
    if by is None:
        days = (span.since + timedelta(n) for n in range((span.until - span.since).days + 1))
        rows = [_total(start, None, whole[start]) for start in {span.start_of(period, day) for day in days}]
    else:
        tagged = read((by, ""))
        parts = {value: read((by, value)) for value in tags.get(by, ())}
        parts[""] = {start: facts - tagged[start] for start, facts in whole.items()}
        rows = [_total(start, value, it) for value in parts for start, it in parts[value].items() if it]
    return Totals(*span, tags, sorted(rows, key=lambda row: row.start))


def rule_shares(db: Db, span: Span, split: Split = EVERYONE) -> RuleShares:
    facts = _facts(db, ("alerts", "useful", "not_useful"), split, span, lambda _: span.since)[span.since]
    shares = []
    for rule, alerts in _named(facts, "alerts").items():
        useful, not_useful = facts["useful", rule], facts["not_useful", rule]
        shares.append(RuleShare(rule, alerts, useful, not_useful, _share(useful, useful + not_useful)))
    return RuleShares(shares)


def as_csv(rows: list[Total]) -> str:
    """With a column for each reason, cause and topic."""
    plain = [field for field in Total.__struct_fields__ if field not in _BREAKDOWNS]
    named = [
        (field, name)
        for field in _BREAKDOWNS
        for name in sorted({name for row in rows for name in getattr(row, field)})
    ]
    writer = csv.writer(file := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow([*plain, *(f"{_BREAKDOWNS[field]}_{name}" for field, name in named)])
    for row in rows:
        counts = (getattr(row, field).get(name, 0) for field, name in named)
        writer.writerow([*(as_text(getattr(row, field)) for field in plain), *counts])
    return file.getvalue()


def _facts(
    db: Db, kinds: Iterable[str], split: Split, span: Span, start_of: Callable[[date], date]
) -> dict[date, Counter[Fact]]:
    found: dict[date, Counter[Fact]] = defaultdict(Counter)
    query = "SELECT day, name, count FROM totals WHERE (kind, tag, value) = (?, ?, ?) AND day BETWEEN ? AND ?"
    for kind in kinds:
        for day, name, count in db.execute(query, (kind, *split, *map(str, span))):
            found[start_of(date.fromisoformat(day))][kind, name] += count
    return found


def _tags(db: Db, span: Span) -> dict[str, list[str]]:
    rows = db.execute(
        "SELECT tag, value FROM (SELECT tag, value,"
        " row_number() OVER (PARTITION BY tag ORDER BY sum(count) DESC, value) AS place FROM totals"
        " WHERE kind = 'conversations' AND value != '' AND day BETWEEN ? AND ? GROUP BY tag, value)"
        " WHERE place <= ? ORDER BY tag, place",
        (*map(str, span), MOST_VALUES),
    )
    tags = defaultdict(list)
    for tag, value in rows:
        tags[tag].append(value)
    return tags


def _total(start: date, tag: str | None, facts: Counter[Fact]) -> Total:
    conversations, needed, waits = (
        facts["conversations", ""],
        facts["needed_someone", ""],
        _named(facts, "handled"),
    )
    return Total(
        start=start,
        tag=tag,
        conversations=conversations,
        needed_someone=needed,
        share_needed=_share(needed, conversations),
        incidents=facts["incidents", ""],
        handled=sum(waits.values()),
        recovered=facts["recovered", ""],
        median_seconds_until_handled=_median({float(seconds): n for seconds, n in waits.items()}),
        **{field: _named(facts, kind) for field, kind in _BREAKDOWNS.items()},
    )


def _named(facts: Counter[Fact], kind: str) -> dict[str, int]:
    """The most frequent first."""
    return {name: count for (of, name), count in facts.most_common() if of == kind}


def _share(part: int, whole: int) -> float | None:
    return round(part / whole, 4) if whole else None


def _median(counts: dict[float, int]) -> float | None:
    values = sorted(counts)
    if not (ends := list(accumulate(counts[value] for value in values))):
        return None
    return sum(values[bisect_right(ends, middle)] for middle in ((ends[-1] - 1) // 2, ends[-1] // 2)) / 2
