"""What the benchmarks share."""

import statistics
import time
from collections import defaultdict

BATCH = 256  # the most that replay and a worker give the engine at once


def run_engine(engine, messages, conversations=None, batch=BATCH):
    """The outcomes. `conversations` is advanced in place."""
    conversations, outcomes = {} if conversations is None else conversations, []
    for start in range(0, len(messages), batch):
        result = engine.process(messages[start : start + batch], conversations)
        conversations |= result.conversations
        outcomes += result.outcomes
    return outcomes


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def medians(sides, inputs):
    """Each side's median seconds. They take turns on each input, so that a noisy minute slows them all."""
    times = defaultdict(list)
    for given in inputs:
        for name, work in sides.items():
            times[name].append(seconds(work, given))
    return {name: statistics.median(each) for name, each in times.items()}
