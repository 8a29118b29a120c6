"""The events of given messages, for a sender who waits for them."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from agent.engine.events import CAUSE, EMOTION
from agent.engine.messages import Message
from agent.history.marks import Db
from agent.state.erasure import key_of


class Result(NamedTuple):
    message_id: str
    events: Sequence[bytes]  # none if it could not be analysed, or they were erased or have expired


class _Reading(msgspec.Struct):
    role: str
    alerts: list[str] = []


class _Envelope(msgspec.Struct):
    data: _Reading


def finished(db: Db, messages: Sequence[Message]) -> list[Result]:
    """The messages' results, up to the first that is still to come."""
    results = []
    for message in messages:
        if (events := _events(db, key_of(message.conversation_id), message.message_id)) is None:
            break
        results.append(Result(message.message_id, events))
    return results


def _events(db: Db, key: str, message_id: str) -> list[bytes] | None:
    query = "SELECT type, json FROM events WHERE key = ? AND message_id = ?"
    by_type = dict(db.execute(query, (key, message_id)).fetchall())
    if EMOTION not in by_type:
        query = (
            "SELECT 1 FROM messages WHERE key = ? AND id = ? AND emotion IS NULL AND NOT (failed OR deleted)"
        )
        return None if db.execute(query, (key, message_id)).fetchone() else []
    # From workers each type comes on a topic of its own, so the emotion event says what else to expect.
    reading = msgspec.json.decode(by_type[EMOTION], type=_Envelope).data
    events = [by_type[EMOTION], *([by_type.get(CAUSE)] if reading.role == "user" else [])]
    for alert_id in reading.alerts:
        row = db.execute("SELECT json FROM events WHERE id = ?", (alert_id,)).fetchone()
        events.append(row and row["json"])
    return [event for event in events if event] if all(events) else None
