"""Keeping each conversation's summary in step with its transcript."""

import sqlite3
import uuid
from collections.abc import Iterable

import msgspec

from agent.engine.controls import Handled, Reopen
from agent.history import counting, incidents, queries
from agent.history.attention import attention_of, rank_of
from agent.history.marks import Db, count_up
from agent.history.people import summarise
from agent.history.shapes import Summary, TrackedIncident, TranscriptMessage, moment
from agent.state.erasure import fingerprint, key_of

_SUMMARISED = 24  # the latest messages, in which the person in most need is looked for
_THEIR_MESSAGES = 12  # and so many of each person with an open incident
_LISTED_INCIDENTS, _LISTED_SPEAKERS = 50, 200

_Messages = dict[int, TranscriptMessage]  # by `seq`, oldest first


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
    up_to = incidents.last_message(db, key)
    incidents.mark_handled(db, key, control.incident, moment(at), up_to)
    _set_handled(db, key, not control.incident, up_to)


def undoing(db: Db, conversation_id: str, incident_id: str | None = None) -> Reopen:
    """The control that undoes "handled", for one incident or for the conversation."""
    key = key_of(conversation_id)
    row = db.execute("SELECT handled_message FROM conversations WHERE key = ?", (key,)).fetchone()
    meant = incidents.to_reopen(db, key, incident_id, since=row[0] if row and not incident_id else 0)
    return Reopen(conversation_id, uuid.uuid4().hex, meant, is_whole=not incident_id)


def reopen(db: Db, control: Reopen) -> None:
    key = key_of(control.conversation_id)
    for incident_id in control.incidents:
        incidents.reopen(db, key, incident_id)
    _set_handled(db, key, control.is_whole, 0)


def _set_handled(db: Db, key: str, is_whole: bool, up_to: int) -> None:
    if is_whole:  # one person's incident says nothing about the others
        db.execute("UPDATE conversations SET handled_message = ? WHERE key = ?", (up_to, key))
    count_up(db, "alerts")
    refresh(db, [key])


def _summary(db: Db, row: sqlite3.Row) -> Summary:
    key, last_handled = row["key"], row["handled_message"]
    latest = queries.messages(db, key, _SUMMARISED)
    open_incidents = incidents.open_in(db, key)[:_LISTED_INCIDENTS]
    ended = incidents.ended_in(db, key, _LISTED_INCIDENTS)
    messages = _earlier_messages(db, key, open_incidents, latest) | latest
    until = incidents.handled_until(db, key)
    handled = {
        it.message_id
        for seq, it in messages.items()
        if seq <= max(last_handled, until.get((it.role, it.speaker_id), 0))
    }
    company = summarise(messages.values(), [*ended, *open_incidents], handled)
    written = max((message.timestamp.timestamp() for message in latest.values()), default=row["updated"])
    summary = Summary(
        conversation_id=row["id"],
        revision=count_up(db, "revision"),
        updated=moment(min(max(written, 0), row["updated"])),
        level=company.level,
        handled=company.level == "calm" and any(it.message_id in handled for it in latest.values()),
        turns=max([len(latest), *(message.turn or 0 for message in latest.values())]),
        tags=msgspec.json.decode(row["tags"]),
        topics=counting.topics_in(db, key),
        speakers=queries.speakers(db, key, _LISTED_SPEAKERS),
        incidents=open_incidents,
        people=company.people,
        is_group=company.is_group,
    )
    need = 0.0
    for lead in company.people[:1]:
        theirs = [it for it in messages.values() if (it.role, it.speaker_id) == (lead.role, lead.id)]
        summary.trend = [round(it.emotion.valence, 2) for it in theirs if it.emotion][-_THEIR_MESSAGES:]
        summary.alert = next((it.summary for it in open_incidents if it.id == lead.incident), None)
        summary.speaker, summary.speaker_id, summary.preview = lead.name, lead.id, lead.preview
        summary.emotion, summary.valence, summary.cause = lead.emotion, lead.valence, lead.cause
        summary.risk, need = lead.risk, lead.need
    summary.attention = attention_of(summary.level, need)
    summary.rank = rank_of(summary.level, need, summary.updated.timestamp())
    return summary


def _earlier_messages(db: Db, key: str, of: Iterable[TrackedIncident], latest: _Messages) -> _Messages:
    """Those who need someone soon drop out of a busy group's latest messages.

    So do the users who give it its title, once one writer or a bot has gone on for long.
    """
    if len(latest) < _SUMMARISED:
        return {}
    theirs: _Messages = {}
    if len({it.speaker_id for it in latest.values() if it.role == "user"}) < 2:
        theirs |= queries.last_words_of_users(db, key, 2)
    for incident in of:
        theirs |= queries.messages_by(db, key, incident.role, incident.person_id, _THEIR_MESSAGES)
    return {seq: theirs[seq] for seq in sorted(theirs.keys() - latest.keys())}


def _trim(db: Db, key: str) -> None:
    """Messages that wait for their results stay, or a backlog would lose its texts. So do corrected ones."""
    trimmed = db.execute(
        "DELETE FROM messages WHERE key = :key AND (turn OR failed OR deleted) AND seq <="
        " (SELECT seq FROM messages WHERE key = :key ORDER BY seq DESC LIMIT 1 OFFSET :kept)"
        " AND correction IS NULL AND NOT EXISTS"
        " (SELECT 1 FROM events WHERE key = :key AND message_id = messages.id AND useful NOT NULL)"
        " RETURNING id, received, text, edited",
        {"key": key, "kept": queries.TRANSCRIPT_MESSAGES},
    ).fetchall()
    for message_id, received, text, edited in trimmed:
        known_by = fingerprint(key, message_id, text) if text and not edited else None
        db.execute("INSERT OR IGNORE INTO trimmed VALUES (?, ?, ?, ?)", (key, message_id, received, known_by))
