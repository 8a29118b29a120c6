"""Everything in the history is bounded in age and in number. The oldest goes first."""

from collections import Counter
from typing import NamedTuple

from agent.engine.events import ALERT
from agent.history import ledger
from agent.history.marks import Db, count_up
from agent.history.queries import last_seq
from agent.history.summaries import refresh


class Limits(NamedTuple):
    seconds: float
    conversations: int = 20_000
    messages: int = 250_000
    events: int = 50_000  # emotions and causes, kept for SSE clients that reconnect
    alerts: int = 20_000
    tombstones: int = 250_000


class Expired(NamedTuple):
    rows: int
    deliveries: int  # alerts that a destination will now never get
    unanalysed: int


def expire(db: Db, limits: Limits, now: float) -> Expired:
    before, oldest = db.total_changes, now - limits.seconds
    troubled = _with_open_incidents(db)
    deliveries = _expire_events(db, limits, oldest)
    _expire_transcripts(db, limits, oldest)
    refresh(db, troubled - _with_open_incidents(db))  # those that went with their alerts
    db.execute(
        "DELETE FROM states WHERE key IN (SELECT key FROM states WHERE updated < ? UNION"
        " SELECT * FROM (SELECT key FROM states ORDER BY updated DESC LIMIT -1 OFFSET ?))",
        (oldest, limits.conversations),
    )
    ledger.expire(db, oldest)
    unanalysed = db.execute("DELETE FROM inbox WHERE received < ?", (oldest,)).rowcount
    db.execute(
        "DELETE FROM tombstones"
        " WHERE at < max(?, ifnull((SELECT at FROM tombstones ORDER BY at DESC LIMIT 1 OFFSET ?), 0))",
        (oldest, limits.tombstones - 1),
    )
    return Expired(db.total_changes - before, deliveries, unanalysed)


def _with_open_incidents(db: Db) -> Counter[str]:
    return Counter(row["key"] for row in db.execute("SELECT key FROM incidents WHERE is_open"))


def _expire_events(db: Db, limits: Limits, oldest: float) -> int:
    waiting = db.execute("SELECT count(*) FROM deliveries").fetchone()[0]
    alerts = db.execute(
        "DELETE FROM events WHERE seq IN"
        " (SELECT seq FROM events WHERE type = ? ORDER BY seq DESC LIMIT -1 OFFSET ?)",
        (ALERT, limits.alerts),
    ).rowcount
    if alerts + db.execute("DELETE FROM events WHERE received < ?", (oldest,)).rowcount:
        count_up(db, "alerts")
    db.execute(
        "DELETE FROM events WHERE seq <= ? AND type != ?", (last_seq(db, "events") - limits.events, ALERT)
    )
    return int(waiting - db.execute("SELECT count(*) FROM deliveries").fetchone()[0])


def _expire_transcripts(db: Db, limits: Limits, oldest: float) -> None:
    shortened = db.execute(
        "DELETE FROM messages WHERE seq IN (SELECT seq FROM messages WHERE received < ? UNION"
        " SELECT * FROM (SELECT seq FROM messages ORDER BY received DESC LIMIT -1 OFFSET ?)) RETURNING key",
        (oldest, limits.messages),
    ).fetchall()
    db.execute(
        "DELETE FROM trimmed WHERE received < ? OR rowid <= (SELECT max(rowid) FROM trimmed) - ?",
        (oldest, limits.messages),
    )
    keys = {row["key"] for row in shortened}
    emptied = [
        (key,) for key in keys if not db.execute("SELECT 1 FROM messages WHERE key = ?", (key,)).fetchone()
    ]
    surplus = db.execute(
        "SELECT key FROM conversations WHERE updated < ? UNION"
        " SELECT * FROM (SELECT key FROM conversations ORDER BY updated DESC LIMIT -1 OFFSET ?)",
        (oldest, limits.conversations),
    ).fetchall()
    for table in ("conversations", "messages", "incidents", "timers"):
        db.executemany(f"DELETE FROM {table} WHERE key = ?", emptied + surplus)
    if emptied or surplus:
        count_up(db, "removals")
    refresh(db, keys)
