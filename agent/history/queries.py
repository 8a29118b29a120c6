"""Queries."""

import sqlite3
from collections.abc import Collection
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec

from agent.engine.analysis import Cause, Emotion
from agent.engine.events import ALERT
from agent.history.marks import Db
from agent.history.shapes import Conversations, Line, RaisedAlert, Summary, Transcript
from agent.state.erasure import key_of

TRANSCRIPT_MESSAGES = 500

decode_summary = msgspec.json.Decoder(Summary).decode
_decode_emotion = msgspec.json.Decoder(Emotion).decode
_decode_cause = msgspec.json.Decoder(Cause).decode


class Logged(NamedTuple):
    seq: int
    type: str
    json: bytes


def conversations(db: Db, limit: int, offset: int) -> Conversations:
    rows = db.execute(
        "SELECT summary FROM conversations ORDER BY rank DESC LIMIT ? OFFSET ?", (limit, offset)
    )
    summaries = [decode_summary(row["summary"]) for row in rows]
    return Conversations(summaries, total=db.execute("SELECT count(*) FROM conversations").fetchone()[0])


def transcript(db: Db, conversation_id: str) -> Transcript | None:
    key = key_of(conversation_id)
    row = db.execute("SELECT summary FROM conversations WHERE key = ?", (key,)).fetchone()
    if not row:
        return None
    summary = msgspec.structs.asdict(decode_summary(row["summary"]))
    return Transcript(**summary, messages=list(lines(db, key).values()), alerts=alerts_of(db, key))


def lines(db: Db, key: str, latest: int = TRANSCRIPT_MESSAGES) -> dict[int, Line]:
    """By `seq`, oldest first."""
    query = "SELECT * FROM messages WHERE key = ? ORDER BY seq DESC LIMIT ?"
    rows = db.execute(query, (key, latest)).fetchall()[::-1]
    # Kafka's topics are read side by side, so `turn` knows the order better. It starts again at 1
    # when the workers' state has expired; then the order of arrival is all there is.
    turns = [row["turn"] for row in rows if row["turn"]]
    if len(set(turns)) == len(turns):
        in_turn = iter(sorted((row for row in rows if row["turn"]), key=lambda row: row["turn"]))
        rows = [next(in_turn) if row["turn"] else row for row in rows]
    return {row["seq"]: _line(row) for row in rows}


def alerts_of(db: Db, key: str, after: int = 0, latest: int = -1) -> list[RaisedAlert]:
    query = "SELECT * FROM events WHERE key = ? AND type = ? AND seq > ? ORDER BY seq DESC LIMIT ?"
    return [_alert(row) for row in db.execute(query, (key, ALERT, after, latest))][::-1]


def latest_alerts(db: Db, limit: int) -> list[RaisedAlert]:
    rows = db.execute("SELECT * FROM events WHERE type = ? ORDER BY seq DESC LIMIT ?", (ALERT, limit))
    return [_alert(row) for row in rows]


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
    return [Logged(row["seq"], row["type"], row["json"]) for row in matching], rows[-1][
        "seq"
    ] if rows else seq


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(round(seconds, 3), UTC)


def _line(row: sqlite3.Row) -> Line:
    return Line(
        message_id=row["id"],
        speaker=row["speaker"],
        role=row["role"],
        text=row["text"],
        clipped=bool(row["clipped"]),
        deleted=bool(row["deleted"]),
        status="analysed" if row["emotion"] else "failed" if row["failed"] else "pending",
        timestamp=datetime.fromisoformat(row["timestamp"]) if row["timestamp"] else moment(row["received"]),
        turn=row["turn"],
        emotion=row["emotion"] and _decode_emotion(row["emotion"]),
        cause=row["cause"] and _decode_cause(row["cause"]),
    )


def _alert(row: sqlite3.Row) -> RaisedAlert:
    data = msgspec.json.decode(row["json"])["data"]
    return msgspec.convert({**data, "id": row["id"], "raised": moment(row["received"])}, RaisedAlert)
