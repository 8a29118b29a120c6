"""All the messages of a replay, in a temporary database, so that memory does not grow with them."""

import functools
import hashlib
import itertools
import sqlite3
from collections.abc import Iterator
from datetime import datetime
from typing import Literal, NamedTuple

import msgspec

from agent.engine.messages import MAX_ID_BYTES, Message, Tags
from agent.engine.rules.clock import to_datetime
from agent.inputs.drafts import Draft

Order = Literal["file", "conversation", "time"]

_TABLES = """
CREATE TABLE conversations (
    id INTEGER PRIMARY KEY, name TEXT UNIQUE, identity BLOB UNIQUE, given_name TEXT, copy INTEGER,
    may_sort INTEGER DEFAULT 0, direction INTEGER);
CREATE INDEX namesakes ON conversations (given_name, copy);
CREATE TABLE messages (
    position INTEGER PRIMARY KEY, conversation INTEGER, message_id TEXT, speaker TEXT, role TEXT, text TEXT,
    time TEXT, epoch REAL, readings TEXT, speaker_id TEXT, tags BLOB,
    UNIQUE (conversation, message_id));
"""
_FIND_UNSORTED = """
UPDATE conversations SET direction = CASE WHEN back > forth THEN -1 ELSE 1 END FROM (
    SELECT conversation, sum(step < 0) AS back, sum(step > 0) AS forth FROM (
        SELECT conversation, epoch,
            epoch - lag(epoch) OVER (PARTITION BY conversation ORDER BY position) AS step
        FROM messages)
    GROUP BY conversation HAVING count(epoch) = count(*))
WHERE id = conversation AND may_sort AND back
"""
# `arrival` and `due` never fall within a conversation, so sorting by either keeps its turns in order.
_PLACE = """
CREATE TABLE places AS
SELECT position, conversation, row_number() OVER turns AS turn, lead(position) OVER turns IS NULL AS is_last,
    max(position) OVER turns AS arrival, max(epoch) OVER turns AS due,
    lead(epoch, 1, (SELECT max(epoch) FROM messages)) OVER turns AS silent_until
FROM messages JOIN conversations ON id = conversation
WINDOW turns AS (PARTITION BY conversation ORDER BY epoch * abs(direction), position * coalesce(direction, 1))
"""
_ORDERS = {"file": "arrival, turn", "conversation": "conversation, turn", "time": "due, arrival, turn"}


class Recorded(NamedTuple):
    position: int  # the same in every order
    message: Message
    is_last: bool  # of its conversation
    silent_until: datetime | None  # the conversation's next message, or the end of the whole recording


class Recording:
    """Add drafts, call `finish`, then play it as often as needed."""

    def __init__(self) -> None:
        self._database = temporary_database()
        self._database.executescript(_TABLES)
        self.conversation = functools.lru_cache(1024)(self._conversation)
        self.messages = self.conversations = self.renamed = self.sorted = 0
        self.renamed_example = ""

    def add(
        self, conversation: int, draft: Draft, tags: Tags, time: datetime | dict[str, datetime] | None
    ) -> str | None:
        """Returns the earlier message's text if the conversation has one of this id already."""
        known = time if isinstance(time, datetime) else None
        readings = (
            {k: [v.isoformat(), v.timestamp()] for k, v in time.items()} if isinstance(time, dict) else None
        )
        added = self._database.execute(
            "INSERT OR IGNORE INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(conversation, draft.message_id, draft.speaker, draft.role, draft.text),
                *(known and known.isoformat(), known and known.timestamp()),
                readings and msgspec.json.encode(readings).decode(),
                *(draft.speaker_id, msgspec.json.encode(tags) if tags else None),
            ),
        )
        if added.rowcount:
            self.messages += 1
            return None
        query = "SELECT text FROM messages WHERE conversation = ? AND message_id = ?"
        return str(self._database.execute(query, (conversation, draft.message_id)).fetchone()[0])

    def settle(self, after: int, date_order: str, may_sort: bool) -> None:
        """Apply what is known only at the end of a file to its messages: those past position `after`."""
        self._database.execute(
            "UPDATE messages SET time = json_extract(readings, :time), "
            "epoch = json_extract(readings, :epoch) WHERE position > :after AND readings IS NOT NULL",
            {"time": f"$.{date_order}[0]", "epoch": f"$.{date_order}[1]", "after": after},
        )
        if may_sort:
            self._database.execute(
                "UPDATE conversations SET may_sort = 1 "
                "WHERE id IN (SELECT conversation FROM messages WHERE position > ?)",
                (after,),
            )

    def finish(self) -> None:
        self.sorted = self._database.execute(_FIND_UNSORTED).rowcount
        self._database.execute(_PLACE)

    def play(self, order: Order = "file") -> Iterator[Recorded]:
        rows = self._database.execute(
            "SELECT position, is_last, turn, silent_until, "
            "name, message_id, speaker, text, role, time, speaker_id, tags "
            "FROM places JOIN messages USING (position, conversation) "
            "JOIN conversations ON id = conversation "
            f"ORDER BY {_ORDERS[order]}"
        )
        for position, is_last, turn, silent_until, *fields in rows:
            name, message_id, speaker, text, role, time, speaker_id, tags = fields
            if message_id is None:
                message_id = _made_id(turn, speaker, text, time)
            timestamp, tags = time and datetime.fromisoformat(time), msgspec.json.decode(tags or b"{}")
            message = Message(name, message_id, speaker, text, role, timestamp, speaker_id, tags)
            until = None if silent_until is None else to_datetime(round(silent_until * 1e6) // 1000)
            yield Recorded(position, message, bool(is_last), until)

    def digest(self) -> bytes:
        digest = hashlib.sha256()
        for recorded in self.play():
            digest.update(msgspec.json.encode(recorded))
        return digest.digest()

    def close(self) -> None:
        self._database.close()

    def _conversation(self, name: str, origin: tuple[object, ...], file_name: str) -> int:
        """Conversations of one name and different origins stay apart: the later ones are renamed."""
        execute, identity = self._database.execute, msgspec.json.encode([name, origin])
        if known := execute("SELECT id FROM conversations WHERE identity = ?", (identity,)).fetchone():
            return int(known[0])
        name = _suffixed(name, "")
        (latest,) = execute("SELECT max(copy) FROM conversations WHERE given_name = ?", (name,)).fetchone()
        for copy in itertools.count((latest or 0) + 1):
            unique = (
                name
                if copy == 1
                else _suffixed(name, f" ({file_name[-60:]})" if copy == 2 and file_name else f" ({copy})")
            )
            query = (
                "INSERT OR IGNORE INTO conversations (name, identity, given_name, copy) VALUES (?, ?, ?, ?)"
            )
            if execute(query, (unique, identity, name, copy)).rowcount:
                break
        if unique != name:
            self.renamed, self.renamed_example = self.renamed + 1, self.renamed_example or unique
        self.conversations += 1
        return self.conversations


def temporary_database() -> sqlite3.Connection:
    """SQLite keeps a nameless database in a private file that is gone however the process ends."""
    database = sqlite3.connect("")
    database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = FILE")
    return database


def _suffixed(name: str, suffix: str) -> str:
    return name.encode()[: MAX_ID_BYTES - len(suffix.encode())].decode(errors="ignore") + suffix


def _made_id(turn: int, speaker: str, text: str, time: str | None) -> str:
    """A worker drops an id that it has seen, so the turn alone would lose a later file's messages."""
    content = msgspec.json.encode([speaker, text.split(), time])
    return f"{turn}-{hashlib.sha256(content).hexdigest()[:6]}"
