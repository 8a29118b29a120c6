"""The durable queue of alerts that each destination has yet to receive."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from agent.engine.events import Event
from agent.history.marks import Db, mark, set_mark

Router = Callable[[Event], Collection[str]]  # the names of the destinations that an alert goes to


class Delivery(NamedTuple):
    sink: str
    seq: int
    event_id: str
    json: bytes
    attempts: int


def next_due(db: Db, sink: str, now: float) -> Delivery | None:
    """An alert that fails holds back only the later alerts of its own conversation."""
    if mark(db, f"pause:{sink}") > now:
        return None
    row = db.execute(
        "SELECT sink, event, events.id, json, attempts FROM deliveries AS this JOIN events ON seq = event"
        " WHERE sink = ? AND due <= ? AND NOT EXISTS"
        " (SELECT 1 FROM deliveries WHERE sink = this.sink AND key = this.key AND event < this.event)"
        " ORDER BY attempts, event LIMIT 1",
        (sink, now),
    ).fetchone()
    return Delivery(*row) if row else None


def finish(db: Db, delivery: Delivery) -> None:
    db.execute("DELETE FROM deliveries WHERE sink = ? AND event = ?", (delivery.sink, delivery.seq))


def postpone(db: Db, delivery: Delivery, due: float, sink_paused_until: float) -> None:
    query = "UPDATE deliveries SET attempts = attempts + 1, due = ? WHERE sink = ? AND event = ?"
    db.execute(query, (due, delivery.sink, delivery.seq))
    set_mark(db, f"pause:{delivery.sink}", sink_paused_until)


def abandon(db: Db, sink: str) -> int:
    return db.execute("DELETE FROM deliveries WHERE sink = ?", (sink,)).rowcount


def waiting(db: Db) -> dict[str, int]:
    return dict(db.execute("SELECT sink, count(*) FROM deliveries GROUP BY sink").fetchall())
