"""A seeded run of workers, three brokers and a replicated Redis under faults, checked against `replay`."""

import asyncio
import contextlib
import itertools
import json
import math
import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from aiokafka.errors import KafkaError
from redis import ResponseError

from agent.engine.conversation import SEEN_MESSAGES
from agent.engine.messages import Message, encode_message
from agent.stream.kafka import Kafka
from agent.stream.topics import ensure_topics
from tests.support import kafka_admin, verifier
from tests.support.chatter import sentence
from tests.support.faulty_worker import POISON, STEPS, FaultyWorker
from tests.support.processes import PATIENCE, frozen, wait_until
from tests.support.records import EVERY_FEW_MESSAGES
from tests.support.redis_setups import Sentinel, client_of, follow, start_servers

# They are slow, and other tests have their like.
LEFT_TO_THE_LONG_RUN = (
    "kill redis",
    "fail redis over",
    "restart broker",
    "freeze broker",
    "stop two brokers",
)
FAULTS = (
    *(f"kill when {step}" for step in STEPS),
    "join and leave",
    "pause",
    "promote cut off replica",
    "fill redis",
    "kill broker",
    "fail model once",
    "break model",
    *LEFT_TO_THE_LONG_RUN,
    "rewind",  # last, so that the long conversation has outgrown its remembered ids
)
LONGEST_WAIT = 5 * PATIENCE  # after a rewind, a fault's messages come behind all the others
THEIR_TOPIC = "support.chat"
START = datetime(2026, 1, 5, tzinfo=UTC)
JUNK = (b"not json", b"\xff\xfe\x00", b"[]", b'{"conversation_id": "x"}', b"", b"[" * 5000)
SECRET_WORD = "charged"  # in many texts, and so in no log


class Traffic:
    """One long conversation and many short ones, some keyed wrongly, with repeats and junk in between.

    Three in ten of the short ones go to a company's own topic, in its own fields.
    """

    def __init__(self, count, seed):
        self.rng = random.Random(seed)
        self.valid, self.refused = [], set()
        self._turns = Counter()
        self._unsent = iter([self._next_records() for _ in range(count)])

    def take(self, count):
        """The (topic, key, value) for the next `count` valid messages. Our own topic is None."""
        return [record for records in itertools.islice(self._unsent, count) for record in records]

    def _next_records(self):
        number = len(self.valid)
        is_long = self.rng.random() < (0.4 if self._turns["long"] < 2 * SEEN_MESSAGES else 0.05)
        conversation = "long" if is_long else f"c{number // 20 + self.rng.randrange(30)}"
        speaker = self.rng.randrange(20 if is_long else 3)
        role = "agent" if speaker == 2 else "user"
        message = Message(
            conversation,
            f"m{number}",
            f"s{speaker}",
            sentence(self.rng),
            role,
            timestamp=START + timedelta(seconds=number),
        )
        self.valid.append(message)
        self._turns[conversation] += 1
        if conversation[-1] in "123":
            return [(THEIR_TOPIC, conversation.encode(), in_their_fields(message))]
        key = b"wrong" if conversation.endswith("7") else conversation.encode()
        return [(None, *pair) for pair in [(key, encode_message(message)), *self._mischief(message, key)]]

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


def in_their_fields(message):
    author = {"name": message.speaker, "type": "customer" if message.role == "user" else "agent"}
    ids = {"ticketId": message.conversation_id, "messageId": message.message_id}
    milliseconds = round((message.timestamp or datetime.now(UTC)).timestamp() * 1000)
    return json.dumps({**ids, "body": message.text, "author": author, "createdAt": milliseconds}).encode()


class FaultRun:
    def __init__(self, folder, bundle, cluster, messages, seed):
        self.folder, self.bundle, self.cluster = folder, bundle, cluster
        self.rng = random.Random(seed)
        self.traffic = Traffic(messages, seed)
        self.switches = folder / "switches"
        self.switches.mkdir()
        self.rules = folder / "rules.toml"
        self.rules.write_text(EVERY_FEW_MESSAGES)
        self.kafka = Kafka(cluster.address, partitions=6)
        self.workers = []
        self._numbers = itertools.count()

    def run(self, kinds, rounds, workers, tell, deadline=math.inf):
        """Past the deadline no more faults are set off, and the remaining messages are sent."""
        faults = []
        for _ in range(rounds):
            faults += [*self.rng.sample(kinds[:-1], len(kinds) - 1), kinds[-1]]
        self.share = len(self.traffic.valid) // len(faults)
        with ThreadPoolExecutor(1) as beside, contextlib.ExitStack() as stack:
            settings = {"model": self.bundle, "rules": self.rules}
            expected = beside.submit(verifier.replayed, self.traffic.valid, self.folder, **settings)
            self.redises = start_servers(
                stack, self.folder, 2, "--appendonly", "yes", "--appendfsync", "always"
            )
            follow(*self.redises[::-1])
            self.sentinel = stack.enter_context(Sentinel(self.folder, self.redises[0]))
            stack.callback(lambda: [worker.kill() for worker in self.workers])
            asyncio.run(ensure_topics(self.kafka))
            kafka_admin.create_topic(self.kafka, THEIR_TOPIC, 3, 3, {"min.insync.replicas": "2"})
            self.workers += [self._new_worker().start() for _ in range(workers)]
            for number, fault in enumerate(faults, 1):
                if (started := time.monotonic()) > deadline:
                    break
                self._wait(
                    lambda: any(worker.get("/readyz")[0] == 200 for worker in self.workers), "a worker"
                )
                if fault.startswith("kill when "):
                    self._kill_when(fault.removeprefix("kill when "))
                else:
                    getattr(self, "_" + fault.replace(" ", "_"))()
                tell(f"{number} {fault}: {time.monotonic() - started:.0f} s")
            self._feed(len(self.traffic.valid))
            self._wait_until_all_is_acknowledged()
            self._stop_all()
            return self._verify(expected.result())

    def _kill_when(self, step):
        (self.switches / step).touch()
        self._feed()

        def killed():
            return [worker for worker in self.workers if worker.process.poll() == -signal.SIGKILL]

        wait_until(
            lambda: killed() or self._supervise(spare=-signal.SIGKILL), f"a death when {step}", LONGEST_WAIT
        )
        assert not (self.switches / step).exists()
        (dead,) = killed()
        dead.start()

    def _join_and_leave(self):
        """The model hangs meanwhile, so that both rebalances meet a backlog and a batch under way."""
        self._wait_until_all_are_ready()  # or a batch retried after an outage would hang while not ready
        with self._switch("model-hangs"):
            self._feed()
            self.workers.append(self._new_worker().start())
            self._wait_until_ready(self.workers[-1])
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
        primary, _ = self._sound_redises()
        self._feed_for_a_moment()
        self._replace(primary)

    def _promote_cut_off_replica(self):
        primary, replica = self._sound_redises()
        self._feed_for_a_moment(self.share // 2)
        client_of(replica).config_set("masterauth", "refused")
        client_of(primary).client_kill_filter(_type="replica")
        self._feed(self.share - self.share // 2)
        self._wait_for_complaint("replica")
        self._replace(primary)
        client_of(replica).config_set("masterauth", "")

    def _fail_redis_over(self):
        _, replica = self._sound_redises()
        self._feed_for_a_moment()

        def is_begun():
            with contextlib.suppress(ResponseError):  # Sentinel may not have heard of the replica just now
                return client_of(self.sentinel).execute_command("SENTINEL", "FAILOVER", "main")

        self._wait(is_begun, "Sentinel to agree")
        self._wait(lambda: self.sentinel.primary_port() == replica.port, "the failover")

    def _replace(self, primary):
        primary.kill()
        self._wait(lambda: self.sentinel.primary_port() != primary.port, "the failover")
        primary.start()

    def _sound_redises(self):
        """The primary and its replica, once a failover is possible and the workers know of that replica."""
        self._wait_until_all_are_ready()  # a worker that is just starting would exit, as it should
        self.sentinel.wait_for_replicas(1)
        time.sleep(3)
        return sorted(self.redises, key=lambda it: it.port != self.sentinel.primary_port())

    def _fill_redis(self):
        client = client_of(self._sound_redises()[0])
        client.config_set("maxmemory", 1)
        self._feed()
        self._wait_for_complaint("maxmemory")
        client.config_set("maxmemory", 0)

    def _restart_broker(self):
        with self._losing_brokers(1) as (broker,):
            broker.stop()
            self._go_on()
            broker.start()

    def _kill_broker(self):
        with self._losing_brokers(1) as (broker,):
            broker.kill()
            self._go_on()
            broker.start()

    def _freeze_broker(self):
        with self._losing_brokers(1) as (broker,), frozen(broker):
            self._go_on()

    def _stop_two_brokers(self):
        with self._losing_brokers(2) as brokers:
            for broker in brokers:
                broker.stop()
            self._wait_for_complaint("Kafka")
            for broker in [broker.launch() for broker in brokers]:
                broker.wait_until_started()
        self._feed(self.share - self.share // 2)

    @contextlib.contextmanager
    def _losing_brokers(self, count):
        self._wait_until_all_are_ready()
        self._feed_for_a_moment(self.share // 2)
        brokers = self.rng.sample(
            list(zip(self.cluster.brokers.values(), self.kafka.addresses, strict=True)), 3
        )
        self.kafka = replace(self.kafka, servers=brokers[-1][1])
        yield [broker for broker, _ in brokers[:count]]
        self.kafka = replace(self.kafka, servers=self.cluster.address)
        kafka_admin.wait_until_in_sync(self.kafka)

    def _go_on(self):
        """The two brokers that are left must be enough."""
        self._feed(self.share - self.share // 2)
        self._wait_until_all_is_acknowledged()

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
        self._until_answered(verifier.rewind, self.kafka)
        assert self._until_answered(verifier.uncommitted, self.kafka) > SEEN_MESSAGES
        for worker in self.workers:
            worker.start()

    def _verify(self, expected):
        verdict = self._until_answered(verifier.verify, self.kafka, expected)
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
            redis=self.sentinel.url,
            from_topic=THEIR_TOPIC,
            since="1d",
            stall_seconds=LONGEST_WAIT,  # or a long pause would end the worker, as it should
            model=self.bundle,
            rules=self.rules,
        )

    def _feed(self, count=None):
        records = self.traffic.take(count or self.share)
        for topic in (THEIR_TOPIC, None):
            pairs = [pair for where, *pair in records if where == topic]
            self._until_answered(verifier.produce, self.kafka, pairs, topic)

    def _until_answered(self, ask, *arguments):
        """The run's own clients meet the brokers that are away too. What they send twice is a repeat."""

        def answer():
            with contextlib.suppress(KafkaError, TimeoutError):
                return [ask(*arguments)]

        return wait_until(answer, "Kafka to answer", LONGEST_WAIT, interval=1)[0]

    def _feed_for_a_moment(self, count=None):
        self._feed(count)
        time.sleep(self.rng.uniform(0, 0.3))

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
            self._wait_until_ready(worker)

    def _wait_until_ready(self, worker):
        self._wait(lambda: worker.get("/readyz")[0] == 200, "the worker to be ready")

    def _wait_until_all_is_acknowledged(self):
        def is_done():
            places = [(THEIR_TOPIC, self.kafka.group_for(THEIR_TOPIC)), (None, None)]
            return not any(self._until_answered(verifier.uncommitted, self.kafka, *it) for it in places)

        self._wait(is_done, "all to be acknowledged", interval=1)

    def _wait(self, condition, what, interval=0.25, timeout=LONGEST_WAIT):
        def holds():
            self._supervise()
            return condition()

        wait_until(holds, what, timeout, interval)

    def _supervise(self, spare=None):
        """A worker that starts in an outage exits, as it should. No other may end by itself."""
        for worker in self.workers:
            if worker.process.poll() not in (None, spare):
                assert worker.log.splitlines()[-1].startswith("Error: cannot use"), worker.log[-3000:]
                worker.start()
