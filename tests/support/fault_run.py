"""A seeded run of real workers, Redis and a broker under faults, checked against `moodwire replay`."""

import asyncio
import contextlib
import itertools
import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import redis

from agent.engine.conversation import SEEN_MESSAGES
from agent.engine.messages import Message, encode_message
from agent.stream.kafka import Kafka
from agent.stream.topics import ensure_topics
from tests.support import verifier
from tests.support.chatter import sentence
from tests.support.faulty_worker import POISON, STEPS, FaultyWorker
from tests.support.kafka_cluster import KafkaCluster
from tests.support.processes import PATIENCE, RedisServer, wait_until
from tests.support.records import EVERY_FEW_MESSAGES

FAULTS = (
    *(f"kill when {step}" for step in STEPS),
    "join and leave",
    "pause",
    "kill redis",
    "fill redis",
    "restart broker",
    "fail model once",
    "break model",
    "rewind",  # last, so that the long conversation has outgrown its remembered ids
)
JUNK = (b"not json", b"\xff\xfe\x00", b"[]", b'{"conversation_id": "x"}', b"", b"[" * 5000)
SECRET_WORD = "charged"  # in many texts, and so in no log


class Traffic:
    """One long conversation and many short ones, some keyed wrongly, with repeats and junk in between."""

    def __init__(self, count, seed):
        self.rng = random.Random(seed)
        self.valid, self.refused = [], set()
        self._turns = Counter()
        self._unsent = iter([self._next_pairs() for _ in range(count)])

    def take(self, count):
        """The (key, value) pairs for the next `count` valid messages, or with None for all that are left."""
        return [pair for pairs in itertools.islice(self._unsent, count) for pair in pairs]

    def _next_pairs(self):
        number = len(self.valid)
        is_long = self.rng.random() < (0.4 if self._turns["long"] < 2 * SEEN_MESSAGES else 0.05)
        conversation = "long" if is_long else f"c{number // 20 + self.rng.randrange(30)}"
        speaker = self.rng.randrange(20 if is_long else 3)
        role = "agent" if speaker == 2 else "user"
        message = Message(conversation, f"m{number}", f"s{speaker}", sentence(self.rng), role)
        self.valid.append(message)
        self._turns[conversation] += 1
        key = b"wrong" if conversation.endswith("7") else conversation.encode()
        return [(key, encode_message(message)), *self._mischief(message, key)]

    def _mischief(self, message, key):
        chance, value = self.rng.random(), encode_message(message)
        if chance < 0.02:
            return [(key, value)]
        if chance < 0.2 and self._turns[message.conversation_id] == 1 and message.conversation_id != "long":
            return [(None, value)]  # a copy races it on another partition
        if chance > 0.995:
            junk = self.rng.choice(JUNK)
            if self.rng.random() < 0.5:
                text = f"{message.text} {POISON}"
                junk = encode_message(Message(message.conversation_id, f"{message.message_id}p", "s0", text))
            self.refused.add(junk)
            return [(key, junk)]
        return []


class FaultRun:
    def __init__(self, folder, bundle, messages, seed):
        self.folder, self.bundle = folder, bundle
        self.rng = random.Random(seed)
        self.traffic = Traffic(messages, seed)
        self.switches = folder / "switches"
        self.switches.mkdir()
        self.rules = folder / "rules.toml"
        self.rules.write_text(EVERY_FEW_MESSAGES)
        self.broker = KafkaCluster(folder)
        self.redis = RedisServer(folder, "--appendonly", "yes", "--appendfsync", "always")
        self.kafka = Kafka(self.broker.address, partitions=6)
        self.workers = []
        self._numbers = itertools.count()

    def run(self, rounds, workers, tell=lambda line: None):
        faults = []
        for _ in range(rounds):
            faults += [*self.rng.sample(FAULTS[:-1], len(FAULTS) - 1), FAULTS[-1]]
        self.share = len(self.traffic.valid) // len(faults)
        with ThreadPoolExecutor(1) as beside, self.broker, self.redis, contextlib.ExitStack() as stack:
            settings = {"model": self.bundle, "rules": self.rules}
            expected = beside.submit(verifier.replayed, self.traffic.valid, self.folder, **settings)
            stack.callback(lambda: [worker.kill() for worker in self.workers])
            asyncio.run(ensure_topics(self.kafka))
            self.workers += [self._new_worker().start() for _ in range(workers)]
            for fault in faults:
                started = time.monotonic()
                self._wait(
                    lambda: any(worker.get("/readyz")[0] == 200 for worker in self.workers), "a worker"
                )
                if fault.startswith("kill when "):
                    self._kill_when(fault.removeprefix("kill when "))
                else:
                    getattr(self, "_" + fault.replace(" ", "_"))()
                tell(f"{fault}: {time.monotonic() - started:.0f} s")
            verifier.produce(self.kafka, self.traffic.take(None))
            self._wait_until_all_is_acknowledged()
            self._stop_all()
            return len(faults), self._verify(expected.result())

    def _kill_when(self, step):
        (self.switches / step).touch()
        self._feed()
        dead = wait_until(lambda: [w for w in self.workers if not w.is_running], f"a death when {step}")
        assert not (self.switches / step).exists()
        assert [worker.process.poll() for worker in dead] == [-signal.SIGKILL], dead[0].log[-3000:]
        dead[0].start()

    def _join_and_leave(self):
        """The model hangs meanwhile, so that both rebalances meet a backlog and a batch under way."""
        self._wait_until_all_are_ready()  # or a batch retried after an outage would hang while not ready
        with self._switch("model-hangs"):
            self._feed()
            self.workers.append(self._new_worker().start())
            self.workers[-1].wait_until_ready()
            self.workers[0].process.terminate()
        assert self.workers[0].process.wait(60) == 0, self.workers[0].log[-3000:]
        del self.workers[0]  # only now, so that a failed run still kills it

    def _pause(self):
        """A worker sleeps in the middle of a batch while the others take its partitions and go on."""
        sleeper = self.rng.choice(self.workers)
        self._wait_until_all_are_ready()
        with self._switch("model-hangs"):
            self._feed(self.share // 2)
            time.sleep(1)
            sleeper.process.send_signal(signal.SIGSTOP)
        try:
            self._feed(self.share - self.share // 2)
            self._wait_until_all_is_acknowledged()
        finally:
            sleeper.process.send_signal(signal.SIGCONT)

    def _kill_redis(self):
        self._wait_until_all_are_ready()  # a worker that is just starting would exit, as it should
        self._feed()
        time.sleep(self.rng.uniform(0, 0.3))
        self.redis.kill()
        self._wait_for_complaint("Redis")
        self.redis.start()

    def _fill_redis(self):
        with redis.Redis.from_url(self.redis.url) as client:
            client.config_set("maxmemory", 1)
            self._feed()
            self._wait_for_complaint("maxmemory")
            client.config_set("maxmemory", 0)

    def _restart_broker(self):
        self._wait_until_all_are_ready()
        self._feed()
        time.sleep(self.rng.uniform(0, 0.3))
        self.broker.brokers[1].stop()
        self._wait_for_complaint("Kafka")
        self.broker.brokers[1].start()

    def _fail_model_once(self):
        (self.switches / "model-once").touch()
        self._feed()
        self._wait(lambda: not (self.switches / "model-once").exists(), "the model to fail")

    def _break_model(self):
        self._wait_until_all_are_ready()
        with self._switch("model-down"):
            self._feed()
            self._wait_for_complaint("engine")

    def _rewind(self):
        self._feed()
        self._wait_until_all_is_acknowledged()
        self._stop_all()
        verifier.rewind(self.kafka)
        assert verifier.uncommitted(self.kafka) > SEEN_MESSAGES
        for worker in self.workers:
            worker.start()

    def _verify(self, expected):
        verdict = verifier.verify(self.kafka, expected)
        letters = verifier.read_topic(self.kafka, "dead-letters")
        assert {letter.value for letter in letters} == self.traffic.refused
        for log in self.folder.glob("worker*.log"):
            assert SECRET_WORD not in log.read_text()
        return verdict

    def _new_worker(self):
        return FaultyWorker(
            self.folder / f"worker{next(self._numbers)}.log",
            self.switches,
            kafka=self.kafka.servers,
            redis=self.redis.url,
            model=self.bundle,
            rules=self.rules,
        )

    def _feed(self, count=None):
        verifier.produce(self.kafka, self.traffic.take(count or self.share))

    @contextlib.contextmanager
    def _switch(self, name):
        (self.switches / name).touch()
        try:
            yield
        finally:
            (self.switches / name).unlink()

    def _stop_all(self):
        self._wait_until_all_are_ready()
        for worker in self.workers:
            worker.process.terminate()
        for worker in self.workers:
            assert worker.process.wait(60) == 0, worker.log[-3000:]

    def _wait_for_complaint(self, word):
        def complains(worker):
            status, reason = worker.get("/readyz")
            return status == 503 and word in reason and worker.get("/healthz")[0] == 200

        self._wait(lambda: any(map(complains, self.workers)), f"a worker to be alive and not ready: {word}")

    def _wait_until_all_are_ready(self):
        for worker in self.workers:
            worker.wait_until_ready()

    def _wait_until_all_is_acknowledged(self):
        self._wait(lambda: verifier.uncommitted(self.kafka) == 0, "all to be acknowledged", 1, 10 * PATIENCE)

    def _wait(self, condition, what, interval=0.1, timeout=PATIENCE):
        def holds():
            for worker in self.workers:
                assert worker.is_running, f"a worker ended by itself:\n{worker.log[-3000:]}"
            return condition()

        wait_until(holds, what, timeout, interval)
