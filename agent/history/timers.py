"""When to tell the engine that time has passed, so that waiting is noticed with no further message."""

from collections.abc import Collection, Iterable

import msgspec

from agent.engine.controls import Tick, encode_input, ticks_for
from agent.engine.events import Event
from agent.history.marks import Db, mark
from agent.history.shapes import moment

_AT_ONCE = 1000


def replace(db: Db, key: str, event: Event, arrival: float) -> None:
    """The emotion event of a conversation's latest message says what is awaited."""
    db.execute("DELETE FROM timers WHERE key = ?", (key,))
    for due, tick in [] if event.is_history else ticks_for(event, moment(arrival)):
        if due.timestamp() >= mark(db, "created"):
            query = "INSERT INTO timers (key, due, tick) VALUES (?, ?, ?)"
            db.execute(query, (key, due.timestamp(), encode_input(tick)))


def due(db: Db, now: float, unheard_platforms: Collection[str] = ()) -> dict[int, Tick]:
    """A platform's ticks wait until we hear from it, since an answer may have come meanwhile."""
    not_on = " AND json_extract(CAST(tick AS TEXT), '$.conversation_id') NOT GLOB ? || ':*'"
    rows = db.execute(
        f"SELECT seq, tick FROM timers WHERE due <= ?{not_on * len(unheard_platforms)} ORDER BY due LIMIT ?",
        (now, *unheard_platforms, _AT_ONCE),
    )
    return {seq: msgspec.json.decode(tick, type=Tick) for seq, tick in rows}


def remove(db: Db, seqs: Iterable[int]) -> None:
    db.executemany("DELETE FROM timers WHERE seq = ?", [(seq,) for seq in seqs])
