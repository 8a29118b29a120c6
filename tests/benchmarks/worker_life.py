"""A worker's memory over 100,000 conversations, and the waits after a kill and a frozen broker. Tiny bundle.

python -m tests.benchmarks.worker_life
"""

import signal
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from agent.stream.playback import feed
from tests.benchmarks.stream import Stream, running_stream
from tests.support import kafka_admin, verifier
from tests.support.bundles import write_tiny_bundle
from tests.support.chatter import chatter
from tests.support.kafka_cluster import KafkaCluster
from tests.support.processes import RedisServer, Worker, frozen, wait_until

CONVERSATIONS = 100_000
DONE = "moodwire_latency_seconds_count"


def report_memory(stream):
    """The whole backlog is on the broker before the worker reads any of it."""
    messages = chatter(CONVERSATIONS)
    print(f"idle: {stream.resident_bytes() / 1e6:,.0f} MB", flush=True)
    stream.worker.process.send_signal(signal.SIGSTOP)
    feed(stream.kafka, (msgspec.structs.replace(each, conversation_id=each.message_id) for each in messages))
    stream.worker.process.send_signal(signal.SIGCONT)
    for mark in range(10_000, CONVERSATIONS + 1, 10_000):
        wait_until(lambda mark=mark: stream.worker.metric(DONE) >= mark, f"{mark} messages", 3600, interval=2)
        print(f"after {mark:,} conversations: {stream.resident_bytes() / 1e6:,.0f} MB", flush=True)


def report_takeover(stream, bundle, folder):
    """From kill -9 until the other worker has published an event for every partition."""
    settings = {"kafka": stream.kafka.servers, "redis": stream.redis.url, "model": bundle}
    with Worker(folder / "second.log", **settings) as second:
        second.wait_until_ready()
        for attempt in range(3):
            stream.worker.wait_until_ready()
            time.sleep(3)
            before, killed = second.metric(DONE), time.time()
            stream.worker.kill()
            feed(stream.kafka, chatter(100, conversations=1_000_000, seed=attempt))
            second.wait_for(lambda before=before: second.metric(DONE) >= before + 100, "the takeover")
            last = max(record.timestamp for record in verifier.read_topic(stream.kafka, "emotions")) / 1000
            print(f"takeover: {last - killed:.1f} s", flush=True)
            stream.worker.start()


def report_frozen_brokers(bundle, folder):
    """The longest that a message waits for its event, with 20 a second over all partitions."""
    with (
        KafkaCluster(folder, brokers=3) as cluster,
        RedisServer(folder) as redis_server,
        Stream(cluster, redis_server, bundle) as stream,
        ThreadPoolExecutor(1) as beside,
    ):
        for number, broker in cluster.brokers.items():
            latencies = beside.submit(stream.latencies, chatter(600, conversations=1000), rate=20)
            time.sleep(4)
            with frozen(broker):
                print(f"broker {number} frozen: {max(latencies.result()):.1f} s", flush=True)
            kafka_admin.wait_until_in_sync(stream.kafka)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        tiny = write_tiny_bundle(Path(scratch))
        with running_stream(tiny, state_ttl="1m") as running:  # or Redis would need 2.5 GB
            report_memory(running)
        with running_stream(tiny) as running:
            report_takeover(running, tiny, Path(scratch))
        report_frozen_brokers(tiny, Path(scratch))
