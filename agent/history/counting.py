"""What messages, alerts and incidents add to the daily totals."""

from datetime import date
from typing import Any

from agent.engine.analysis import TOPIC_THRESHOLD
from agent.engine.messages import Tags
from agent.history import ledger
from agent.history.marks import Db
from agent.history.shapes import RaisedAlert, TrackedIncident
from agent.state.erasure import key_of

_TRIAL = ("moodwire", "trial")  # the tag of the dashboard's "Try a message"


def count_finding(db: Db, key: str, data: dict[str, Any], written: float, received: float) -> None:
    """`data` is that of an emotion or a cause event."""
    day = _day_of(min(written or received, received))
    # Each type of event has an order of its own, so only the one that every message has may change the tags.
    is_open = _open(db, key, day, data.get("tags", {}), received, retags="cause" not in data)
    if not is_open or data["role"] != "user":
        return
    _count_once_a_day(db, key, day, ("conversations", ""))
    ledger.enter(db, key, day, f"person {key_of(data.get('speaker_id', data['speaker']))}", [ledger.PERSON])
    for topic, probability in data.get("topics", {}).items():
        if probability >= TOPIC_THRESHOLD:
            _count_once_a_day(db, key, day, ("topic", topic))


def count_alert(db: Db, key: str, alert: RaisedAlert, received: float) -> None:
    if _open(db, key, _day_of(alert.raised.timestamp()), alert.tags, received, retags=False):
        count_verdict(db, key, alert)
    if alert.incident:
        ledger.keep_open(db, key, f"incident {alert.incident.id}", received)


def count_verdict(db: Db, key: str, alert: RaisedAlert) -> None:
    """An alert that several rules made together counts for each of them."""
    if alert.incident and alert.incident.ended == "handled":
        return
    kinds = ["alerts", *([] if alert.useful is None else ["useful" if alert.useful else "not_useful"])]
    facts = {(kind, rule) for kind in kinds for rule in (alert.rule, *alert.also)}
    ledger.enter(db, key, _day_of(alert.raised.timestamp()), f"alert {alert.id}", facts)


def count_incident(db: Db, key: str, incident: TrackedIncident) -> None:
    """On the day that it opened, with every reason that it ever had."""
    day, item = _day_of(incident.opened.timestamp()), f"incident {incident.id}"
    facts = {fact for fact in ledger.facts_of(db, key, item) if fact[0] == "reason"}
    facts |= {("incidents", ""), *(("reason", rule) for rule in incident.reasons)}
    if incident.cause and incident.cause != "none":
        facts.add(("cause", incident.cause))
    if incident.ended == "recovered":
        facts.add(("recovered", ""))
    if incident.ended == "handled" and incident.ended_at:
        seconds = max((incident.ended_at - incident.alerted).total_seconds(), 0)
        facts.add(("handled", f"{round(seconds):.2g}"))  # few enough values to keep, for any period's median
    ledger.enter(db, key, day, item, facts)
    for kind in ("conversations", "needed_someone"):
        _count_once_a_day(db, key, day, (kind, ""))


def topics_in(db: Db, key: str) -> list[str]:
    """Those that a conversation's kept days have matched, which spares reading all of its messages."""
    return sorted({name for _, name in ledger.facts_under(db, key, "topic ")})


def _open(db: Db, key: str, day: str, tags: Tags, received: float, retags: bool) -> bool:
    return _TRIAL not in tags.items() and ledger.open_day(db, key, day, tags, received, retags)


def _count_once_a_day(db: Db, key: str, day: str, fact: ledger.Fact) -> None:
    ledger.enter(db, key, day, " ".join([*fact, day]), [fact])


def _day_of(seconds: float) -> str:
    """In the server's time zone."""
    return date.fromtimestamp(max(seconds, 0)).isoformat()
