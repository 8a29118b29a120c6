import contextlib
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from agent.engine.engine import Engine
from agent.engine.messages import Message
from agent.history import deliveries, queries
from agent.history.database import FILE_NAME, History
from agent.monitoring.outage import Unavailable
from agent.serving.local_pipeline import LocalPipeline
from tests.support.released import RELEASED

KILLED_UPGRADE = """
import os, pathlib, sys
from agent.history import database, formats
folder, moment = pathlib.Path(sys.argv[1]), sys.argv[2]
setattr(pathlib.Path if moment == "unlink" else formats, moment, lambda *_, **__: os._exit(9))
database.connect(folder / database.FILE_NAME)
"""


@pytest.mark.parametrize("killed_at", [None, "_import_states", "refresh", "unlink"])
async def test_a_data_folder_of_the_first_release_opens_whole_and_goes_on(tmp_path, tiny_analyser, killed_at):
    folder = Path(shutil.copytree(RELEASED / "data", tmp_path / "data"))
    if killed_at:
        assert subprocess.run([sys.executable, "-c", KILLED_UPGRADE, folder, killed_at]).returncode == 9
    history = History(folder / FILE_NAME)
    pipeline = LocalPipeline(history, lambda _alert: ["webhook"], Engine(tiny_analyser))
    await pipeline.start()
    await pipeline.submit([Message("upset", name, "ana", "Hello?") for name in ("m3", "m4")], 10)
    while await pipeline.step():
        pass
    names = ("upset", "handled", "edited", "forgotten", "unpublished", "waiting")
    shown = {name: await history.read(queries.transcript, name) for name in names}
    waiting = await history.read(deliveries.waiting)
    await pipeline.close()
    await history.close()

    assert {name: it and [(line.turn, line.text) for line in it.messages] for name, it in shown.items()} == {
        "upset": [
            (1, "Where is my order?"),
            (2, "Let me look."),
            (3, "You charged me twice!"),
            (4, "Hello?"),
        ],
        "handled": [(1, "This is broken.")],
        "edited": [(1, "")],
        "forgotten": None,
        "unpublished": [(1, "Nobody answers.")],
        "waiting": [(1, "Hello?")],
    }
    assert [shown[name].level for name in ("upset", "unpublished")] == ["warning", "warning"]
    assert shown["handled"].handled
    assert waiting == {"webhook": 5}
    (file,) = folder.iterdir()
    assert b"private words" not in file.read_bytes()


async def test_a_later_format_is_refused_by_name(tmp_path):
    history = History(tmp_path / FILE_NAME)
    with contextlib.closing(sqlite3.connect(history.path)) as later:
        later.execute("PRAGMA user_version = 99")
    with pytest.raises(Unavailable, match="a later release"):
        await history.read(deliveries.waiting)
    await history.close()
