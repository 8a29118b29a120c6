import contextlib
import sqlite3
from pathlib import Path

import pytest

from agent.history import deliveries, queries
from agent.history.database import History, connect
from agent.monitoring.outage import Unavailable
from tests.support.histories import Script


def test_a_board_of_the_first_format_opens_and_goes_on(tmp_path):
    path = tmp_path / "board.sqlite3"
    with contextlib.closing(sqlite3.connect(path)) as old:
        old.executescript(Path(__file__).with_name("board-v1.sql").read_text(encoding="utf-8"))
    with contextlib.closing(connect(path)) as db:
        transcript = queries.transcript(db, "c1")
        assert (transcript.level, transcript.messages[0].text) == ("critical", "Charged twice!")
        assert deliveries.next_due(db, "sink", 0).event_id == transcript.alerts[0].id
        Script().say("c2", "Hello").record(db)
        assert queries.conversations(db, 10, 0).total == 2


async def test_a_later_format_is_refused_by_name(tmp_path):
    history = History(tmp_path / "board.sqlite3")
    with contextlib.closing(sqlite3.connect(history.path)) as later:
        later.execute("PRAGMA user_version = 99")
    with pytest.raises(Unavailable, match="a later release"):
        await history.read(deliveries.waiting)
    await history.close()
