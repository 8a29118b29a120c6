"""Each person's incidents, as the alerts tell them and as people mark them."""

import hashlib
from datetime import datetime

import msgspec
from msgspec.structs import asdict, replace

from agent.engine.analysis import Incident
from agent.engine.rules.rule import urgency
from agent.history.counting import count_incident
from agent.history.marks import Db
from agent.history.people import brief_of
from agent.history.shapes import Closing, RaisedAlert, TrackedIncident, moment

_decode = msgspec.json.Decoder(TrackedIncident).decode


def step_of(alert: RaisedAlert) -> Incident | None:
    """An alert of release 0.1.0 names no incident, so there each speaker has one."""
    if alert.speaker_id:
        return alert.incident
    is_recovery = alert.severity == "info"
    return Incident(
        id=hashlib.sha256(msgspec.json.encode([alert.conversation_id, alert.speaker])).hexdigest()[:16],
        step="ended" if is_recovery else "opened",
        ended="recovered" if is_recovery else None,
        person=alert.speaker,
        person_id=alert.speaker,
        role=alert.role,
        severity=alert.severity,
        reasons=(alert.rule,),
    )


def follow(db: Db, key: str, alert: RaisedAlert, seq: int) -> None:
    if not (step := step_of(alert)):
        return
    # A person has one incident at a time. Another is open only if the engine has lost sight of it.
    for other in open_in(db, key):
        if other.id != step.id and (other.role, other.person_id) == (step.role, step.person_id):
            _end(db, key, other, step.ended or "replaced", alert.raised, last_message(db, key))
    known = find(db, key, step.id)
    if step.ended:
        # The engine's word that it was handled may come after someone has undone that.
        query = "SELECT 1 FROM incidents WHERE key = ? AND id = ? AND is_reopened"
        is_undone = step.ended == "handled" and db.execute(query, (key, step.id)).fetchone()
        if known and not known.ended and not is_undone:
            _end(db, key, known, step.ended, alert.raised, last_message(db, key))
    elif known and step.step == "eased":
        _update(db, key, replace(known, severity=step.severity, reasons=step.reasons, updated=alert.raised))
    else:
        (received,) = db.execute("SELECT received FROM events WHERE seq = ?", (seq,)).fetchone()
        incident = TrackedIncident(
            **asdict(brief_of(step, alert.message_id)),
            conversation_id=alert.conversation_id,
            summary=alert.summary,
            alert_id=alert.id,
            cause=alert.cause or (known.cause if known else None),
            risk=alert.risk,
            tags=alert.tags,
            opened=known.opened if known else alert.raised,
            alerted=known.alerted if known else moment(received),
            updated=alert.raised,
        )
        query = "REPLACE INTO incidents (key, id, event, is_open, json) VALUES (?, ?, ?, 1, ?)"
        db.execute(query, (key, step.id, seq, msgspec.json.encode(incident)))
        count_incident(db, key, incident)


def mark_handled(db: Db, key: str, incident_id: str | None, at: datetime, up_to: int) -> None:
    """`up_to` is the `seq` of the last message that is dealt with."""
    for incident in open_in(db, key):
        if incident_id in (None, incident.id):
            _end(db, key, incident, "handled", at, up_to)


def to_reopen(db: Db, key: str, incident_id: str | None, since: int) -> tuple[str, ...]:
    """One handled incident, or those that were handled last, if not before message `since`."""
    busy = {(incident.role, incident.person_id) for incident in open_in(db, key)}
    rows = db.execute("SELECT json FROM incidents WHERE key = ? AND handled_message >= ?", (key, since))
    handled = [it for row in rows if (it := _decode(row["json"])).ended == "handled"]
    last = max((incident.ended_at for incident in handled if incident.ended_at), default=None)
    meant = (it for it in handled if (it.id == incident_id if incident_id else it.ended_at == last))
    return tuple(it.id for it in meant if (it.role, it.person_id) not in busy)


def reopen(db: Db, key: str, incident_id: str) -> None:
    if incident := find(db, key, incident_id):
        _update(db, key, replace(incident, ended=None, ended_at=None))
        query = "UPDATE incidents SET is_reopened = 1, handled_message = 0 WHERE key = ? AND id = ?"
        db.execute(query, (key, incident_id))


def last_message(db: Db, key: str) -> int:
    return int(db.execute("SELECT max(seq) FROM messages WHERE key = ?", (key,)).fetchone()[0] or 0)


def handled_until(db: Db, key: str) -> dict[tuple[str, str], int]:
    """By role and person, the last `seq` that is dealt with. Senders' clocks play no part."""
    query = "SELECT json, handled_message FROM incidents WHERE key = ? AND handled_message ORDER BY 2"
    handled = ((_decode(row["json"]), row["handled_message"]) for row in db.execute(query, (key,)))
    return {(incident.role, incident.person_id): seq for incident, seq in handled}


def find(db: Db, key: str, incident_id: str) -> TrackedIncident | None:
    row = db.execute("SELECT json FROM incidents WHERE key = ? AND id = ?", (key, incident_id)).fetchone()
    return _decode(row["json"]) if row else None


def open_in(db: Db, key: str) -> list[TrackedIncident]:
    rows = db.execute(
        "SELECT json FROM incidents INDEXED BY open_incidents WHERE key = ? AND is_open", (key,)
    )
    return gravest_first([_decode(row["json"]) for row in rows])


def ended_in(db: Db, key: str, latest: int = -1) -> list[TrackedIncident]:
    query = "SELECT json FROM incidents WHERE key = ? AND NOT is_open ORDER BY event DESC LIMIT ?"
    return [_decode(row["json"]) for row in db.execute(query, (key, latest))][::-1]


def everywhere(db: Db, ended: bool) -> list[TrackedIncident]:
    rows = db.execute("SELECT json FROM incidents WHERE is_open != ? ORDER BY event DESC", (ended,))
    found = [_decode(row["json"]) for row in rows]
    return found if ended else gravest_first(found)


def note_risk(db: Db, key: str, role: str, person_id: str, risk: float) -> None:
    for incident in open_in(db, key):
        if (incident.role, incident.person_id) == (role, person_id):
            _update(db, key, replace(incident, risk=risk))


def gravest_first(incidents: list[TrackedIncident]) -> list[TrackedIncident]:
    return sorted(incidents, key=lambda it: (urgency(it.severity), it.risk or 0, it.updated), reverse=True)


def _end(db: Db, key: str, incident: TrackedIncident, ending: Closing, at: datetime, up_to: int) -> None:
    _update(db, key, replace(incident, ended=ending, ended_at=at))
    if ending == "handled":
        db.execute(
            "UPDATE incidents SET handled_message = ? WHERE key = ? AND id = ?", (up_to, key, incident.id)
        )


def _update(db: Db, key: str, incident: TrackedIncident) -> None:
    query = "UPDATE incidents SET is_open = ?, json = ? WHERE key = ? AND id = ?"
    db.execute(query, (not incident.ended, msgspec.json.encode(incident), key, incident.id))
    count_incident(db, key, incident)
