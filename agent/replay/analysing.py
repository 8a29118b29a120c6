"""Runs a recording through the models, or through their cached results, and then through the rules."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import msgspec

from agent.engine.controls import Input, Tick
from agent.engine.conversation import Conversation
from agent.engine.engine import Effect, Engine, Outcome, conclude, obey
from agent.engine.rules import load_rules
from agent.engine.topics import Examples, encode_topics
from agent.replay.cache import CachedResults, CacheWriter, Model, cache_path
from agent.replay.recording import Order, Recorded, Recording, temporary_database

BATCH_MESSAGES = 256
BATCH_CHARACTERS = 1_000_000


class Replay(ExitStack):
    """Building one loads the models, unless `cache_folder` has their results, and checks the rules."""

    def __init__(
        self,
        recording: Recording,
        bundle: Path | None,
        device: str,
        rules: Path | None,
        topics: Examples,
        cache_folder: Path | None,
    ) -> None:
        super().__init__()
        self._recording, self.topics = recording, tuple(topics)
        self._cache = cache_path(cache_folder, recording, bundle, device, topics) if cache_folder else None
        self.cached = CachedResults.open(self._cache, recording.messages) if self._cache else None
        self.cache_failure: Exception | None = None
        if self.cached:
            self.model = self.enter_context(closing(self.cached)).model
        else:
            from models.analyser import Analyser  # torch takes seconds to import

            self._analyser = Analyser.load(bundle, device)
            analyser = self._analyser
            self._matcher = encode_topics(topics, analyser)
            self.model = Model(analyser.id, analyser.emotions, analyser.causes, analyser.signals)
        self.rules = load_rules(rules, self.model, self.topics)

    def run(self, order: Order) -> Iterator[list[Outcome]]:
        shelf = self.enter_context(closing(_Shelf()))
        writer = None
        if self._cache and not self.cached:
            writer = self.enter_context(closing(CacheWriter(self._cache, self.model)))
        for batch in _batches(self._recording.play(order)):
            states = shelf.take({recorded.message.conversation_id for recorded in batch})
            outcomes = self._outcomes(batch, states)
            for recorded, outcome in zip(batch, outcomes, strict=True):
                if recorded.is_last:
                    del states[recorded.message.conversation_id]
                if writer:
                    writer.add(recorded.position, outcome.analysis)
            shelf.put(states)
            yield outcomes
        if writer:
            writer.finish()
            self.cache_failure = writer.failure

    def _outcomes(self, batch: list[Recorded], states: dict[str, Conversation]) -> list[Outcome]:
        """An alert that fell due in the silence after a message is shown with that message."""
        outcomes: list[Outcome] = []
        for applied in self._apply(batch, states):
            if isinstance(applied, Outcome):
                outcomes.append(applied)
            else:
                outcomes[-1].alerts.extend(applied.alerts)
                outcomes[-1].events.extend(applied.events)
        return outcomes

    def _apply(self, batch: list[Recorded], states: dict[str, Conversation]) -> Iterator[Outcome | Effect]:
        if not self.cached:
            inputs: list[Input] = []
            for recorded in batch:
                inputs += [recorded.message, *_ticks(recorded)]
            result = Engine(self._analyser, self.rules, self._matcher).process(inputs, states)
            states.update(result.conversations)
            yield from result.applied
            return
        for recorded in batch:
            state = states[recorded.message.conversation_id]
            yield conclude(self.cached.analysis(recorded), state, self.rules)
            yield from (obey(tick, state, self.rules) for tick in _ticks(recorded))


def _ticks(recorded: Recorded) -> list[Tick]:
    message, until = recorded.message, recorded.silent_until
    return [Tick(message.conversation_id, message.message_id, until)] if until else []


class _Shelf:
    """Holds unfinished conversations on disk between batches: a recording may interleave any number."""

    def __init__(self) -> None:
        self._database = temporary_database()
        self._database.execute("CREATE TABLE states (name TEXT PRIMARY KEY, state BLOB)")

    def take(self, names: Iterable[str]) -> dict[str, Conversation]:
        states = {}
        for name in names:
            row = self._database.execute("SELECT state FROM states WHERE name = ?", (name,)).fetchone()
            self._database.execute("DELETE FROM states WHERE name = ?", (name,))
            states[name] = msgspec.msgpack.decode(row[0], type=Conversation) if row else Conversation()
        return states

    def put(self, states: dict[str, Conversation]) -> None:
        rows = ((name, msgspec.msgpack.encode(state)) for name, state in states.items())
        self._database.executemany("INSERT INTO states VALUES (?, ?)", rows)

    def close(self) -> None:
        self._database.close()


def _batches(recording: Iterable[Recorded]) -> Iterator[list[Recorded]]:
    batch: list[Recorded] = []
    characters = 0
    for recorded in recording:
        batch.append(recorded)
        characters += len(recorded.message.text)
        if len(batch) == BATCH_MESSAGES or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
