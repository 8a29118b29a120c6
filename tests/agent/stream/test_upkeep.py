"""Workers and `serve` while Kafka and Redis get their ordinary upkeep."""

import asyncio
import contextlib
import json
import zlib

import pytest
from aiokafka import AIOKafkaProducer
from msgspec.structs import replace

from agent.engine.messages import Message
from agent.stream.playback import feed
from agent.stream.topics import ensure_topics
from tests.support import kafka_admin, verifier
from tests.support.chatter import chatter
from tests.support.faulty_worker import DEADLY, ENDLESS
from tests.support.processes import HOST, frozen, wait_until
from tests.support.redis_setups import Switch, client_of, follow, start_cluster, start_servers
from tests.support.serving import Serve, message
from tests.support.verifier import catch_up, emotions


def turns(count):
    return [(f"m{number}", number + 1) for number in range(count)]


def texts(serve, conversation_id):
    return [line["text"] for line in (serve.conversation(conversation_id) or {"messages": []})["messages"]]


@pytest.mark.parametrize("is_unseen", [False, True], ids=["watched", "grown past the offset unseen"])
def test_a_topic_that_is_made_again_is_read_from_its_beginning(
    start_worker, kafka, settings, tmp_path, is_unseen
):
    messages, topic = chatter(25), kafka.topic("messages")
    worker = start_worker()
    with Serve(tmp_path, **settings) as serve:
        feed(kafka, messages[:10])
        catch_up(worker, kafka)
        serve.analysed("c0", 10)

        with frozen(worker, serve) if is_unseen else contextlib.nullcontext():
            kafka_admin.delete_topic(kafka, topic)
            if not is_unseen:
                worker.wait_for(lambda: f"there is no topic {topic}" in worker.complaint(), "the complaint")
            kafka_admin.create_topic(kafka, topic, kafka.partitions)
            verifier.produce(kafka, verifier.keyed(messages[10:]))

        catch_up(worker, kafka)
        assert emotions(kafka) == turns(25)
        assert [line["text"] for line in serve.analysed("c0", 25)["messages"]] == [it.text for it in messages]


def test_records_that_retention_removed_unread_are_counted_and_logged(start_worker, kafka):
    messages, worker = chatter(12), start_worker()
    feed(kafka, messages[:2])
    catch_up(worker, kafka)
    assert worker.stop() == 0
    feed(kafka, messages[2:])
    first, *_ = verifier.read_topic(kafka, "messages")
    kafka_admin.delete_records(kafka, first.topic, first.partition, before=9)

    catch_up(worker.start(), kafka)

    assert worker.metric(f'moodwire_lost_records_total{{topic="{first.topic}"}}') == 7
    assert [line["records"] for line in map(json.loads, worker.log.splitlines()) if "records" in line] == [7]
    assert [name for name, _ in emotions(kafka)] == ["m0", "m1", "m9", "m10", "m11"]


def test_only_committed_records_count_and_a_transactions_marker_leaves_no_lag(
    start_worker, kafka, settings, tmp_path
):
    async def write():
        async with AIOKafkaProducer(**kafka.client_options(), transactional_id=kafka.prefix) as producer:
            for name, end in (("kept", producer.commit_transaction), ("aborted", producer.abort_transaction)):
                await producer.begin_transaction()
                await producer.send_and_wait(
                    kafka.topic("messages"), json.dumps(message("c", name, name)).encode(), b"c"
                )
                await end()

    worker = start_worker()
    with Serve(tmp_path, **settings) as serve:
        asyncio.run(write())
        catch_up(worker, kafka)
        serve.analysed("c", 1)
        assert texts(serve, "c") == ["kept"]

        serve.send(message("c", "aborted", "now for real"))
        serve.analysed("c", 2)
        assert texts(serve, "c") == ["kept", "now for real"]
    assert emotions(kafka) == [("kept", 1), ("aborted", 2)]


def test_a_worker_takes_on_partitions_that_are_added(start_worker, kafka):
    messages, worker = chatter(2), start_worker()
    feed(kafka, messages[:1])
    catch_up(worker, kafka)
    kafka_admin.grow_topic(kafka, kafka.topic("messages"), 6)
    verifier.produce(kafka, verifier.keyed(messages[1:]), partition=5)
    catch_up(worker, kafka)
    assert emotions(kafka) == turns(2)


def test_a_rewind_brings_back_nothing_that_was_forgotten_and_lists_no_dead_letter_twice(
    start_worker, kafka, moodwire
):
    worker = start_worker()
    verifier.produce(kafka, [*verifier.keyed(chatter(6)), (b"c0", b"junk"), (None, b"junk")])
    catch_up(worker, kafka)
    before = [len(verifier.read_topic(kafka, stream)) for stream in verifier.TOPICS]
    assert all(before) and moodwire("forget", "c0").exit_code == 0
    assert worker.stop() == 0

    verifier.rewind(kafka)
    catch_up(worker.start(), kafka)

    assert [len(verifier.read_topic(kafka, stream)) for stream in verifier.TOPICS] == before
    assert len(verifier.read_topic(kafka, "dead-letters")) == 4
    assert len(moodwire("dead-letters", "list", "--json").stdout.splitlines()) == 2
    assert moodwire("dead-letters", "resend", "--all").stdout == "Sent 2 again.\n"


def test_librdkafkas_partitions_are_counted_and_named_and_erasure_and_handled_hold(
    start_worker, kafka, settings, tmp_path
):
    def as_librdkafka(key, partitions, _available):
        return zlib.crc32(key) % len(partitions)

    worker = start_worker()
    with Serve(tmp_path, **settings) as serve:
        serve.send(*(message(f"c{number}", "first") for number in range(20)))
        ours = {record.key: record.partition for record in verifier.read_topic(kafka, "messages")}
        split = [
            key.decode() for key, partition in ours.items() if as_librdkafka(key, range(4), ()) != partition
        ]
        handled, erased = split[:2]
        catch_up(worker, kafka)
        later = [Message(key.decode(), "second", "ana", "Still nothing") for key in ours]
        with frozen(worker):
            verifier.produce(kafka, verifier.keyed(later), partitioner=as_librdkafka)
            assert serve.http.delete("/v1/conversation", params={"id": erased}).is_success
        catch_up(worker, kafka)

        assert worker.metric("moodwire_wrongly_keyed_total") == len(split) > 10
        assert worker.log.count("partitioner=murmur2_random") == 1
        serve.wait_for(lambda: serve.conversation(handled)["incidents"], "the incident")
        assert serve.http.put("/v1/conversation/handled", params={"id": handled}).is_success
        serve.wait_for(
            lambda: b'"handled"' in b"".join(it.value for it in verifier.read_topic(kafka, "alerts")),
            "its end",
        )
        assert not serve.conversation(handled)["incidents"] and serve.conversation(erased) is None
    assert [record.key.decode() for record in verifier.read_topic(kafka, "emotions")].count(erased) == 1


def test_a_record_that_is_too_large_floods_nothing_and_holds_up_its_own_partition_only(start_worker, kafka):
    worker, causes = start_worker(kafka_compression="none"), kafka.topic("causes")
    large = [
        replace(it, message_id=f"{it.message_id}-{'x' * 240}", role="user")
        for it in chatter(1, name="L" * 200)
    ]
    small = [Message(f"c{number}", f"m{number}", "ana", "Hello") for number in range(12)]
    feed(kafka, small[:1])
    catch_up(worker, kafka)
    limit = len(verifier.read_topic(kafka, "causes")[0].value) + 400
    kafka_admin.configure(kafka, causes, {"max.message.bytes": str(limit)})

    with frozen(worker):
        verifier.produce(kafka, verifier.keyed(large), partition=0)
        verifier.produce(kafka, verifier.keyed(small[1:6]), partition=1)
    worker.wait_for(lambda: "max.message.bytes" in worker.complaint(), "the complaint")
    verifier.produce(kafka, verifier.keyed(small[6:]), partition=2)
    worker.wait_for(lambda: verifier.uncommitted(kafka) == 1, "the other partitions")
    kafka_admin.configure(kafka, causes, {"max.message.bytes": "1000000"})
    catch_up(worker, kafka)

    for stream in ("emotions", "causes"):
        assert len({it.value for it in verifier.read_topic(kafka, stream)}) == 13
        assert len(verifier.read_topic(kafka, stream)) == 13
    (line,) = [line for line in worker.log.splitlines() if "max.message.bytes" in line]
    assert causes in line


@pytest.mark.parametrize(("mark", "mates"), [(DEADLY, 30), (ENDLESS, 6)], ids=["kills", "hangs"])
def test_a_message_that_ends_the_process_is_found_and_its_batch_mates_are_analysed(
    start_worker, kafka, mark, mates
):
    messages = chatter(mates)
    feed(kafka, [*messages[:3], Message("c0", "fatal", "ana", f"Hello {mark}"), *messages[3:]])
    worker, deaths = start_worker(is_ready=False, stall_seconds=5 if mark == ENDLESS else 120), 0

    def is_done():
        nonlocal deaths
        if not worker.is_running:
            deaths += 1
            kafka_admin.expire_members(kafka)
            worker.start()
        return verifier.uncommitted(kafka) == 0

    wait_until(is_done, "the stream to go on", interval=0.5)

    assert deaths >= 3 and set(emotions(kafka)) == set(turns(mates))
    (letter,) = verifier.read_topic(kafka, "dead-letters")
    assert b'"fatal"' in letter.value and b"kills or hangs" in dict(letter.headers)["reason"]


def test_nothing_is_published_that_a_promoted_replica_lacks(start_worker, kafka, tmp_path):
    messages = chatter(6)
    with contextlib.ExitStack() as stack:
        primary, replica = start_servers(stack, tmp_path, 2)
        follow(replica, primary)
        name = stack.enter_context(Switch(primary))
        worker = start_worker(redis=name.url)
        feed(kafka, messages[:2])
        catch_up(worker, kafka)

        client_of(replica).replicaof("NO", "ONE")  # which cuts it off
        feed(kafka, messages[2:4])
        wait_until(
            lambda: b"m3" in b"".join(client_of(primary).hvals(f"{kafka.prefix}:conversation:c0")), "the save"
        )
        worker.wait_for(lambda: "no replica" in worker.complaint(), "the complaint")
        assert (emotions(kafka), verifier.uncommitted(kafka)) == (turns(2), 2)

        client_of(primary).replicaof(HOST, replica.port)
        name.target = replica
        feed(kafka, messages[4:])
        catch_up(worker, kafka)
        worker.wait_until_ready()
    assert emotions(kafka) == turns(6)


def test_a_worker_and_serve_run_on_a_redis_cluster(start_worker, kafka, settings, tmp_path):
    with contextlib.ExitStack() as stack:
        first, second, _ = start_cluster(stack, tmp_path)
        start_worker(redis=first.url)
        serve = stack.enter_context(Serve(tmp_path, **settings | {"redis": second.url}))
        serve.send(*(message(f"c{number % 10}", number) for number in range(20)))
        for number in range(10):
            serve.analysed(f"c{number}", 2)
        assert serve.http.delete("/v1/conversation", params={"id": "c0"}).status_code == 204
        serve.send(message("c0", "again", "Something else"))
        assert serve.analysed("c0", 1)["messages"][-1]["turn"] == 1


def test_our_topics_keep_the_brokers_retention_and_get_daily_segments(kafka):
    assert asyncio.run(ensure_topics(kafka)) == []
    given = kafka_admin.settings_of(kafka, kafka.topic("messages"))
    assert (given["segment.ms"], given["retention.ms"]) == ("86400000", "604800000")


def test_a_compacted_topic_is_warned_of(kafka):
    kafka_admin.create_topic(kafka, kafka.topic("alerts"), settings={"cleanup.policy": "compact"})
    (warning,) = asyncio.run(ensure_topics(kafka))
    assert kafka.topic("alerts") in warning and "cleanup.policy=delete" in warning


@pytest.mark.parametrize("command", ["tail", "tail --no-follow", "dead-letters list"])
def test_a_reader_with_a_wrong_prefix_creates_no_topic(kafka, moodwire, monkeypatch, command):
    monkeypatch.setattr("agent.cli.tail._SECONDS_FOR_A_WORKER_TO_START", 0.3)
    done = moodwire(*command.split())
    assert done.exit_code == 1 and f"there is no topic {kafka.prefix}." in done.stderr
    assert not [name for name in kafka_admin.topics(kafka) if kafka.prefix in name]
