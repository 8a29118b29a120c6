"""Taking erased text out of the files.

`secure_delete` overwrites a row where it stands. But the write-ahead log holds earlier pages, and a row
that SQLite once moved leaves a copy in the unused part of its old page. Only VACUUM removes those.
"""

import sqlite3
import time

import structlog

from agent.history.marks import Db, count_up, mark, set_mark

_SMALL_BYTES = 8_000_000  # rewritten at every erasure
_SECONDS_A_BYTE = 20 / 1_000_000  # between rewrites of a larger file, since nothing else runs meanwhile
_ERASURES, _SCRUBBED, _SCRUBBED_AT = "erasures", "scrubbed erasures", "scrubbed at"

log = structlog.get_logger()


def note_erasure(db: Db) -> None:
    count_up(db, _ERASURES)


def scrub(db: Db) -> None:
    """Call it outside any transaction."""
    (size,) = db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
    is_due = size <= _SMALL_BYTES or abs(time.time() - mark(db, _SCRUBBED_AT)) >= size * _SECONDS_A_BYTE
    if is_due and (erasures := mark(db, _ERASURES)) != mark(db, _SCRUBBED):
        set_mark(db, _SCRUBBED_AT, time.time())
        try:
            db.execute("VACUUM")
            set_mark(db, _SCRUBBED, erasures)
        except sqlite3.OperationalError as error:  # it needs room for two more copies, and is tried again
            log.warning("could not rewrite the database after an erasure", reason=str(error))
    db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
