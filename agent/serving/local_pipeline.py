"""The engine in this process. A batch is one transaction: out of the inbox, and all its results in."""

import asyncio
import contextlib
import sys
import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import structlog

from agent.engine.controls import Edit, Input, parse_input
from agent.engine.engine import Engine
from agent.history import inbox, states
from agent.history.database import History
from agent.history.deliveries import Router
from agent.history.erasure import HAS_WORKERS
from agent.history.marks import Db, set_mark
from agent.history.writing import record_events, record_failures
from agent.monitoring import metrics
from agent.monitoring.outage import Unavailable, until_available
from agent.serving.erasing import Eraser
from agent.state.changes import Change, Parsed, compute_changes
from agent.state.erasure import WHOLE, key_of
from agent.state.records import Record
from agent.state.store import ABSENT, Entry
from agent.web.pipeline import Busy

_BATCH = 128
_SHORT_BATCH = 16  # while senders wait for results, since one who comes must sit out the batch under way
_SECONDS_OF_SHORT_BATCHES = 60
_BESIDE_THE_HURRIED = 2  # so that the backlog always moves

log = structlog.get_logger()


class Batch(NamedTuple):
    items: dict[int, Parsed]  # by their place in the inbox
    entries: dict[str, Entry]  # by conversation id


class LocalPipeline:
    def __init__(self, history: History, router: Router, engine: Engine) -> None:
        self._history, self._router, self._engine = history, router, engine
        self._engine_thread = ThreadPoolExecutor(1, thread_name_prefix="engine")
        self._trouble: Unavailable | None = None
        self._hurried: Counter[str] = Counter()  # how many wait for each conversation
        self._short_batches_until = 0.0

    async def start(self) -> None:
        await self._history.write(_begin, self._router)

    async def submit(
        self, inputs: Sequence[Input], max_backlog: int = sys.maxsize, is_history: bool = False
    ) -> None:
        if not await self._history.write(inbox.add, inputs, max_backlog, is_history):
            raise Busy

    @contextlib.contextmanager
    def hurrying(self, conversation_ids: Collection[str]) -> Iterator[None]:
        self._short_batches_until = time.monotonic() + _SECONDS_OF_SHORT_BATCHES
        self._hurried += Counter(conversation_ids)
        try:
            yield
        finally:
            self._hurried -= Counter(conversation_ids)

    async def erase(self, conversation_id: str, message_id: str = WHOLE) -> bool:
        await Eraser(self._history).erase(conversation_id, message_id)
        return True

    async def run(self) -> None:
        while True:
            seen = self._history.version
            is_busy = await until_available(self.step, self._note_trouble)
            self._trouble = None
            if not is_busy:
                await self._history.changed_since(seen)

    async def step(self) -> bool:
        """Analyse one batch, and say whether there was one."""
        size = _SHORT_BATCH if time.monotonic() < self._short_batches_until else _BATCH
        batch = await self._history.read(_take, list(self._hurried), size)
        if not batch.items:
            return False
        changes = await asyncio.get_running_loop().run_in_executor(
            self._engine_thread, compute_changes, self._engine, list(batch.items.values()), batch.entries
        )
        for change in await self._history.write(_commit, batch, changes, self._router):
            metrics.count(change.applied, change.blank, change.repeated)
            metrics.DEAD_LETTERS.inc(len(change.dead_letters))
            for letter in change.dead_letters:
                log.warning("could not analyse a message", reason=letter.reason)
        if any(isinstance(item.input, Edit) for item in batch.items.values()):
            await self._history.scrub()
        metrics.BATCH_SIZE.observe(len(batch.items))
        return True

    async def check(self) -> None:
        if self._trouble:
            raise Unavailable(str(self._trouble))

    async def close(self) -> None:
        self._engine_thread.shutdown()

    def _note_trouble(self, error: Unavailable) -> None:
        self._trouble = error


def _begin(db: Db, router: Router) -> None:
    set_mark(db, HAS_WORKERS, False)
    record_events(db, [(event, time.time()) for event in states.take_outboxes(db)], router)


def _take(db: Db, hurried: Sequence[str], size: int) -> Batch:
    """Of each conversation it takes the oldest that wait, so that none loses its order."""
    records: dict[int, Record] = {}
    for conversation_id in hurried:
        if len(records) < _BATCH:
            records |= inbox.oldest(db, _SHORT_BATCH, key_of(conversation_id))
    records |= inbox.oldest(db, _BESIDE_THE_HURRIED if records else size)
    items = {seq: Parsed(parse_input(record.value or b""), record) for seq, record in sorted(records.items())}
    ids = {key_of(item.conversation_id): item.conversation_id for item in items.values()}
    return Batch(items, {ids[key]: entry for key, entry in states.load(db, ids).items()})


def _commit(db: Db, batch: Batch, changes: Mapping[str, Change], router: Router) -> list[Change]:
    """A conversation that an erasure touched meanwhile is left out; what remains of it is analysed again."""
    stale = {batch.items[seq].conversation_id for seq in inbox.missing(db, batch.items)}
    for conversation_id in changes:
        entry = batch.entries.get(conversation_id)
        if states.revision(db, key_of(conversation_id)) != (entry or ABSENT).revision:
            stale.add(conversation_id)
    holding = {name: change for name, change in changes.items() if name not in stale}
    done = {seq: item for seq, item in batch.items.items() if item.conversation_id in holding}

    now = time.time()
    inbox.remove(db, done)
    for conversation_id, change in holding.items():
        if change.write:
            states.save(db, key_of(conversation_id), change.write.entry._replace(outbox=b""), now)
    record_events(db, [(event, now) for change in holding.values() for event in change.events], router)
    failed = {letter.record for change in holding.values() for letter in change.dead_letters}
    record_failures(db, [item.input for item in done.values() if item.record in failed])
    return list(holding.values())
