"""What `serve` adds to the engine's cost, and how it answers with 5,000 conversations.

    python -m tests.benchmarks.serving

It runs the tiny test model: the model is not what is measured. CPU time is read from /proc.
"""

import os
import statistics
import tempfile
import time
from pathlib import Path

from agent.engine.messages import parse_message
from agent.history.database import FILE_NAME
from agent.sample import SAMPLE
from tests.support.bundles import write_tiny_bundle
from tests.support.serving import Serve, message

CONVERSATIONS, TURNS, SINGLES = 5000, 2, 200


def cpu_seconds(serve):
    fields = Path(f"/proc/{serve.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def engine_cpu_seconds(bundle, messages):
    from agent.engine.engine import Engine
    from agent.engine.messages import Message
    from agent.engine.rules import load_rules
    from models.analyser import Analyser

    analyser = Analyser.load(bundle, "cpu")
    engine, states = Engine(analyser, load_rules(None, analyser)), {}
    start = time.process_time()
    for first in range(0, len(messages), 128):
        states |= engine.process(
            [Message(**it) for it in messages[first : first + 128]], states
        ).conversations
    return time.process_time() - start


def milliseconds(samples):
    median, p95 = statistics.median(samples), statistics.quantiles(samples, n=20)[-1]
    return f"median {median * 1000:.0f} ms, p95 {p95 * 1000:.0f} ms"


def main(folder):
    bundle = write_tiny_bundle(folder / "bundle")
    texts = [parse_message(line).text for line in SAMPLE.read_bytes().splitlines()]
    messages = [
        message(f"c{number % CONVERSATIONS}", f"m{number}", texts[number % len(texts)])
        for number in range(CONVERSATIONS * TURNS)
    ]
    alone = engine_cpu_seconds(bundle, messages) / len(messages)

    with Serve(folder, model=bundle, max_backlog=len(messages)) as serve:
        start = cpu_seconds(serve)
        serve.send(*messages)
        while "moodwire_backlog 0.0" not in serve.http.get("/metrics").text:
            time.sleep(2)
        served = (cpu_seconds(serve) - start) / len(messages)
        print(f"CPU a message: engine {alone * 1000:.2f} ms, serve adds {(served - alone) * 1000:.2f} ms")

        start = cpu_seconds(serve)
        for _ in range(5):
            with serve.stream("/v1/feed") as frames:
                shown = len(next(frames).data["conversations"])
        print(f"snapshot of {shown} conversations: {(cpu_seconds(serve) - start) * 200:.0f} ms of CPU")

        answers, results = [], []
        with serve.stream("/v1/events", params={"type": "moodwire.emotion.v1"}) as frames:
            for number in range(SINGLES):
                start = time.perf_counter()
                serve.send(message(f"c{number}", "single", texts[number % len(texts)]))
                answers.append(time.perf_counter() - start)
                next(frames)
                results.append(time.perf_counter() - start)
        print(f"one message to its 202: {milliseconds(answers)}; to its event: {milliseconds(results)}")

        erasures = []
        for number in range(20):
            start = time.perf_counter()
            serve.http.delete(f"/v1/conversations/c{number}").raise_for_status()
            erasures.append(time.perf_counter() - start)
        print(f"an erasure that rewrites the file: {erasures[0]:.1f} s; others: {milliseconds(erasures[1:])}")

        start = cpu_seconds(serve)
        time.sleep(20)
        print(f"idle: {(cpu_seconds(serve) - start) * 5:.1f}% of a core")
    size = (serve.data_dir / FILE_NAME).stat().st_size
    print(f"the database: {size / 1e6:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
