"""The durable queue in front of the engine, when it runs in this process."""

import time
from collections.abc import Iterable, Sequence

from agent.engine.controls import Edit, Input, encode_input
from agent.engine.messages import Message
from agent.history.marks import Db
from agent.history.writing import admit, record_inputs
from agent.state.erasure import key_of

_BYTES_A_MESSAGE = 8000  # a backlog of long texts counts as that many more messages


def backlog(db: Db) -> int:
    count, size = db.execute("SELECT count(*), total(size) FROM inbox").fetchone()
    return int(max(count, size // _BYTES_A_MESSAGE))


def add(db: Db, inputs: Sequence[Input], max_backlog: int) -> bool:
    """Queue all the inputs or, when the queue is full, none."""
    if backlog(db) >= max_backlog:
        return False
    now = time.time()
    admitted = admit(db, inputs, now)
    for item in admitted:
        record, message_id = encode_input(item), item.message_id if isinstance(item, Message | Edit) else ""
        db.execute(
            "INSERT INTO inbox (key, id, received, size, record) VALUES (?, ?, ?, ?, ?)",
            (key_of(item.conversation_id), message_id, now, len(record), record),
        )
    record_inputs(db, [(item, now) for item in admitted])
    return True


def oldest(db: Db, limit: int) -> dict[int, bytes]:
    return dict(db.execute("SELECT seq, record FROM inbox ORDER BY seq LIMIT ?", (limit,)).fetchall())


def oldest_of(db: Db, key: str, limit: int) -> dict[int, bytes]:
    seqs = "SELECT seq FROM inbox WHERE key = ? ORDER BY seq LIMIT ?"
    return dict(db.execute(f"SELECT seq, record FROM inbox WHERE seq IN ({seqs})", (key, limit)).fetchall())


def missing(db: Db, seqs: Iterable[int]) -> list[int]:
    return [seq for seq in seqs if not db.execute("SELECT 1 FROM inbox WHERE seq = ?", (seq,)).fetchone()]


def remove(db: Db, seqs: Iterable[int]) -> None:
    db.executemany("DELETE FROM inbox WHERE seq = ?", [(seq,) for seq in seqs])
