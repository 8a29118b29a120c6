"""The engine against stock runtimes, a lone message, the cost of state, and latency through Kafka.

    python -m tests.benchmarks.speed DATA [--model DIR] [--only PART ...]

DATA holds the `meld` and `maia` folders. Nothing caches a text's result, on any side.
"""

import argparse
import asyncio
import itertools
import statistics
import tempfile
from functools import partial, partialmethod
from pathlib import Path

import msgspec
import torch

from agent.cli._options import EngineSettings
from agent.engine.messages import MAX_TEXT_CHARACTERS, Message
from agent.state.processor import Processor
from agent.state.redis import RedisStore
from models.base import BaseEncoder
from models.bundle import Bundle
from models.config import EncoderConfig
from models.encoder import Encoder
from tests.benchmarks.stream import SYNCED, percentile, running_stream
from tests.benchmarks.timing import BATCH, medians, run_engine, seconds
from tests.benchmarks.traffic import LIVE, as_many, interleaved, real_dialogues
from tests.support.processes import RedisServer
from tests.support.records import Collector, records_of
from tests.support.redis_setups import client_of

PARTS = ("race", "lone", "state", "stream")
SIX_LAYERS = EncoderConfig("distilbert/distilroberta-base")
SECONDS_AT_LOAD = {0.1: 15, 0.5: 12, 0.9: 12}


def as_one_conversation(messages):
    return [
        msgspec.structs.replace(m, conversation_id="busy", message_id=str(n)) for n, m in enumerate(messages)
    ]


def texts_of(messages):
    return [message.text for message in messages]


def ids_of(analyser, messages):
    return [piece for item in analyser.tokeniser(texts_of(messages)) for piece in item.pieces]


def load_peers(analyser, messages):
    from tests.benchmarks.peers import RUNTIMES

    encoders = {"the same encoder": analyser.config.encoder, "distilroberta": SIX_LAYERS}
    return {
        (runtime, encoder): kind(config, texts_of(messages[-128:]))
        for encoder, config in encoders.items()
        for runtime, kind in RUNTIMES.items()
    }


def exactness(analyser, model, peers, messages):
    """Peers have the base's weights; the engine's are tuned. Each is held against its own."""
    base, ids = BaseEncoder(analyser.config.encoder), ids_of(analyser, messages)
    full = Encoder.load(base).eval()
    full.token_budget = 256
    untuned = full.encode(ids)
    full.merge(Bundle.read(model).adapters)
    pairs = {"ours": (analyser.encoder.encode(ids), full.encode(ids))}
    for (runtime, encoder), peer in peers.items():
        if encoder == "the same encoder":
            pairs[runtime] = torch.from_numpy(peer(texts_of(messages))), untuned
    least = (f"{name} {torch.cosine_similarity(*pair).min():.4f}" for name, pair in pairs.items())
    print(f"least cosine to full precision, of {len(ids)} texts: {', '.join(least)}")


def race(name, engine, peers, messages, rounds):
    from tests.benchmarks.peers import TOKEN_BUDGETS

    analyser, numbered = engine.analyser, iter(as_one_conversation(messages))
    small = EngineSettings(Path("small"), "cpu").load()
    first, *batches = (messages[n * BATCH : (n + 1) * BATCH] for n in range(rounds + 1))

    def encode(peer, budget, batch):
        peer.token_budget = budget
        return peer(texts_of(batch))

    sides = {
        "the engine": partial(run_engine, engine, conversations={}),
        "the engine with the small bundle": partial(run_engine, small, conversations={}),
        "our encoder alone": lambda batch: analyser.encoder.encode(ids_of(analyser, batch)),
        "one busy conversation": partial(
            lambda states, _: run_engine(engine, list(itertools.islice(numbered, BATCH)), states), {}
        ),
    }
    medians(sides, [first])
    for (runtime, encoder), peer in peers.items():
        # The best of two runs, because OpenVINO compiles kernels for each shape that is new to it.
        tries = {size: partial(encode, peer, size) for size in TOKEN_BUDGETS}
        medians(tries, [first[::2]])
        taken = medians(tries, [first[::2]])
        best = min(taken, key=taken.get)
        side = f"{runtime}, {encoder}, groups of {best} tokens"
        sides[side] = tries[best]
        medians({side: tries[best]}, batches)

    taken = medians(sides, batches)
    tokens = statistics.mean(len(ids) for batch in batches for ids in ids_of(analyser, batch))
    print(f"{name}, {tokens:.0f} tokens a message:")
    for side, time in taken.items():
        print(
            f"  {side}: {BATCH / time:.0f} a second; the engine does {time / taken['the engine']:.2f}x that"
        )


def lone(engine, messages):
    analyser, states = engine.analyser, {}
    a_batch = seconds(run_engine, engine, messages[:BATCH], states)
    given = [(message, ids_of(analyser, [message])) for message in messages[BATCH : BATCH + 200]]
    whole, encoder = medians(
        {
            "engine": lambda each: run_engine(engine, [each[0]], states),
            "encoder": lambda each: analyser.encoder.encode(each[1]),
        },
        given,
    ).values()
    print(f"a lone message: {whole * 1000:.1f} ms, {whole / encoder:.2f}x the encoder's own time for it")
    text = " ".join(texts_of(messages * 2))[:MAX_TEXT_CHARACTERS]
    longest = min(seconds(run_engine, engine, [Message("long", "m", "ana", text)]) for _ in range(3))
    print(
        f"the longest message allowed: {longest * 1000:.0f} ms, {longest / a_batch:.2f}x a batch of {BATCH}"
    )


def long_conversations(engine, messages):
    chat, states, saved, turn = as_one_conversation((messages * 2)[:5040]), {}, {}, 0
    for stop in (engine.analyser.config.architecture.history + 1, 100, 5000):
        run_engine(engine, chat[turn:stop], states)
        saved[stop], turn = dict(states), stop
    steps = {
        turn: partial(lambda state, m: engine.process([m], state), state) for turn, state in saved.items()
    }
    filled, step, late = medians(steps, chat[5000:]).values()
    again = medians({"all": lambda message: engine.process([*chat[:99], message], {})}, chat[5000:5005])[
        "all"
    ]
    print(f"one message: {filled * 1000:.1f} ms on a full history; at turn 5,000, {late / filled:.2f}x")
    print(f"  at turn 100, stepping is {again / step:.0f}x as fast as reading the whole dialogue again")


class Workers(RedisStore):
    """Does all again under other prefixes and over other connections, as so many workers would."""

    def __init__(self, url, count):
        super().__init__(url)
        self._others = [RedisStore(url, f"moodwir{number}") for number in range(1, count)]

    async def _by_all(self, action, *arguments):
        return (await asyncio.gather(*(action(store, *arguments) for store in (self, *self._others))))[0]

    load = partialmethod(_by_all, RedisStore.load)
    save = partialmethod(_by_all, RedisStore.save)
    clear_outboxes = partialmethod(_by_all, RedisStore.clear_outboxes)
    close = partialmethod(_by_all, RedisStore.close)


async def state(name, engine, dialogues, workers):
    """Each message of a batch is of another conversation, so each costs a read and a write."""
    messages = interleaved([dialogue[:24] for dialogue in sorted(dialogues, key=len)[-LIVE:]])
    turns = [list(batch) for _, batch in itertools.groupby(messages, lambda it: it.message_id)]
    with tempfile.TemporaryDirectory() as folder, RedisServer(folder, *SYNCED) as server:
        store, client = Workers(server.url, workers), client_of(server)
        processor = Processor(engine, store, Collector())

        def memory():
            keys = [store.key(message.conversation_id) for message in turns[0]]
            return statistics.mean(client.memory_usage(key, 0) for key in keys)

        await processor.process(records_of(turns[0]))
        of_one, before = memory(), client.info()
        for number, batch in enumerate(turns[1:], 1):
            await processor.process(records_of(batch, number * LIVE))
        after, count = client.info(), workers * (len(messages) - len(turns[0]))
        print(f"{name}, with {workers} at work: a conversation takes {of_one:,.0f} bytes of Redis ", end="")
        print(f"after one message, and {memory():,.0f} after {len(turns)}")
        await store.close()

    def each(*names):
        return sum(after[name] - before[name] for name in names) / count

    written, sent = each("aof_current_size"), each("total_net_input_bytes")
    print(f"  a message: {written:,.0f} bytes written, of {sent:,.0f} sent")
    print(f"  one Redis, by its CPU time: {1 / each('used_cpu_sys', 'used_cpu_user'):,.0f} messages a second")


def through_kafka(engine, model, messages):
    backlog = messages[: 4 * BATCH]
    with running_stream(model, SYNCED) as stream:
        stream.throughput(backlog)  # Java and the clients warm up
        top, alone = stream.throughput(backlog), len(backlog) / seconds(run_engine, engine, backlog)
        print(f"MELD through Kafka and Redis: {top:.0f} a second, {top / alone:.0%} of the engine")
        for share, duration in SECONDS_AT_LOAD.items():
            sent = as_many(messages, round(share * top * duration))
            delays = stream.latencies(sent, rate=share * top)
            median, slowest = statistics.median(delays) * 1000, percentile(delays, 0.99) * 1000
            print(f"  at {share:.0%}: median {median:.0f} ms, p99 {slowest:.0f} ms, {slowest / median:.1f}x")


def main(data, model, only, rounds):
    dialogues = real_dialogues(data)
    sets = {name: interleaved(each) for name, each in dialogues.items()}
    engine = EngineSettings(model, "cpu").load()
    print(f"bundle {engine.analyser.id}, {torch.get_num_threads()} threads")
    if "race" in only:
        peers = load_peers(engine.analyser, sets["MELD"][-64:] + sets["MAIA"][-64:])
        exactness(engine.analyser, model, peers, sets["MELD"][:640:10] + sets["MAIA"][:640:10])
        for name, messages in sets.items():
            race(name, engine, peers, messages, rounds)
        del peers
    if "lone" in only:
        lone(engine, sets["MELD"])
        long_conversations(engine, sets["MELD"])
    if "state" in only:
        for (name, each), workers in itertools.product(dialogues.items(), (1, 8)):
            asyncio.run(state(name, engine, each, workers))
    if "stream" in only:
        through_kafka(engine, model, sets["MELD"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rounds", type=int, default=5, help=f"of the race, each on {BATCH} messages")
    main(**vars(parser.parse_args()))
