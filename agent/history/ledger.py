"""Keeping the daily totals exact.

Each item of a conversation, such as an incident, adds some facts to one day. The ledger remembers them, so
that a repeat adds nothing and a change or an erasure takes them back. What expires stays in the totals.
"""

import sqlite3
import sys
from collections import Counter
from collections.abc import Collection, Iterable

import msgspec

from agent.engine.messages import Tags
from agent.history.marks import Db, mark, set_mark

Fact = tuple[str, str]  # a kind and a name, such as ("reason", "legal")
Split = tuple[str, str]  # a tag and one of its values

EVERYONE: Split = ("", "")
PERSON: Fact = ("people", "")
# Under fewer, a tag's value may well be somebody's name, address or order, so it expires with the text.
LEAST_PEOPLE = 5
_HORIZON = "counted until"

_decode_facts = msgspec.json.Decoder(list[Fact]).decode


def open_day(db: Db, key: str, day: str, tags: Tags, received: float, retags: bool) -> bool:
    """False for a record from before the ledger's memory, which a rewound Kafka may bring a second time."""
    row = _day(db, key, day)
    if not row and received < mark(db, _HORIZON):
        return False
    encoded = row["tags"] if row and not retags else msgspec.json.encode(tags)
    if row and row["tags"] != encoded:
        before, now, facts = _splits(row["tags"]), _splits(encoded), _facts_of_day(db, key, day)
        _add(db, day, before - now, facts, -1)
        _add(db, day, now - before, facts, 1)
    db.execute(
        "INSERT INTO counted_days VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE"
        " SET tags = excluded.tags, received = max(received, excluded.received)",
        (key, day, received, encoded),
    )
    return True


def keep_open(db: Db, key: str, item: str, received: float) -> None:
    """For an item of an earlier day that may still change."""
    db.execute(
        "UPDATE counted_days SET received = max(received, :received)"
        " WHERE key = :key AND day = (SELECT day FROM counted WHERE key = :key AND item = :item)",
        {"key": key, "item": item, "received": received},
    )


def facts_of(db: Db, key: str, item: str) -> list[Fact]:
    row = _item(db, key, item)
    return _decode_facts(row["facts"]) if row else []


def facts_under(db: Db, key: str, prefix: str) -> list[Fact]:
    """Of the items whose names start so."""
    query = "SELECT facts FROM counted WHERE key = ? AND item BETWEEN ? AND ?"
    rows = db.execute(query, (key, prefix, prefix + chr(sys.maxunicode)))
    return [fact for row in rows for fact in _decode_facts(row["facts"])]


def enter(db: Db, key: str, day: str, item: str, facts: Collection[Fact]) -> None:
    """Say what an item adds. It stays on the day on which it was first entered, which must be open."""
    known, encoded = _item(db, key, item), msgspec.json.encode(sorted(facts))
    if known and known["facts"] == encoded:
        return
    if row := _day(db, key, known["day"] if known else day):
        change = Counter(facts)
        change.subtract(_decode_facts(known["facts"]) if known else ())
        _add(db, row["day"], _splits(row["tags"]), change, 1)
        db.execute("REPLACE INTO counted VALUES (?, ?, ?, ?)", (key, item, row["day"], encoded))


def forget(db: Db, key: str, up_to: float) -> None:
    where = "counted_days WHERE key = ? AND received <= ?"
    for row in db.execute(f"SELECT * FROM {where}", (key, up_to)).fetchall():
        _add(db, row["day"], _splits(row["tags"]), _facts_of_day(db, key, row["day"]), -1)
    db.execute(f"DELETE FROM {where}", (key, up_to))


def expire(db: Db, oldest: float) -> None:
    rows = db.execute("SELECT * FROM counted_days WHERE received < ?", (oldest,)).fetchall()
    splits = [_splits(row["tags"]) for row in rows]
    common = {split for split in set().union(*splits) if _people(db, split) >= LEAST_PEOPLE}
    for row, of_row in zip(rows, splits, strict=True):
        lasting = {split for split in of_row & common if split[1]}
        if rare := of_row - lasting - {(tag, "") for tag, _ in lasting} - {EVERYONE}:
            _add(db, row["day"], rare, _facts_of_day(db, row["key"], row["day"]), -1)
    if rows:
        db.execute("DELETE FROM counted_days WHERE received < ?", (oldest,))
        set_mark(db, _HORIZON, oldest)


def _splits(tags: bytes) -> set[Split]:
    """As `has_tags` reads them: in any letter case, and "vip, late" is both."""
    splits = {EVERYONE}
    for name, values in msgspec.json.decode(tags).items():
        splits |= {(name.casefold(), value.strip().casefold()) for value in ("", *values.split(","))}
    return splits


def _add(db: Db, day: str, splits: Iterable[Split], facts: Counter[Fact], sign: int) -> None:
    rows = [(kind, *split, day, name, sign * n) for split in splits for (kind, name), n in facts.items() if n]
    db.executemany(
        "INSERT INTO totals VALUES (?, ?, ?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET count = count + excluded.count",
        rows,
    )
    db.executemany(
        "DELETE FROM totals WHERE (kind, tag, value, day, name) = (?, ?, ?, ?, ?) AND count <= 0",
        [row[:-1] for row in rows if row[-1] < 0],
    )


def _people(db: Db, split: Split) -> float:
    query = "SELECT total(count) FROM totals WHERE (kind, tag, value) = (?, ?, ?)"
    return float(db.execute(query, (PERSON[0], *split)).fetchone()[0])


def _facts_of_day(db: Db, key: str, day: str) -> Counter[Fact]:
    rows = db.execute("SELECT facts FROM counted WHERE key = ? AND day = ?", (key, day))
    return Counter(fact for row in rows for fact in _decode_facts(row["facts"]))


def _day(db: Db, key: str, day: str) -> sqlite3.Row | None:
    query = "SELECT * FROM counted_days WHERE key = ? AND day = ?"
    row: sqlite3.Row | None = db.execute(query, (key, day)).fetchone()
    return row


def _item(db: Db, key: str, item: str) -> sqlite3.Row | None:
    query = "SELECT * FROM counted WHERE key = ? AND item = ?"
    row: sqlite3.Row | None = db.execute(query, (key, item)).fetchone()
    return row
