"""Keeping each conversation's summary in step with its transcript."""

import sqlite3
from collections.abc import Iterable

import msgspec

from agent.engine.controls import Handled
from agent.history import attention, incidents, queries
from agent.history.marks import Db, count_up
from agent.history.shapes import Summary
from agent.state.erasure import fingerprint, key_of

_SUMMARISED = 24  # the latest messages, in which the person in most need is looked for
_LISTED_INCIDENTS, _LISTED_SPEAKERS = 20, 200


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
        summary = _summary(db, row)
        db.execute(
            "UPDATE conversations SET revision = ?, rank = ?, summary = ? WHERE key = ?",
            (summary.revision, summary.rank, msgspec.json.encode(summary), key),
        )


def mark_handled(db: Db, control: Handled, at: float) -> None:
    """Shown at once, and also when the engine no longer knows the incident."""
    key = key_of(control.conversation_id)
    incidents.mark_handled(db, key, control.incident, queries.moment(at))
    _set_handled(db, key, 0 if incidents.open_in(db, key) else queries.last_seq(db, "messages"))


def undo_handled(db: Db, conversation_id: str, incident_id: str | None = None) -> None:
    incidents.reopen(db, key_of(conversation_id), incident_id)
    _set_handled(db, key_of(conversation_id), 0)


def _set_handled(db: Db, key: str, last_message: int) -> None:
    db.execute("UPDATE conversations SET handled_message = ? WHERE key = ?", (last_message, key))
    count_up(db, "alerts")
    refresh(db, [key])


def _summary(db: Db, row: sqlite3.Row) -> Summary:
    key, last_handled = row["key"], row["handled_message"]
    latest = queries.messages(db, key, _SUMMARISED)
    unhandled = [message for seq, message in latest.items() if seq > last_handled]
    open_incidents = incidents.open_in(db, key)
    written = max((message.timestamp.timestamp() for message in latest.values()), default=row["updated"])
    summary = Summary(
        conversation_id=row["id"],
        revision=count_up(db, "revision"),
        updated=queries.moment(min(max(written, 0), row["updated"])),
        handled=bool(last_handled) and not open_incidents and all(it.role != "user" for it in unhandled),
        turns=max([len(latest), *(message.turn or 0 for message in latest.values())]),
        tags=msgspec.json.decode(row["tags"]),
        speakers=queries.speakers(db, key, _LISTED_SPEAKERS),
        incidents=open_incidents[:_LISTED_INCIDENTS],
    )
    speakers = [it for it in latest.values() if it.role == "user"] or list(latest.values())
    person = attention.neediest(unhandled) or next(
        ((it.role, it.speaker_id) for it in speakers[::-1]), ("", "")
    )
    if open_incidents:
        person = open_incidents[0].role, open_incidents[0].person_id
    theirs = queries.messages_by(db, key, *person, attention.TREND_POINTS)
    attention.describe(summary, list(theirs.values()))
    attention.rate(summary, [message for seq, message in theirs.items() if seq > last_handled])
    return summary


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
