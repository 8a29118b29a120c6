"""Reading the history for the API."""

import itertools
import sqlite3
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

import msgspec

from agent.engine.analysis import Cause, Emotion
from agent.engine.events import ALERT
from agent.engine.messages import Message
from agent.history import incidents
from agent.history.filters import ALL, Filter
from agent.history.marks import Db
from agent.history.shapes import (
    Conversations,
    Correction,
    Incidents,
    RaisedAlert,
    Summary,
    Transcript,
    TranscriptMessage,
    moment,
)
from agent.state.erasure import key_of

TRANSCRIPT_MESSAGES = 500

decode_summary = msgspec.json.Decoder(Summary).decode
_decode_emotion = msgspec.json.Decoder(Emotion).decode
_decode_cause = msgspec.json.Decoder(Cause).decode


class Logged(NamedTuple):
    seq: int
    type: str
    json: bytes


def conversations(db: Db, limit: int, offset: int, wanted: Filter = ALL) -> Conversations:
    query = "SELECT summary FROM conversations ORDER BY rank DESC LIMIT ? OFFSET ?"
    if wanted == ALL:
        summaries = [decode_summary(row["summary"]) for row in db.execute(query, (limit, offset))]
        return Conversations(summaries, db.execute("SELECT count(*) FROM conversations").fetchone()[0])
    reasons: dict[str, list[str]] = {}
    for incident in incidents.everywhere(db, ended=False) if wanted.reasons else []:
        reasons.setdefault(incident.conversation_id, []).extend(incident.reasons)
    every = (decode_summary(row["summary"]) for row in db.execute(query, (-1, 0)))
    matching = [it for it in every if wanted.passes(it.tags, reasons.get(it.conversation_id, ()))]
    return Conversations(matching[offset : offset + limit], len(matching))


def list_incidents(db: Db, ended: bool, limit: int, offset: int, wanted: Filter = ALL) -> Incidents:
    matching = [it for it in incidents.everywhere(db, ended) if wanted.passes(it.tags, it.reasons)]
    return Incidents(matching[offset : offset + limit], len(matching))


def kept_message(db: Db, conversation_id: str, message_id: str) -> Message | None:
    query = "SELECT * FROM messages WHERE key = ? AND id = ? AND text != ''"
    if not (row := db.execute(query, (key_of(conversation_id), message_id)).fetchone()):
        return None
    kept = _message(row)
    return Message(
        conversation_id, message_id, kept.speaker, kept.text, kept.role, kept.timestamp, kept.speaker_id
    )


def is_known(db: Db, conversation_id: str) -> bool:
    return bool(
        db.execute("SELECT 1 FROM conversations WHERE key = ?", (key_of(conversation_id),)).fetchone()
    )


def transcript(db: Db, conversation_id: str) -> Transcript | None:
    key = key_of(conversation_id)
    row = db.execute("SELECT summary FROM conversations WHERE key = ?", (key,)).fetchone()
    if not row:
        return None
    summary = msgspec.structs.asdict(decode_summary(row["summary"]))
    summary["incidents"] = incidents.open_in(db, key)
    alerts = db.execute("SELECT * FROM events WHERE key = ? AND type = ? ORDER BY seq", (key, ALERT))
    return Transcript(
        **summary,
        messages=list(messages(db, key).values()),
        alerts=[_alert(db, row) for row in alerts],
        ended_incidents=incidents.ended_in(db, key),
    )


def messages(db: Db, key: str, latest: int = TRANSCRIPT_MESSAGES) -> dict[int, TranscriptMessage]:
    """By `seq`, oldest first."""
    query = "SELECT * FROM messages WHERE key = ? ORDER BY seq DESC LIMIT ?"
    return _in_order(db.execute(query, (key, latest)).fetchall()[::-1])


def message(db: Db, key: str, message_id: str) -> TranscriptMessage | None:
    row = db.execute("SELECT * FROM messages WHERE key = ? AND id = ?", (key, message_id)).fetchone()
    return _message(row) if row else None


def _in_order(rows: list[sqlite3.Row]) -> dict[int, TranscriptMessage]:
    # Kafka's topics are read side by side, so `turn` knows the order better. It starts again at 1
    # when the workers' state has expired; then the order of arrival is all there is.
    turns = [row["turn"] for row in rows if row["turn"]]
    if len(set(turns)) == len(turns):
        in_turn = iter(sorted((row for row in rows if row["turn"]), key=lambda row: row["turn"]))
        rows = [next(in_turn) if row["turn"] else row for row in rows]
    return {row["seq"]: _message(row) for row in rows}


def messages_by(db: Db, key: str, role: str, person_id: str, latest: int) -> dict[int, TranscriptMessage]:
    """By `seq`, oldest first."""
    query = "SELECT * FROM messages WHERE key = ? AND speaker_id = ? AND role = ? ORDER BY seq DESC LIMIT ?"
    return _in_order(db.execute(query, (key, person_id, role, latest)).fetchall()[::-1])


def last_words_of_users(db: Db, key: str, users: int) -> dict[int, TranscriptMessage]:
    """By `seq`, of the users who wrote last."""
    query = (
        "SELECT * FROM messages WHERE seq IN (SELECT max(seq) FROM messages"
        " WHERE key = ? AND role = 'user' GROUP BY speaker_id ORDER BY 1 DESC LIMIT ?)"
    )
    return {row["seq"]: _message(row) for row in db.execute(query, (key, users))}


def speakers(db: Db, key: str, limit: int) -> list[str]:
    query = (
        "SELECT speaker FROM messages WHERE key = ? GROUP BY speaker"
        " ORDER BY max(turn) DESC NULLS FIRST, max(seq) DESC LIMIT ?"
    )
    return [row["speaker"] for row in db.execute(query, (key, limit))]


def latest_alerts(db: Db, limit: int, wanted: Filter = ALL) -> list[RaisedAlert]:
    rows = db.execute("SELECT * FROM events WHERE type = ? ORDER BY seq DESC", (ALERT,))
    alerts = (_alert(db, row) for row in rows)
    matching = list(
        itertools.islice((it for it in alerts if wanted.passes(it.tags, (it.rule, *it.also))), limit)
    )
    rows.close()
    return matching


def last_seq(db: Db, table: str) -> int:
    row = db.execute("SELECT seq FROM sqlite_sequence WHERE name = ?", (table,)).fetchone()
    return int(row[0]) if row else 0


def events_after(
    db: Db, seq: int, types: Collection[str], conversation_id: str | None, limit: int = 500
) -> tuple[list[Logged], int]:
    """The matching events among the next `limit`, and where to go on from."""
    rows = db.execute("SELECT * FROM events WHERE seq > ? ORDER BY seq LIMIT ?", (seq, limit)).fetchall()
    key = None if conversation_id is None else key_of(conversation_id)
    matching = [row for row in rows if (not types or row["type"] in types) and key in (None, row["key"])]
    position = rows[-1]["seq"] if rows else seq
    return [Logged(row["seq"], row["type"], row["json"]) for row in matching], position


def _message(row: sqlite3.Row) -> TranscriptMessage:
    return TranscriptMessage(
        message_id=row["id"],
        speaker=row["speaker"],
        speaker_id=row["speaker_id"],
        role=row["role"],
        text=row["text"],
        clipped=bool(row["clipped"]),
        deleted=bool(row["deleted"]),
        edited=bool(row["edited"]),
        status="analysed" if row["emotion"] else "failed" if row["failed"] else "pending",
        timestamp=datetime.fromisoformat(row["timestamp"]) if row["timestamp"] else moment(row["received"]),
        turn=row["turn"],
        emotion=row["emotion"] and _decode_emotion(row["emotion"]),
        cause=row["cause"] and _decode_cause(row["cause"]),
        correction=row["correction"] and msgspec.json.decode(row["correction"], type=Correction),
    )


def raised_alert(event_json: bytes, received: float) -> RaisedAlert:
    envelope = msgspec.json.decode(event_json)
    raised = moment(received)
    if "time" in envelope:  # an old chat's alert is not shown as new
        raised = min(raised, datetime.fromisoformat(envelope["time"]))
    return msgspec.convert({**envelope["data"], "id": envelope["id"], "raised": raised}, RaisedAlert)


def _alert(db: Db, row: sqlite3.Row) -> RaisedAlert:
    alert = raised_alert(row["json"], row["received"])
    step = incidents.step_of(alert)
    incident = step and incidents.find(db, row["key"], step.id)
    useful = None if row["useful"] is None else bool(row["useful"])
    return msgspec.structs.replace(alert, closed=incident.ended if incident else None, useful=useful)
