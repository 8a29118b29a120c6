"""Keeping each conversation's summary in step with its transcript."""

from collections.abc import Iterable

import msgspec

from agent.history import queries
from agent.history.attention import HALF_LIFE_SECONDS, summarise
from agent.history.marks import Db, count_up
from agent.history.shapes import Summary
from agent.state.erasure import fingerprint, key_of

_SUMMARISED = 24  # the latest messages, and alerts, that a summary is made from
# A busy channel never falls silent, so its old alerts have to close by age.
_ALERT_OPEN_SECONDS = 2 * HALF_LIFE_SECONDS


def touch(db: Db, conversation_id: str, at: float) -> None:
    db.execute(
        "INSERT INTO conversations (key, id, updated) VALUES (?, ?, ?)"
        " ON CONFLICT DO UPDATE SET updated = max(updated, excluded.updated)",
        (key_of(conversation_id), conversation_id, at),
    )


def refresh(db: Db, keys: Iterable[str]) -> None:
    for key in keys:
        if not (row := db.execute("SELECT * FROM conversations WHERE key = ?", (key,)).fetchone()):
            continue
        _trim(db, key)
        lines = queries.lines(db, key, _SUMMARISED)
        unhandled = [line for seq, line in lines.items() if seq > row["handled_message"]]
        alerts = [
            alert
            for alert in queries.alerts_of(db, key, row["handled_event"], _SUMMARISED)
            if alert.raised.timestamp() > row["updated"] - _ALERT_OPEN_SECONDS
        ]
        blank = Summary(
            conversation_id=row["id"],
            revision=count_up(db, "revision"),
            updated=queries.moment(row["updated"]),
            handled=bool(row["handled_message"])
            and not alerts
            and all(line.role != "user" for line in unhandled),
        )
        summary = summarise(blank, list(lines.values()), unhandled, alerts)
        db.execute(
            "UPDATE conversations SET revision = ?, rank = ?, summary = ? WHERE key = ?",
            (summary.revision, summary.rank, msgspec.json.encode(summary), key),
        )


def set_handled(db: Db, conversation_id: str, handled: bool) -> bool:
    """What has happened so far no longer asks for attention. Returns whether the conversation exists."""
    key = key_of(conversation_id)
    marks = [queries.last_seq(db, table) if handled else 0 for table in ("messages", "events")]
    query = "UPDATE conversations SET handled_message = ?, handled_event = ? WHERE key = ?"
    exists = db.execute(query, (*marks, key)).rowcount > 0
    refresh(db, [key])
    return exists


def _trim(db: Db, key: str) -> None:
    """Messages that wait for their results stay, or a backlog would lose its texts."""
    trimmed = db.execute(
        "DELETE FROM messages WHERE key = :key AND (turn OR failed OR deleted) AND seq <="
        " (SELECT seq FROM messages WHERE key = :key ORDER BY seq DESC LIMIT 1 OFFSET :kept)"
        " RETURNING id, received, text, edited",
        {"key": key, "kept": queries.TRANSCRIPT_MESSAGES},
    ).fetchall()
    for message_id, received, text, edited in trimmed:
        known_by = fingerprint(key, message_id, text) if text and not edited else None
        db.execute("INSERT OR IGNORE INTO trimmed VALUES (?, ?, ?, ?)", (key, message_id, received, known_by))
