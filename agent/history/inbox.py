"""The durable queue in front of the engine, when it runs in this process."""

import time
from collections.abc import Iterable, Sequence

from agent.engine.controls import Edit, Input, encode_input
from agent.engine.messages import Message
from agent.history.marks import Db
from agent.history.writing import admit, record_inputs
from agent.state.erasure import key_of
from agent.state.records import Record

_BYTES_A_MESSAGE = 8000  # a backlog of long texts counts as that many more messages


def backlog(db: Db) -> int:
    count, size = db.execute("SELECT count(*), total(size) FROM inbox").fetchone()
    return int(max(count, size // _BYTES_A_MESSAGE))


def add(db: Db, inputs: Sequence[Input], max_backlog: int, is_history: bool = False) -> bool:
    """Queue all the inputs or, when the queue is full, none."""
    if backlog(db) >= max_backlog:
        return False
    now = time.time()
    admitted = admit(db, inputs, now)
    for item in admitted:
        record, message_id = encode_input(item), item.message_id if isinstance(item, Message | Edit) else ""
        db.execute(
            "INSERT INTO inbox (key, id, received, size, record, is_history) VALUES (?, ?, ?, ?, ?, ?)",
            (key_of(item.conversation_id), message_id, now, len(record), record, is_history),
        )
    record_inputs(db, [(item, now) for item in admitted])
    return True


def oldest(db: Db, limit: int, key: str | None = None) -> dict[int, Record]:
    """Of all conversations, or of one."""
    seqs = f"SELECT seq FROM inbox {'WHERE key = :key' if key else ''} ORDER BY seq LIMIT :limit"
    rows = db.execute(f"SELECT * FROM inbox WHERE seq IN ({seqs}) ORDER BY seq", {"key": key, "limit": limit})
    return {row["seq"]: Record(row["record"], is_history=bool(row["is_history"])) for row in rows}


def missing(db: Db, seqs: Iterable[int]) -> list[int]:
    return [seq for seq in seqs if not db.execute("SELECT 1 FROM inbox WHERE seq = ?", (seq,)).fetchone()]


def remove(db: Db, seqs: Iterable[int]) -> None:
    db.executemany("DELETE FROM inbox WHERE seq = ?", [(seq,) for seq in seqs])
