"""The five steps that apply a batch of records once, however often it is delivered."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import structlog

from agent.engine.controls import parse_input
from agent.engine.engine import Engine
from agent.engine.events import Event
from agent.engine.messages import InvalidMessage, Message
from agent.monitoring import metrics
from agent.state.changes import Change, Parsed, compute_changes
from agent.state.codec import UnreadableState, decode_outbox
from agent.state.erasure import Erasure, Tombstone, clean_entry, erase, load_tombstones, parse_erasure
from agent.state.records import DeadLetter, Publisher, Record
from agent.state.store import Entry, Store

MESSAGES_PER_WRITE = 64  # of one conversation: their events must fit into its outbox

Guard = Callable[[Sequence[Record]], contextlib.AbstractAsyncContextManager[object]]  # around step 3

log = structlog.get_logger()


class Processor:
    """Calls may overlap: the engine has a thread of its own, and runs while other calls do I/O.

    A conversation keeps its order within a call, and between calls that do not overlap.
    """

    def __init__(self, engine: Engine, store: Store, publisher: Publisher) -> None:
        self.engine, self.store, self.publisher = engine, store, publisher
        self._engine_thread = ThreadPoolExecutor(1, thread_name_prefix="engine")

    async def process(self, records: Sequence[Record], guard: Guard = contextlib.nullcontext) -> None:
        """Acknowledge the records only once this returns. After `Unavailable`, call it again with them."""
        pending, erasures, dead_letters = _parse(records)  # step 1
        for erasure in erasures:  # each covers what came before its time, wherever it stands in the batch
            await erase(self.store, erasure)
        limit = MESSAGES_PER_WRITE
        while pending:
            now, later = _split(pending, limit)
            entries, tombstones = await self._load({item.conversation_id for item in now})  # step 2
            async with guard([item.record for item in now]):
                changes = await self._analyse(now, entries, tombstones)  # step 3
            refused = [letter for change in changes.values() for letter in change.dead_letters]
            await self.reject(refused)  # now: once later messages are saved, these may pass for repeats
            saved = await self._save(
                changes, tombstones
            )  # step 4, before publishing: a crash resends the events
            await self._publish(saved)  # step 5
            settled = {letter.record for letter in refused}
            again = (item for item in now if item.conversation_id not in saved and item.record not in settled)
            pending = [*again, *later]
            if any(change.is_too_large for change in changes.values()):
                limit = max(limit // 2, 1)
        await self.reject(dead_letters)
        metrics.BATCH_SIZE.observe(len(records))

    def close(self) -> None:
        self._engine_thread.shutdown()

    async def _load(self, conversation_ids: set[str]) -> tuple[dict[str, Entry], dict[str, Tombstone]]:
        """Events left in an outbox go first: whoever saved them may have died before publishing."""
        entries, tombstones = await asyncio.gather(
            self.store.load(conversation_ids), load_tombstones(self.store, conversation_ids)
        )
        for key, tombstone in tombstones.items():
            if key in entries and tombstone.clean(entries[key]) is not entries[key]:
                del entries[key]
                if cleaned := await clean_entry(self.store, key, tombstone):
                    entries[key] = cleaned
        if left := {key: events for key, entry in entries.items() if (events := _outbox(entry))}:
            await self.publisher.publish([event for events in left.values() for event in events], [])
            await self.store.clear_outboxes({key: entries[key].revision for key in left})
        return entries, tombstones

    async def _analyse(
        self, items: Sequence[Parsed], entries: Mapping[str, Entry], tombstones: Mapping[str, Tombstone]
    ) -> dict[str, Change]:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(
            self._engine_thread, compute_changes, self.engine, items, entries, tombstones
        )

    async def _save(
        self, changes: Mapping[str, Change], tombstones: Mapping[str, Tombstone]
    ) -> dict[str, Change]:
        """The changes that hold. The others are computed again, from what is stored by then."""
        fitting = {key: change for key, change in changes.items() if not change.is_too_large}
        writes = {key: change.write for key, change in fitting.items() if change.write}
        conflicts = await self.store.save(writes) if writes else set()
        # An erasure that came meanwhile may have found nothing to erase yet. Step 2 does it now.
        latest = await load_tombstones(self.store, writes)
        conflicts |= {key for key in latest if latest[key] != tombstones.get(key)}
        metrics.CONFLICTS.inc(len(conflicts))
        saved = {key: change for key, change in fitting.items() if key not in conflicts}
        for change in saved.values():
            metrics.count(change.applied, change.blank, change.repeated)
        return saved

    async def _publish(self, saved: Mapping[str, Change]) -> None:
        if revisions := {key: change.write.entry.revision for key, change in saved.items() if change.write}:
            await self.publisher.publish([event for change in saved.values() for event in change.events], [])
            await self.store.clear_outboxes(revisions)

    async def reject(self, dead_letters: Sequence[DeadLetter]) -> None:
        if dead_letters:
            await self.publisher.publish([], dead_letters)
            metrics.DEAD_LETTERS.inc(len(dead_letters))
        for record, reason in dead_letters:
            log.warning(
                "dead letter", reason=reason, **(record.position._asdict() if record.position else {})
            )


def _parse(records: Sequence[Record]) -> tuple[list[Parsed], list[Erasure], list[DeadLetter]]:
    parsed, erasures, dead_letters = [], [], []
    for record in records:
        if erasure := parse_erasure(record.value or b""):
            erasures.append(erasure)
            continue
        try:
            message = parse_input(record.value or b"")
        except InvalidMessage as error:
            dead_letters.append(DeadLetter(record, str(error)))
            continue
        if record.position and record.key != message.conversation_id.encode():
            metrics.WRONGLY_KEYED.inc()
        if record.sent and isinstance(message, Message):
            message = message.arrived_at(datetime.fromtimestamp(record.sent, UTC))
        parsed.append(Parsed(message, record))
    return parsed, erasures, dead_letters


def _split(items: Sequence[Parsed], limit: int) -> tuple[list[Parsed], list[Parsed]]:
    """The first `limit` items of each conversation, and the rest."""
    now: list[Parsed] = []
    later: list[Parsed] = []
    counts: Counter[str] = Counter()
    for item in items:
        counts[item.conversation_id] += 1
        (now if counts[item.conversation_id] <= limit else later).append(item)
    return now, later


def _outbox(entry: Entry) -> list[Event]:
    try:
        return decode_outbox(entry.outbox)
    except UnreadableState:  # step 3 meets this too, and turns the messages into dead letters
        return []
