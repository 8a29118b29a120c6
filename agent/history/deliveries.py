"""The durable queue of alerts that each destination has yet to receive."""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from agent.engine.events import Event
from agent.history.marks import Db, mark, set_mark

Router = Callable[[Event], Collection[str]]  # the names of the destinations that an alert goes to
_IS_FIRST = (
    "NOT EXISTS (SELECT 1 FROM deliveries WHERE sink = this.sink AND key = this.key AND event < this.event)"
)


class Delivery(NamedTuple):
    sink: str
    seq: int
    event_id: str
    json: bytes
    attempts: int
    is_first: bool  # no earlier alert of its conversation waits


def due(db: Db, sink: str, now: float, only_next: bool) -> list[Delivery]:
    """The least tried first, then the oldest. An alert that fails holds back only its own conversation."""
    if mark(db, f"pause:{sink}") > now:
        return []
    rows = db.execute(
        f"SELECT sink, event, events.id, json, attempts, {_IS_FIRST} AS is_first"
        " FROM deliveries AS this JOIN events ON seq = event"
        " WHERE sink = ? AND due <= ? AND (is_first OR NOT ?) ORDER BY attempts, event LIMIT ?",
        (sink, now, only_next, 1 if only_next else -1),
    )
    return [Delivery(*row) for row in rows]


def finish(db: Db, finished: Iterable[Delivery]) -> None:
    db.executemany("DELETE FROM deliveries WHERE sink = ? AND event = ?", [it[:2] for it in finished])


def postpone(db: Db, delivery: Delivery, due: float, sink_paused_until: float) -> None:
    query = "UPDATE deliveries SET attempts = attempts + 1, due = ? WHERE sink = ? AND event = ?"
    db.execute(query, (due, delivery.sink, delivery.seq))
    set_mark(db, f"pause:{delivery.sink}", sink_paused_until)


def abandon(db: Db, sink: str) -> int:
    return db.execute("DELETE FROM deliveries WHERE sink = ?", (sink,)).rowcount


def waiting(db: Db) -> dict[str, int]:
    return dict(db.execute("SELECT sink, count(*) FROM deliveries GROUP BY sink").fetchall())
