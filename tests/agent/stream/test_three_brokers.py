"""What only a cluster shows. Each test leaves all brokers running."""

import asyncio

import pytest

from agent.engine.conversation import SEEN_MESSAGES
from agent.stream.kafka import MESSAGES, Kafka, Outgoing
from agent.stream.playback import feed
from agent.stream.producer import Producer
from agent.stream.reader import reading
from agent.stream.topics import ensure_topics
from tests.support import kafka_admin
from tests.support.chatter import chatter
from tests.support.fault_run import FAULTS, LEFT_TO_THE_LONG_RUN, FaultRun
from tests.support.kafka_cluster import KafkaCluster
from tests.support.processes import PATIENCE, frozen, wait_until
from tests.support.serving import Serve, message
from tests.support.verifier import catch_up, emotions


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    quick = {
        "group.min.session.timeout.ms": 1000,
        "broker.session.timeout.ms": 5000,
        "broker.heartbeat.interval.ms": 500,
    }
    with KafkaCluster(tmp_path_factory.mktemp("three"), 3, quick) as cluster:
        yield cluster


@pytest.fixture
def kafka_address(cluster):
    kafka_admin.wait_until_in_sync(Kafka(cluster.address))
    return cluster.address


def test_a_weak_topic_is_warned_of(kafka):
    kafka_admin.create_topic(kafka, kafka.topic("alerts"), replicas=2)
    kafka_admin.create_topic(kafka, kafka.topic("causes"), replicas=3)
    warnings = asyncio.run(ensure_topics(kafka))
    assert [it.partition(f"{kafka.prefix}.")[2] for it in sorted(warnings)] == [
        "alerts; give it 3 replicas instead of 2",
        "causes; set min.insync.replicas=2",
    ]


async def test_a_frozen_broker_is_left_when_kafka_leaves_it_and_not_at_a_timeout(cluster, kafka, monkeypatch):
    monkeypatch.setattr("agent.stream.kafka.SECONDS_TO_ANSWER", 10 * PATIENCE)
    monkeypatch.setattr("agent.stream.reader._LONGEST_SILENCE", 10 * PATIENCE)

    async def exchange():
        await producer.send(Outgoing(MESSAGES, None, b"x", partition=it) for it in range(kafka.partitions))
        heard = set()
        while len(heard) < kafka.partitions:
            heard |= {it.partition for it in await reader.read()}

    async with (
        asyncio.timeout(PATIENCE),
        Producer(kafka, [MESSAGES], timeout=PATIENCE) as producer,
        reading(kafka, [kafka.topic(MESSAGES)]) as reader,
    ):
        await exchange()
        with frozen(cluster.brokers[1]):
            await exchange()
            assert len((await reader.cluster.look()).brokers) == 2


def test_workers_rejoin_when_kafka_was_away_for_minutes_during_a_rebalance(
    cluster, kafka, start_worker, tmp_path
):
    messages, first = chatter(20, conversations=20), start_worker()
    (tmp_path / "model-hangs").touch()  # which draws the rebalance out
    feed(kafka, messages[:1])
    second = start_worker(is_ready=False)
    first.wait_for(lambda: "waiting for partitions" in first.complaint(), "the rebalance")
    with frozen(*cluster.brokers.values()):
        first.wait_for(lambda: "does not answer" in first.complaint(), "the outage to show")
        (tmp_path / "later").touch()
    (tmp_path / "model-hangs").unlink()

    for worker in (first, second):
        worker.wait_until_ready()
    feed(kafka, messages[1:])
    catch_up(first, kafka)
    assert {name for name, _ in emotions(kafka)} == {it.message_id for it in messages}


def test_topics_get_three_replicas_with_one_broker_down_and_with_two_down_nothing_is_ready(
    cluster, kafka, start_worker, settings, tmp_path
):
    def both_give_a_reason():
        """Which of the two depends on whether the last broker may lead every partition."""
        complaints = serve.http.get("/readyz").text, worker.complaint()
        return all("NOT_ENOUGH_REPLICAS" in it or "LEADER_NOT_AVAILABLE" in it for it in complaints)

    cluster.brokers[3].stop()
    worker = start_worker()
    for name, topic in kafka_admin.topics(kafka).items():
        if name.startswith(kafka.prefix):
            assert {len(partition["replicas"]) for partition in topic["partitions"]} == {3}
            assert kafka_admin.settings_of(kafka, name)["min.insync.replicas"] == "2"

    with Serve(tmp_path, **settings) as serve:
        serve.send(message("c", 1))
        serve.analysed("c", 1)
        cluster.brokers[2].stop()
        wait_until(both_give_a_reason, "both to give Kafka's reason")
        assert serve.http.get("/readyz").status_code == 503 and worker.get("/healthz")[0] == 200

        for broker in [cluster.brokers[number].launch() for number in (2, 3)]:
            broker.wait_until_started()
        serve.wait_for(lambda: serve.http.get("/readyz").is_success, "serve to be ready")
        serve.send(message("c", 2))
        serve.analysed("c", 2)


def test_workers_under_faults_give_the_events_of_replay_from_our_topic_and_from_theirs(
    cluster, kafka, tmp_path, tiny_bundle
):
    """The short form of tests/benchmarks/faults.py."""
    run = FaultRun(tmp_path, tiny_bundle, cluster, messages=3_200, seed=1)
    (run.switches / "short-sessions").touch()

    verdict = run.run(
        [it for it in FAULTS if it not in LEFT_TO_THE_LONG_RUN], rounds=1, workers=2, tell=print
    )

    assert sum(message.conversation_id == "long" for message in run.traffic.valid) > SEEN_MESSAGES
    assert verdict.events > 2 * 3_200 * 0.8
    assert verdict.repeats > 0  # or the kills after publishing never happened
