"""Putting messages and events in the history. They may come twice, and in any order."""

import sqlite3
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import msgspec

from agent.engine.analysis import Cause, Emotion
from agent.engine.controls import Edit, Handled, Input, Reopen, Tick
from agent.engine.conversation import merged_tags
from agent.engine.events import ALERT, CAUSE, EMOTION, Event
from agent.engine.messages import Message, Tags
from agent.history import counting, incidents, timers
from agent.history.deliveries import Router
from agent.history.erasure import blank_quotes, is_about_forgotten_message, is_forgotten_message, was_deleted
from agent.history.marks import Db, count_up, mark
from agent.history.queries import is_known, raised_alert
from agent.history.shapes import moment
from agent.history.summaries import mark_handled, refresh, reopen, touch
from agent.state.erasure import key_of, without_quotes

TEXT_CHARACTERS = 4000
_FINDINGS = {EMOTION: ("emotion", Emotion), CAUSE: ("cause", Cause)}


def admit(db: Db, inputs: Iterable[Input], now: float) -> list[Input]:
    """Leave out repeats and what was erased. A message without a time gets that of its arrival."""
    admitted: list[Input] = []
    versions: dict[tuple[str, str], float] = {}  # of the texts that arrive here
    for item in inputs:
        match item:
            case Message() if _is_new(db, item):
                admitted.append(item.arrived_at(moment(now)))
                versions.setdefault((item.conversation_id, item.message_id), 0)
            case Edit() if _is_newer(db, item, versions.get((item.conversation_id, item.message_id))):
                admitted.append(item)
                versions[item.conversation_id, item.message_id] = item.version
            case Handled() | Reopen() | Tick() if is_known(db, item.conversation_id):
                admitted.append(item)
    return admitted


def record_inputs(db: Db, inputs: Iterable[tuple[Input, float]]) -> None:
    """Each comes with the time at which it was sent."""
    changed = set()
    for item, sent in inputs:
        key = key_of(item.conversation_id)
        match item:
            case Message() if _record_message(db, key, item, sent):
                changed.add(key)
            case Edit() if _record_edit(db, key, item, sent):
                changed.add(key)
            case Handled():
                mark_handled(db, item, sent)
            case Reopen():
                reopen(db, item)
    refresh(db, changed)


def record_events(db: Db, events: Iterable[tuple[Event, float]], router: Router) -> None:
    """An alert and its deliveries are written together, so a crash neither loses nor doubles them."""
    changed = set()
    for event, sent in events:
        key, envelope = key_of(event.conversation_id), msgspec.json.decode(event.json)
        written = datetime.fromisoformat(envelope["time"]).timestamp() if "time" in envelope else 0
        if is_about_forgotten_message(db, key, event.message_id, written):
            continue
        if event.type == ALERT:
            is_new = _record_alert(db, key, event, envelope["data"], sent, router)
        else:
            is_new = _record_finding(db, key, event, envelope["data"], sent)
        if is_new:
            touch(db, event.conversation_id, sent)
            changed.add(key)
            if event.type != ALERT:
                counting.count_finding(db, key, envelope["data"], written, sent)
            if event.type == EMOTION:
                _follow_latest(db, key, event, envelope["data"], sent)
    refresh(db, changed)


def record_failures(db: Db, inputs: Iterable[Input]) -> None:
    for message in (item for item in inputs if isinstance(item, Message)):
        key = key_of(message.conversation_id)
        db.execute(
            "UPDATE messages SET failed = 1 WHERE key = ? AND id = ? AND turn IS NULL",
            (key, message.message_id),
        )
        refresh(db, [key])


def _is_new(db: Db, message: Message) -> bool:
    key = key_of(message.conversation_id)
    row = _row(db, key, message.message_id)
    is_repeat = not row["failed"] if row else _is_trimmed(db, key, message.message_id)
    return not (
        is_repeat or was_deleted(db, key, message.message_id) or is_forgotten_message(db, key, message)
    )


def _is_newer(db: Db, edit: Edit, arriving: float | None) -> bool:
    key = key_of(edit.conversation_id)
    if arriving is not None:
        return edit.version >= arriving
    if not (row := _row(db, key, edit.message_id)):
        return _is_trimmed(db, key, edit.message_id)  # an alert may still quote it
    # Chatwoot tells of a message again when it is delivered, and when it is read.
    is_same = edit.version == row["version"] and edit.text == row["text"] and not row["clipped"]
    return not row["deleted"] and edit.version >= row["version"] and not is_same


def _record_message(db: Db, key: str, message: Message, sent: float) -> bool:
    row = _row(db, key, message.message_id)
    has_text = row and (row["text"] or row["deleted"]) and not row["failed"]
    if has_text or _is_trimmed(db, key, message.message_id):
        return False
    deleted = was_deleted(db, key, message.message_id)
    text = "" if deleted else message.text[:TEXT_CHARACTERS]
    content = (
        message.timestamp and message.timestamp.isoformat(),
        text,
        not deleted and text != message.text,
    )
    db.execute(
        "INSERT INTO messages"
        " (key, id, received, speaker, speaker_id, role, deleted, timestamp, text, clipped)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET (timestamp, text, clipped, failed)"
        " = (excluded.timestamp, excluded.text, excluded.clipped, 0)",
        (key, message.message_id, sent, message.speaker, message.person_id, message.role, deleted, *content),
    )
    touch(db, message.conversation_id, sent)
    if message.tags and not row:  # until its events bring the conversation's
        (known,) = db.execute("SELECT tags FROM conversations WHERE key = ?", (key,)).fetchone()
        _set_tags(db, key, merged_tags(msgspec.json.decode(known), message.tags))
    return True


def _record_edit(db: Db, key: str, edit: Edit, sent: float) -> bool:
    row, text = _row(db, key, edit.message_id), edit.text[:TEXT_CHARACTERS]
    if row and (row["deleted"] or (row["edited"] or 0) > sent):
        return False
    is_same = row and row["text"] == edit.text
    db.execute(
        "UPDATE messages SET text = ?, clipped = ?, version = ?, edited = ? WHERE key = ? AND id = ?",
        (
            text,
            text != edit.text,
            edit.version,
            row["edited"] if row and is_same else sent,
            key,
            edit.message_id,
        ),
    )
    if not is_same:
        blank_quotes(db, key, [edit.message_id])
    return bool(row and not is_same)


def _set_tags(db: Db, key: str, tags: Tags) -> None:
    db.execute("UPDATE conversations SET tags = ? WHERE key = ?", (msgspec.json.encode(tags), key))


def _record_finding(db: Db, key: str, event: Event, data: dict[str, Any], sent: float) -> bool:
    column, shape = _FINDINGS[event.type]
    row = _row(db, key, event.message_id)
    if row and row[column]:
        return False
    if not row and _is_trimmed(db, key, event.message_id):
        return bool(_log(db, key, event, sent))
    finding, deleted = (
        msgspec.json.encode(msgspec.convert(data, shape)),
        was_deleted(db, key, event.message_id),
    )
    person = data["speaker"], data.get("speaker_id", data["speaker"]), data["role"]
    db.execute(
        f"INSERT INTO messages (key, id, received, speaker, speaker_id, role, deleted, turn, {column})"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
        f" ON CONFLICT DO UPDATE SET turn = excluded.turn, {column} = excluded.{column}, failed = 0",
        (key, event.message_id, sent, *person, deleted, data["turn"], finding),
    )
    _log(db, key, event, sent)
    return True


def _follow_latest(db: Db, key: str, event: Event, data: dict[str, Any], sent: float) -> None:
    """What a conversation's latest message settles: its tags, its writer's risk and its timers."""
    row = _row(db, key, event.message_id)
    timers.replace(db, key, event, row["received"] if row else sent)
    _set_tags(db, key, data.get("tags", {}))
    if (risk := data.get("risk")) is not None:
        incidents.note_risk(db, key, data["role"], data.get("speaker_id", ""), risk)


def _record_alert(db: Db, key: str, event: Event, data: dict[str, Any], sent: float, router: Router) -> bool:
    own = _row(db, key, event.message_id)
    quoted = [quote["message_id"] for quote in data["evidence"]]
    event = without_quotes(
        event, {it for it in quoted if _has_gone(db, key, it, own["received"] if own else sent)}
    )
    if not (seq := _log(db, key, event, sent)):
        return False
    count_up(db, "alerts")
    alert = raised_alert(event.json, sent)
    counting.count_alert(db, key, alert, sent)
    incidents.follow(db, key, alert, seq)
    # The past pages nobody: neither old chats, nor what a new database finds on Kafka.
    if not event.is_history and sent >= mark(db, "created"):
        query = "INSERT INTO deliveries (sink, event, key) VALUES (?, ?, ?)"
        db.executemany(query, [(destination, seq, key) for destination in router(event)])
    return True


def _has_gone(db: Db, key: str, message_id: str, since: float) -> bool:
    """Whether the words that a message had at that time have been erased or edited."""
    row = _row(db, key, message_id)
    is_edited = bool(row and row["edited"] and row["edited"] >= since)
    return is_edited or was_deleted(db, key, message_id) or is_about_forgotten_message(db, key, message_id, 0)


def _log(db: Db, key: str, event: Event, sent: float) -> int | None:
    cursor = db.execute(
        "INSERT OR IGNORE INTO events (id, key, message_id, type, received, json) VALUES (?, ?, ?, ?, ?, ?)",
        (event.id, key, event.message_id, event.type, sent, event.json),
    )
    return cursor.lastrowid if cursor.rowcount else None


def _is_trimmed(db: Db, key: str, message_id: str) -> bool:
    return bool(db.execute("SELECT 1 FROM trimmed WHERE key = ? AND id = ?", (key, message_id)).fetchone())


def _row(db: Db, key: str, message_id: str) -> sqlite3.Row | None:
    row: sqlite3.Row | None = db.execute(
        "SELECT * FROM messages WHERE key = ? AND id = ?", (key, message_id)
    ).fetchone()
    return row
