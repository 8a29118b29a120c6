"""The front of the workers: messages go to Kafka, erasures to Redis, and the history follows both."""

import asyncio
import contextlib
import sys
import time
from collections.abc import Collection, Mapping, Sequence

import msgspec
import structlog

from agent.engine.controls import Edit, Input
from agent.history.database import History
from agent.history.deliveries import Router
from agent.history.erasure import HAS_WORKERS, erase_as_of, unfinished, was_forgotten
from agent.history.marks import Db, mark, set_mark
from agent.history.writing import admit, record_inputs
from agent.monitoring.outage import Unavailable, until_available
from agent.serving.erasing import Eraser
from agent.serving.kafka_follower import Follower
from agent.state.erasure import WHOLE, Erasure, key_of
from agent.state.erasure_log import ErasureLog, LoggedErasure
from agent.state.redis import RedisStore
from agent.stream.kafka import MESSAGES, Kafka, Outgoing
from agent.stream.producer import Producer
from agent.stream.topics import ensure_topics
from agent.web.pipeline import Busy

_LAST_LOGGED = "erasure"  # a mark: how far the log of erasures has been read

log = structlog.get_logger()


class KafkaPipeline:
    def __init__(
        self, history: History, router: Router, store: RedisStore, kafka: Kafka, kept_seconds: float
    ) -> None:
        self._history, self._store, self._kafka = history, store, kafka
        self._producer = Producer(kafka)
        self._follower = Follower(history, router, kafka, kept_seconds)
        self._eraser, self._log = Eraser(history, store, kafka.prefix), ErasureLog(store, kafka.prefix)
        self._announced: set[Erasure] = set()
        self._unacknowledged = 0

    async def start(self) -> None:
        await self._store.check()
        for weakness in await ensure_topics(self._kafka):
            log.warning(weakness)
        await self._history.write(set_mark, HAS_WORKERS, True)
        while await self._exchange_erasures(wait=False):  # those made while this process was away
            pass

    async def submit(
        self, inputs: Sequence[Input], max_backlog: int = sys.maxsize, is_history: bool = False
    ) -> None:
        if self._unacknowledged >= max_backlog:
            raise Busy
        self._unacknowledged += len(inputs)
        try:
            sent = time.time()
            admitted, erasures = await self._history.read(
                lambda db: (admit(db, inputs, sent), unfinished(db))
            )
            await self._announce(erasures)
            await self._producer.send_messages(admitted, is_history)
            await self._history.write(_show, admitted, sent)
            if any(isinstance(item, Edit) for item in admitted):
                await self._history.scrub()
        finally:
            self._unacknowledged -= len(inputs)

    def hurrying(self, conversation_ids: Collection[str]) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()  # a partition has one order

    async def erase(self, conversation_id: str, message_id: str = WHOLE) -> bool:
        if not (await self._eraser.erase(conversation_id, message_id)).delay:
            return True
        with contextlib.suppress(Unavailable):
            await self._announce(await self._history.read(unfinished))
        return False

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._follower.run())
            while True:
                await until_available(lambda: self._exchange_erasures(wait=True))

    async def check(self) -> None:
        await self._store.check()
        await self._producer.check()
        if reason := self._follower.outages.first():
            raise Unavailable(reason)

    async def close(self) -> None:
        await self._producer.close()
        await self._store.close()

    async def _announce(self, erasures: Sequence[Erasure]) -> None:
        """Once Redis is back a worker may be quicker than we are. It must meet these before any message."""
        if new := [erasure for erasure in erasures if erasure not in self._announced]:
            await self._producer.send(
                Outgoing(MESSAGES, erasure.conversation_id.encode(), msgspec.json.encode(erasure))
                for erasure in new
            )
        self._announced = set(erasures)

    async def _exchange_erasures(self, wait: bool) -> bool:
        """Finish our own, then follow those of others. Says whether the log held any."""
        for erasure in await self._history.read(unfinished):
            await self._eraser.finish(erasure)
        logged = await self._log.after(await self._history.read(mark, _LAST_LOGGED, "0"), wait)
        if logged:
            await self._history.write(_follow_log, logged)
            await self._history.scrub()
        return bool(logged)


def _show(db: Db, inputs: Sequence[Input], sent: float) -> None:
    """Their sender may look at once. If an erasure came meanwhile, Kafka's times decide which it covers."""
    record_inputs(
        db, [(it, sent) for it in inputs if not was_forgotten(db, key_of(it.conversation_id), sent)]
    )


def _follow_log(db: Db, logged: Mapping[str, LoggedErasure]) -> None:
    for erasure in logged.values():
        erase_as_of(db, *erasure)
    set_mark(db, _LAST_LOGGED, list(logged)[-1])
