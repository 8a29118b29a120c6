"""Single values by name: counters, Kafka offsets and times."""

import sqlite3
from typing import Any

Db = sqlite3.Connection


def mark(db: Db, name: str, default: Any = 0) -> Any:
    row = db.execute("SELECT value FROM marks WHERE name = ?", (name,)).fetchone()
    return row[0] if row else default


def set_mark(db: Db, name: str, value: float | str | bytes) -> None:
    db.execute("REPLACE INTO marks VALUES (?, ?)", (name, value))


def count_up(db: Db, name: str) -> int:
    value: int = mark(db, name) + 1
    set_mark(db, name, value)
    return value
