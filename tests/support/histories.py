"""Chosen results on a history, without a model. A running `serve` shows them within a second."""

import contextlib
import time

from agent.engine.events import events_of
from agent.history.database import FILE_NAME, connect
from agent.history.writing import record_events, record_inputs
from tests.support.recordings import Chats


class Script:
    """`Script().say("c1", "Charged twice!", "anger", cause="billing", alert="critical").write(data_dir)`

    It takes what `Chats.say` does, but `written` is the timestamp, and `at` the second of arrival.
    """

    def __init__(self):
        self.messages, self.events, self._chats = [], [], Chats()

    def say(self, *said, at=None, written=None, **found):
        analysis, alerts, _ = self._chats.say(*said, at=written, **found)
        at = at or time.time()
        self.messages.append((analysis.message, at))
        self.events += [(event, at) for event in events_of(analysis, alerts)]
        return self

    def record(self, db, destinations=()):
        """Put what was said since the last time on an open history."""
        record_inputs(db, self.messages)
        record_events(db, self.events, lambda _alert: destinations)
        self.messages, self.events = [], []
        return self

    def write(self, data_dir):
        data_dir.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(connect(data_dir / FILE_NAME)) as db, db:
            db.execute("BEGIN IMMEDIATE")
            return self.record(db)
