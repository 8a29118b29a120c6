"""The durable queue in front of the engine, when it runs in this process."""

import time
from collections.abc import Iterable, Sequence

from agent.engine.messages import Message, encode_message
from agent.history.marks import Db
from agent.history.writing import admit, record_messages
from agent.state.erasure import key_of

_BYTES_A_MESSAGE = 8000  # a backlog of long texts counts as that many more messages


def backlog(db: Db) -> int:
    count, size = db.execute("SELECT count(*), total(size) FROM inbox").fetchone()
    return int(max(count, size // _BYTES_A_MESSAGE))


def add(db: Db, messages: Sequence[Message], max_backlog: int) -> bool:
    """Queue all the messages or, when the queue is full, none."""
    if backlog(db) >= max_backlog:
        return False
    now = time.time()
    admitted = admit(db, messages, now)
    for message in admitted:
        record = encode_message(message)
        db.execute(
            "INSERT INTO inbox (key, id, received, size, record) VALUES (?, ?, ?, ?, ?)",
            (key_of(message.conversation_id), message.message_id, now, len(record), record),
        )
    record_messages(db, [(message, now) for message in admitted])
    return True


def oldest(db: Db, limit: int) -> dict[int, bytes]:
    return dict(db.execute("SELECT seq, record FROM inbox ORDER BY seq LIMIT ?", (limit,)).fetchall())


def missing(db: Db, seqs: Iterable[int]) -> list[int]:
    return [seq for seq in seqs if not db.execute("SELECT 1 FROM inbox WHERE seq = ?", (seq,)).fetchone()]


def remove(db: Db, seqs: Iterable[int]) -> None:
    db.executemany("DELETE FROM inbox WHERE seq = ?", [(seq,) for seq in seqs])
