"""The stream against the engine alone, on Apache Kafka and a Redis that syncs every write.

    python -m tests.benchmarks.stream [--model DIR] [--messages N]      # three minutes

Other benchmarks time a worker with it:

    with running_stream(bundle) as stream:      # None is the default bundle
        stream.throughput(messages)             # messages a second under backlog
        stream.latencies(messages, rate=5)      # seconds from produce to event, one for each message

Each call uses fresh conversation ids, so the same messages may be passed again.
"""

import argparse
import asyncio
import contextlib
import itertools
import operator
import random
import statistics
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import msgspec
import psutil

from agent.cli._options import EngineSettings
from agent.engine.events import EMOTION
from agent.engine.messages import Message
from agent.stream.cluster import END
from agent.stream.kafka import EVENT_STREAMS, MESSAGES, Kafka
from agent.stream.playback import feed
from agent.stream.producer import Producer, message_record
from agent.stream.reader import reading
from tests.benchmarks.timing import run_engine, seconds
from tests.support import kafka_admin
from tests.support.chatter import chatter
from tests.support.fault_run import THEIR_TOPIC, in_their_fields
from tests.support.kafka_cluster import KafkaCluster
from tests.support.processes import PATIENCE, RedisServer, Worker, frozen, wait_until
from tests.support.redis_setups import client_of

EMOTIONS = EVENT_STREAMS[EMOTION]
SYNCED = ("--appendonly", "yes", "--appendfsync", "always")


class Stream:
    """With `is_foreign`, messages go to a company's topic in its own fields, which the worker reads."""

    def __init__(self, cluster, redis_server, bundle, is_foreign=False, **settings):
        self.cluster, self.redis, self.is_foreign = cluster, redis_server, is_foreign
        self.kafka = self._sender = Kafka(cluster.address, "foreign" if is_foreign else "moodwire")
        if is_foreign:
            kafka_admin.create_topic(self.kafka, THEIR_TOPIC, self.kafka.partitions)
            self._sender = replace(self.kafka, topics={MESSAGES: THEIR_TOPIC})
            settings |= {"from_topic": THEIR_TOPIC}
        settings |= {"kafka": cluster.address, "redis": redis_server.url, "prefix": self.kafka.prefix}
        self.worker = Worker(cluster.folder / f"{self.kafka.prefix}.log", model=bundle or "", **settings)
        self.seconds_to_first_event = None
        self._runs = itertools.count()

    def __enter__(self):
        try:
            self.start_worker()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.worker.process:
            self.worker.stop()

    def start_worker(self):
        """Time from starting the process until the event of a message that was already waiting."""
        feed(self.kafka, [Message("first", "m1", "ana", "Is anybody there?")])
        started = time.time()
        self.worker.start().wait_until_ready()
        self._wait_for_analysed(1)
        self.seconds_to_first_event = asyncio.run(self._time_of_last_event()) - started

    def throughput(self, messages):
        """The worker is paused while the backlog is written, and nothing reads events while it works."""
        messages = self._fresh(messages)
        target = self.worker.metric("moodwire_latency_seconds_count") + len(messages)

        async def send():
            async with Producer(self._sender, [MESSAGES]) as producer:
                await producer.send(map(self._record, messages))

        with frozen(self.worker):
            asyncio.run(send())
            started = time.time()
        self._wait_for_analysed(target)
        return len(messages) / (asyncio.run(self._time_of_last_event()) - started)

    def latencies(self, messages, rate):
        """Messages arrive at random (Poisson) times, and each is timed from when it was due."""
        return asyncio.run(self._latencies(self._fresh(messages), rate))

    def resident_bytes(self):
        return psutil.Process(self.worker.process.pid).memory_info().rss

    def cpu_seconds(self):
        def of(server):
            process = psutil.Process(server.process.pid)
            return sum(sum(each.cpu_times()[:2]) for each in [process, *process.children()])

        # The engine has a thread of its own; the main thread is the event loop.
        loop = psutil.Process(self.worker.process.pid).threads()[0]
        return {
            "worker": of(self.worker),
            "worker's event loop": loop.user_time + loop.system_time,
            "Redis": of(self.redis),
            "broker": of(self.cluster.brokers[1]),
        }

    def _record(self, message):
        record = message_record(message)
        return record._replace(value=in_their_fields(message)) if self.is_foreign else record

    def _fresh(self, messages):
        run = next(self._runs)
        return [
            msgspec.structs.replace(message, conversation_id=f"{run}/{message.conversation_id}")
            for message in messages
            if not message.is_blank
        ]

    def _wait_for_analysed(self, count):
        def is_done():
            assert self.worker.is_running, self.worker.log
            return self.worker.metric("moodwire_latency_seconds_count") >= count  # counted once published

        wait_until(is_done, f"{count} messages to be analysed", timeout=3600, interval=0.5)

    async def _time_of_last_event(self):
        async with reading(self.kafka, [self.kafka.topic(EMOTIONS)]) as reader:
            await reader.seek(END)
            reader.positions = {it: max(end - 1, 0) for it, end in reader.positions.items()}
            return max([it.timestamp async for records in reader.until_end() for it in records]) / 1000

    async def _latencies(self, messages, rate):
        due, latencies, rng = {}, [], random.Random(0)

        async def send():
            at = time.perf_counter() + 0.5
            for message in messages:
                at += rng.expovariate(rate)
                await asyncio.sleep(at - time.perf_counter())
                due[message.conversation_id, message.message_id] = at
                tasks.create_task(producer.send([self._record(message)]))

        async with (
            asyncio.timeout(len(messages) / rate + PATIENCE),
            Producer(self._sender, [MESSAGES], timeout=PATIENCE) as producer,
            reading(self.kafka, [self.kafka.topic(EMOTIONS)]) as reader,
            asyncio.TaskGroup() as tasks,
        ):
            await reader.seek(END)
            tasks.create_task(send())
            async for records in reader.follow():
                now = time.perf_counter()
                for data in (msgspec.json.decode(record.value)["data"] for record in records):
                    if sent := due.pop((data["conversation_id"], data["message_id"]), None):
                        latencies.append(now - sent)
                if len(latencies) == len(messages):
                    break
        return latencies


@contextlib.contextmanager
def running_stream(bundle, redis_options=(), **worker_settings):
    with (
        tempfile.TemporaryDirectory() as folder,
        KafkaCluster(folder) as cluster,
        RedisServer(folder, *redis_options) as redis_server,
        Stream(cluster, redis_server, bundle, **worker_settings) as stream,
    ):
        yield stream


def percentile(values, share):
    return sorted(values)[min(int(len(values) * share), len(values) - 1)]


def main(model, messages):
    """The three sides take turns, so that a noisy minute slows them all."""
    engine, rates, delays = EngineSettings(model, "cpu").load(), defaultdict(list), defaultdict(list)
    with (
        running_stream(model, SYNCED) as ours,
        Stream(ours.cluster, ours.redis, model, is_foreign=True) as theirs,
    ):
        sides = {"engine": lambda given: len(given) / seconds(run_engine, engine, given)}
        sides |= {"stream": ours.throughput, "from-topic": theirs.throughput}
        for measure in sides.values():
            measure(chatter(messages // 6, conversations=64))  # Java and the clients warm up
        before, written = ours.cpu_seconds(), client_of(ours.redis).info()["total_net_input_bytes"]
        for seed in range(3):
            for name, measure in sides.items():
                rates[name].append(measure(chatter(messages, conversations=64, seed=seed)))
        after, written = ours.cpu_seconds(), client_of(ours.redis).info()["total_net_input_bytes"] - written
        for seed in range(2):
            for name, stream in (("stream", ours), ("from-topic", theirs)):
                delays[name] += stream.latencies(chatter(messages // 30, conversations=64, seed=seed), rate=5)

    for name, each in rates.items():
        print(f"{name}: {', '.join(f'{rate:,.0f}' for rate in each)} messages a second")
    for name, base, target in (("stream", "engine", 95), ("from-topic", "stream", 90)):
        ratio = statistics.median(map(operator.truediv, rates[name], rates[base]))
        print(f"{name} against {base}: {ratio:.1%} (target: {target}%)")
    direct, relayed = (statistics.median(delays[name]) * 1000 for name in ("stream", "from-topic"))
    print(f"median at 5 a second: {direct:.1f} ms; from-topic adds {relayed - direct:.1f} ms (target: 20)")
    for name, workers in (("worker's event loop", 1), ("Redis", 2), ("broker", 2)):
        print(
            f"{name}: {(after[name] - before[name]) / (3 * workers * messages) * 1000:.2f} CPU ms a message"
        )
    print(f"written to Redis: {written / (6 * messages):,.0f} bytes a message")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--messages", type=int, default=1536, help="in each backlog")
    main(**vars(parser.parse_args()))
