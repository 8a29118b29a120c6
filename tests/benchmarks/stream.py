"""Timing a real worker behind a real Redis and Apache Kafka, all on this machine.

    with running_stream(bundle) as stream:      # None is the default bundle
        stream.seconds_to_first_event
        stream.throughput(messages)             # messages a second under backlog
        stream.latencies(messages, rate=5)      # seconds from produce to event, one for each message
        stream.resident_bytes()

Each call uses fresh conversation ids, so the same messages may be passed again.
Run as `python -m tests.benchmarks.stream`, it reports what the worker, Redis and the broker cost
beside the engine. It uses the tiny bundle, because the model is not the subject.
"""

import asyncio
import contextlib
import itertools
import random
import signal
import statistics
import tempfile
import time
from pathlib import Path

import msgspec
import psutil
import redis
from agent.stream.consumer import polls, reading, until_end

from agent.engine.events import EMOTION
from agent.engine.messages import Message
from agent.stream.kafka import EVENT_STREAMS, Kafka
from agent.stream.playback import feed
from agent.stream.producer import Producer
from tests.support.chatter import chatter
from tests.support.kafka_cluster import KafkaCluster
from tests.support.processes import PATIENCE, RedisServer, Worker, wait_until

EMOTIONS = [EVENT_STREAMS[EMOTION]]


class Stream:
    def __init__(self, broker, redis_server, worker):
        self.broker, self.redis, self.worker = broker, redis_server, worker
        self.kafka = Kafka(broker.address)
        self.seconds_to_first_event = None
        self._runs = itertools.count()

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
        target = self.worker.metric('moodwire_messages_total{result="analysed"}') + len(messages)
        self.worker.process.send_signal(signal.SIGSTOP)
        try:
            feed(self.kafka, messages)
        finally:
            started = time.time()
            self.worker.process.send_signal(signal.SIGCONT)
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
            "broker": of(self.broker.brokers[1]),
        }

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
        async with reading(self.kafka, EMOTIONS, from_start=False) as consumer:
            for partition in consumer.assignment():
                consumer.seek(partition, max(await consumer.position(partition) - 1, 0))
            return max([record.timestamp async for record in until_end(consumer)]) / 1000

    async def _latencies(self, messages, rate):
        due, latencies, rng = {}, [], random.Random(0)

        async def send():
            at = time.perf_counter() + 0.5
            for message in messages:
                at += rng.expovariate(rate)
                await asyncio.sleep(at - time.perf_counter())
                due[message.conversation_id, message.message_id] = at
                tasks.create_task(producer.send_messages([message]))

        async with (
            asyncio.timeout(len(messages) / rate + PATIENCE),
            Producer(self.kafka) as producer,
            reading(self.kafka, EMOTIONS, from_start=False) as consumer,
            asyncio.TaskGroup() as tasks,
        ):
            await producer.send_messages([])  # connects
            tasks.create_task(send())
            async for records in polls(consumer, follow=True):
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
        KafkaCluster(folder) as broker,
        RedisServer(folder, *redis_options) as redis_server,
    ):
        settings = {"kafka": broker.address, "redis": redis_server.url, **worker_settings}
        worker = Worker(Path(folder) / "worker.log", **settings, **({"model": bundle} if bundle else {}))
        stream = Stream(broker, redis_server, worker)
        try:
            stream.start_worker()
            yield stream
        finally:
            if worker.process:
                worker.stop()


def percentile(values, share):
    return sorted(values)[min(int(len(values) * share), len(values) - 1)]


def report_costs(bundle):
    """Conversations take turns, so that as in live traffic each message costs a read and a write."""
    messages = [
        msgspec.structs.replace(message, conversation_id=f"c{number % 4_000}")
        for number, message in enumerate(chatter(16_000))
    ]
    with running_stream(bundle, ["--appendonly", "yes", "--appendfsync", "always"]) as stream:
        print(f"start to first event: {stream.seconds_to_first_event:.1f} s")
        store = redis.Redis.from_url(stream.redis.url)
        before, info = stream.cpu_seconds(), store.info()
        rate = stream.throughput(messages)
        after, info_after = stream.cpu_seconds(), store.info()
        print(f"backlog of {len(messages):,} messages: {rate:,.0f} a second; for each message:")
        for name in before:
            print(f"  {name}: {(after[name] - before[name]) / len(messages) * 1000:.3f} ms of CPU")
        for name in ("total_net_input_bytes", "total_net_output_bytes"):
            print(f"  Redis {name}: {(info_after[name] - info[name]) / len(messages):,.0f}")
        print(f"  events: {asyncio.run(_event_bytes(stream.kafka)) / len(messages):,.0f} bytes")
        print(f"Redis memory: {store.memory_usage('moodwire:conversation:0/c0', 0):,} bytes a conversation")
        times = stream.latencies(chatter(200, conversations=100), rate=10)
        median, slowest = statistics.median(times) * 1000, percentile(times, 0.99) * 1000
        print(f"at 10 a second: median {median:.1f} ms, p99 {slowest:.1f} ms")


async def _event_bytes(kafka):
    async with reading(kafka, list(EVENT_STREAMS.values()), from_start=True) as consumer:
        return sum([len(record.value) async for record in until_end(consumer)])


if __name__ == "__main__":
    from tests.support.bundles import write_tiny_bundle

    with tempfile.TemporaryDirectory() as scratch:
        report_costs(write_tiny_bundle(Path(scratch)))
