"""The engine in this process. The history's inbox stands in for Kafka, and its event log for the topics."""

import contextlib
import time
from collections.abc import Collection, Sequence

from agent.engine.engine import Engine
from agent.engine.events import Event
from agent.engine.messages import InvalidMessage, Message, parse_message
from agent.history import inbox
from agent.history.database import History
from agent.history.writing import Leftover, record_events, record_failures
from agent.monitoring.outage import until_available
from agent.state.processor import Processor
from agent.state.records import DeadLetter, Record
from agent.state.store import Store
from agent.web.pipeline import Busy, Pipeline

_BATCH = 128


class LocalPipeline(Pipeline):
    def __init__(self, history: History, store: Store, sinks: Collection[str], engine: Engine) -> None:
        super().__init__(history, store, sinks)
        self._processor = Processor(engine, store, publisher=self)
        self._leftovers: set[Leftover] = set()

    async def start(self) -> None:
        await self.store.check()

    async def submit(self, messages: Sequence[Message], max_backlog: int) -> None:
        if not await self.history.write(inbox.add, messages, max_backlog):
            raise Busy

    async def run(self) -> None:
        while True:
            await until_available(self._step, self._note_trouble)
            self._trouble = None

    async def close(self) -> None:
        self._processor.close()
        await super().close()

    async def publish(self, events: Sequence[Event], dead_letters: Sequence[DeadLetter]) -> None:
        dated = [(event, time.time()) for event in events]
        self._leftovers |= await self.history.write(record_events, dated, self.sinks)
        for letter in dead_letters:
            with contextlib.suppress(InvalidMessage):
                await self.history.write(record_failures, [parse_message(letter.record.value or b"")])

    async def _step(self) -> None:
        seen = self.history.version
        if records := await self.history.read(inbox.oldest, _BATCH):
            await self._processor.process([Record(record) for record in records.values()])
            await self._clean_up(self._leftovers)
            self._leftovers.clear()
            await self.history.write(inbox.remove_through, max(records))
        else:
            await self.history.changed_since(seen)
