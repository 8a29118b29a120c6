"""Real worker processes, undisturbed or with one fault. The fault run mixes them all."""

import json
import signal

import psutil
import pytest
import redis

from agent.engine.messages import MAX_RECORD_BYTES, Message, encode_message, parse_message
from agent.sample import SAMPLE
from agent.stream.playback import feed
from tests.support import verifier
from tests.support.chatter import chatter
from tests.support.faulty_worker import POISON, FaultyWorker
from tests.support.processes import HOST, MOODWIRE, Process, Worker, environment, free_port, run_moodwire
from tests.support.verifier import catch_up, emotions


@pytest.fixture
def worker(start_worker):
    return start_worker()


def test_the_worker_gives_the_events_that_replay_gives(settings, kafka, tmp_path):
    messages = [parse_message(line) for line in SAMPLE.read_bytes().splitlines()]
    with (
        Worker(tmp_path / "worker.log", **settings) as worker,
        Process([*MOODWIRE, "tail", "--json"], tmp_path / "tail.log", environment(**settings)) as tail,
    ):
        tail.wait_for(lambda: "Following" in tail.log, "tail to start")
        sent = run_moodwire("replay", SAMPLE, "--to-kafka", "--speed", 1e6, **settings)
        assert sent.returncode == 0, sent.stderr
        expected = verifier.replayed(messages, tmp_path, **settings)
        catch_up(worker, kafka)
        tail.wait_for(lambda: tail.log.count("\n") > len(expected), "tail to show all")

        assert verifier.verify(kafka, expected)[:2] == (len(expected), 0)
        assert {json.loads(line)["id"] for line in tail.log.splitlines()[1:]} == expected.keys()
        assert worker.metric('moodwire_messages_total{result="analysed"}') == len(messages)
        assert worker.metric("moodwire_latency_seconds_count") == len(messages)
        worker.wait_for(lambda: "moodwire_lag{partition=" in worker.get("/metrics")[1], "the next lag probe")
        for name in ("emotions_total{emotion=", "causes_total{cause=", "batch_size_count"):
            assert f"moodwire_{name}" in worker.get("/metrics")[1]
        sockets = psutil.Process(worker.process.pid).net_connections()
        assert [tuple(s.laddr) for s in sockets if s.status == psutil.CONN_LISTEN] == [(HOST, worker.port)]
    assert worker.process.returncode == 0
    assert {json.loads(line)["level"] for line in worker.log.splitlines()} <= {"info", "warning"}


def test_bad_records_become_dead_letters_that_can_be_listed_and_sent_again(worker, kafka, settings):
    good = chatter(2)
    bad = [
        b"\xff\x1b[2J{",
        b" " * (MAX_RECORD_BYTES + 100_000),
        encode_message(Message("c0", "bad", "s0", POISON)),
    ]
    verifier.produce(
        kafka, [*verifier.keyed(good[:1]), *((b"c0", raw) for raw in bad), *verifier.keyed(good[1:])]
    )
    catch_up(worker, kafka)

    assert emotions(kafka) == [("m0", 1), ("m1", 2)]
    letters = verifier.read_topic(kafka, "dead-letters")
    assert {(letter.key, letter.value) for letter in letters} == {(b"c0", raw) for raw in bad}
    assert worker.metric("moodwire_dead_letters_total") == 3
    listing = run_moodwire("dead-letters", "list", **settings).stdout
    assert all(reason in listing for reason in ("malformed", "larger than", "ValueError"))
    assert r"\xff\x1b[2J{" in listing

    first = json.loads(run_moodwire("dead-letters", "list", "--json", **settings).stdout.splitlines()[0])
    assert worker.stop() == 0
    assert (
        "no dead letter 9:9" in run_moodwire("dead-letters", "resend", first["id"], "9:9", **settings).stderr
    )
    for arguments, count in (([first["id"]], 1), (["--all"], 3), (["--all"], 0)):
        assert (
            run_moodwire("dead-letters", "resend", *arguments, **settings).stdout == f"Sent {count} again.\n"
        )
    resent = [record.value for record in verifier.read_topic(kafka, "messages")[5:]]
    assert resent == [letters[0].value, *(letter.value for letter in letters)]


def test_records_are_read_however_a_producer_compresses_them(worker, kafka):
    messages = chatter(4)
    for message, codec in zip(messages, ("gzip", "snappy", "lz4", "zstd"), strict=True):
        verifier.produce(kafka, verifier.keyed([message]), compression_type=codec)
    catch_up(worker, kafka)
    assert emotions(kafka) == [("m0", 1), ("m1", 2), ("m2", 3), ("m3", 4)]


def test_a_forgotten_conversation_starts_again_on_a_worker_that_knew_it(worker, kafka, settings):
    messages = chatter(3, name="private")
    feed(kafka, messages[:2])
    catch_up(worker, kafka)

    assert run_moodwire("forget", "private0", **settings).stdout == "Erased 'private0'.\n"
    with redis.Redis.from_url(settings["redis"]) as client:
        assert client.keys(f"{kafka.prefix}*private*") == []
    assert run_moodwire("forget", "private0", **settings).stdout.startswith("Nothing is held")
    feed(kafka, messages[2:])
    catch_up(worker, kafka)
    assert emotions(kafka) == [("m0", 1), ("m1", 2), ("m2", 1)]


def test_a_worker_whose_kafka_client_dies_joins_again(settings, kafka, tmp_path):
    (tmp_path / "empty-assignment").touch()
    feed(kafka, chatter(1))
    with FaultyWorker(tmp_path / "worker.log", tmp_path, **settings) as worker:
        catch_up(worker, kafka)
        assert "Unexpected error during coordination" in worker.wait_until_ready().log
    assert emotions(kafka) == [("m0", 1)]


def test_a_stalled_worker_shows_and_sigterm_finishes_its_batch(start_worker, kafka, tmp_path):
    worker = start_worker(stall_seconds=8)
    (tmp_path / "model-hangs").touch()
    feed(kafka, chatter(1))
    worker.wait_for(lambda: worker.get("/healthz")[0] == 503, "the stall to show")
    assert "no progress" in worker.get("/readyz")[1]

    worker.process.terminate()
    worker.wait_for(lambda: "draining" in worker.log, "the drain")
    (tmp_path / "model-hangs").unlink()

    assert worker.process.wait(60) == 0
    assert (emotions(kafka), verifier.uncommitted(kafka)) == ([("m0", 1)], 0)


def test_a_second_signal_ends_the_drain_and_acknowledges_nothing_unfinished(start_worker, kafka, tmp_path):
    worker = start_worker(stall_seconds=8)
    (tmp_path / "model-hangs").touch()
    feed(kafka, chatter(1))
    worker.wait_for(lambda: worker.get("/healthz")[0] == 503, "the stall to show")

    worker.process.terminate()
    worker.wait_for(lambda: "draining" in worker.log, "the drain")
    worker.process.send_signal(signal.SIGINT)

    assert worker.process.wait(60) != 0
    assert verifier.uncommitted(kafka) == 1


@pytest.mark.parametrize(
    ("command", "missing", "words"),
    [
        ("worker", "kafka", "cannot use Kafka at"),
        ("worker", "redis", "cannot use Redis at"),
        ("worker", "model", "nowhere"),
        ("tail", "kafka", "cannot use Kafka at"),
        ("dead-letters list", "kafka", "cannot use Kafka at"),
        ("replay --sample --to-kafka", "kafka", "cannot use Kafka at"),
        ("forget c1", "redis", "Redis"),
    ],
)
def test_a_missing_dependency_is_one_clear_line(settings, tmp_path, command, missing, words):
    closed = f"{HOST}:{free_port()}"
    nothing = {"kafka": closed, "redis": f"redis://{closed}", "model": tmp_path / "nowhere"}

    done = run_moodwire(*command.split(), **settings | {missing: nothing[missing]})

    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert words in line


def test_a_worker_with_no_settings_says_which_one_it_needs():
    assert "MOODWIRE_KAFKA" in run_moodwire("worker").stderr
