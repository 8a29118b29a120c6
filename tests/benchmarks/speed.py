"""moodwire against a context-free transformers pipeline on the same encoder, and against itself.

    python -m tests.benchmarks.speed DATA [--model DIR]

DATA holds the `meld` and `maia` folders. Nothing caches a text's result, on any side.
"""

import argparse
import itertools
import statistics
from functools import partial
from pathlib import Path

import msgspec
import transformers

from agent.engine.engine import Engine
from agent.engine.messages import Message
from agent.engine.rules import load_rules
from models.analyser import Analyser
from models.base import BaseEncoder
from tests.benchmarks.stream import percentile, running_stream
from tests.benchmarks.timing import BATCH, medians, run_engine
from training import datasets
from training.datasets import maia

ROUNDS = 3
PIPELINE_BATCHES = (1, 4, 8, 16, 32)
PIPELINE_MESSAGES = 64  # a round; it is slow enough to time on fewer


def interleaved(dialogues, live=64):
    """Messages in turn from `live` conversations at a time."""
    messages = []
    for start in range(0, len(dialogues), live):
        group = [
            [
                Message(f"c{number}", f"m{turn}", line.speaker, line.text, line.role)
                for turn, line in enumerate(lines)
            ]
            for number, lines in enumerate(dialogues[start : start + live], start)
        ]
        messages += filter(None, itertools.chain(*itertools.zip_longest(*group)))
    return messages


def as_one_conversation(messages):
    return [
        msgspec.structs.replace(m, conversation_id="busy", message_id=str(n)) for n, m in enumerate(messages)
    ]


def context_free_pipeline(analyser):
    """Its head is untrained, which does not change its speed."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder = BaseEncoder(analyser.config.encoder).folder
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        folder, num_labels=len(analyser.emotions)
    )
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))
    tokenizer.pad_token = tokenizer.convert_ids_to_tokens(model.config.pad_token_id)
    pipeline = transformers.pipeline("text-classification", model=model, tokenizer=tokenizer, device="cpu")
    limit = analyser.config.encoder.max_tokens
    return lambda messages, batch: pipeline(
        [m.text for m in messages], batch_size=batch, truncation=True, max_length=limit
    )


def throughput(name, engine, pipeline, messages):
    analyser, conversations, busy = engine.analyser, {}, {}
    batches = [messages[start : start + BATCH] for start in range(0, len(messages) - BATCH + 1, BATCH)][
        : 2 * ROUNDS + 1
    ]
    numbered = iter(as_one_conversation(messages))
    ours = medians(
        {
            "encoder": lambda batch: analyser.encoder.encode(
                [t.ids for t in analyser.tokeniser([m.text for m in batch])]
            ),
            "engine": lambda batch: run_engine(engine, batch, conversations),
            "busy": lambda batch: run_engine(engine, list(itertools.islice(numbered, BATCH)), busy),
        },
        batches,
    )
    # Both sides again on fewer messages, drawn evenly from the same batches.
    samples = [batch[:: BATCH // PIPELINE_MESSAGES] for batch in batches[1::2]]
    theirs = medians({size: partial(pipeline, batch=size) for size in PIPELINE_BATCHES}, samples)
    best = min(theirs, key=theirs.get)
    rate, pipeline_rate = BATCH / ours["engine"], PIPELINE_MESSAGES / theirs[best]
    tokens = statistics.mean(
        len(t.ids) for t in analyser.tokeniser([m.text for batch in batches for m in batch])
    )
    print(f"{name}, {tokens:.0f} tokens a message: the engine does {rate:.0f} a second")
    print(f"  against the pipeline: {rate / pipeline_rate:.1f}x ({pipeline_rate:.1f}/s, at batch {best})")
    print(f"  against our encoder alone: {ours['encoder'] / ours['engine']:.0%}")
    print(f"  one busy conversation against many: {ours['engine'] / ours['busy']:.0%}")


def through_kafka(name, stream, engine, pipeline, messages):
    backlog = messages[: 4 * BATCH]
    shares, rates = [], []
    for _ in range(ROUNDS):
        rates.append(stream.throughput(backlog))
        shares.append(
            rates[-1] * medians({"engine": partial(run_engine, engine)}, [backlog])["engine"] / len(backlog)
        )
    top = statistics.median(rates)
    few = messages[:: len(messages) // 100][:100]
    one_call = medians({"call": lambda message: pipeline([message], 1)}, few)["call"]
    low = statistics.median(stream.latencies(few, rate=5))
    busy = percentile(stream.latencies(backlog, rate=top / 2), 0.99)
    print(
        f"{name}, through Kafka and Redis: {top:.0f} a second, {statistics.median(shares):.0%} of the engine"
    )
    print(f"  at 5 a second, median {low * 1000:.1f} ms: {low / one_call:.2f}x one pipeline call")
    print(f"  at {top / 2:.0f} a second, p99 {busy * 1000:.0f} ms: {busy / low:.1f}x that median")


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


def main(data, model):
    sets = {
        "MELD": interleaved(datasets.load("meld", data, "test")),
        "maia": interleaved(
            [chat for name in maia.FILES for chat in maia.chats(data / "maia", name, english=False)]
        ),
    }
    analyser = Analyser.load(model, "cpu")
    engine = Engine(analyser, load_rules(None, analyser))
    pipeline = context_free_pipeline(analyser)
    run_engine(engine, sets["MELD"][-64:])
    pipeline(sets["MELD"][-8:], 8)
    for name, messages in sets.items():
        throughput(name, engine, pipeline, messages)
    long_conversations(engine, sets["MELD"])
    with running_stream(model) as stream:
        print(f"a worker's warm start to its first event: {stream.seconds_to_first_event:.1f} s")
        for name, messages in sets.items():
            through_kafka(name, stream, engine, pipeline, messages)
        print(f"its resident memory: {stream.resident_bytes() / 2**30:.2f} GiB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    main(**vars(parser.parse_args()))
