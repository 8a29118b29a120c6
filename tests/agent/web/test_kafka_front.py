"""What only the front of the workers has to get right."""

import asyncio
import json

from agent.stream.kafka import Kafka, Outgoing
from agent.stream.producer import Producer
from tests.support.endpoints import Endpoint
from tests.support.kafka_cluster import KafkaCluster
from tests.support.processes import RedisServer, run_moodwire
from tests.support.serving import Serve, message


def produce(settings, *records):
    async def send():
        async with Producer(Kafka(settings["kafka"], settings["prefix"], partitions=2)) as producer:
            await producer.send(Outgoing(stream, b"key", value) for stream, value in records)

    asyncio.run(send())


def test_other_producers_messages_are_shown_and_their_junk_is_passed_over(stream_settings, tmp_path):
    with Serve(tmp_path, **stream_settings) as serve:
        junk = [b"\xff", None, b'{"id": "1", "type": "moodwire.alert.v1", "data": {}}']
        sent = json.dumps(message("c", "m1", "From elsewhere")).encode()
        produce(stream_settings, *((stream, it) for stream in ("messages", "alerts") for it in junk))
        produce(stream_settings, ("messages", sent))
        assert serve.wait_for(lambda: serve.conversation("c"), "the message")["preview"] == "From elsewhere"
        produce(stream_settings, ("dead-letters", sent))
        serve.wait_for(lambda: serve.conversation("c")["messages"][0]["status"] == "failed", "the failure")


def test_what_was_forgotten_while_serve_was_down_stays_out_of_its_history_and_a_new_one(
    stream_settings, tmp_path
):
    with Serve(tmp_path / "old", **stream_settings) as old:
        produce(
            stream_settings, *(("messages", json.dumps(message(it, 1)).encode()) for it in ("gone", "kept"))
        )
        old.wait_for(lambda: old.conversation("kept"), "the messages")
    assert run_moodwire("forget", "gone", data_dir=tmp_path / "elsewhere", **stream_settings).returncode == 0
    for serve in (old, Serve(tmp_path / "new", **stream_settings)):
        with serve:
            serve.wait_for(lambda serve=serve: serve.conversation("kept"), "the history")
            assert serve.conversation("gone") is None


def test_without_the_broker_nothing_is_accepted_and_it_all_resumes_with_it(tmp_path):
    with (
        KafkaCluster(tmp_path) as cluster,
        RedisServer(tmp_path) as redis,
        Serve(tmp_path, kafka=cluster.address, redis=redis.url, prefix="p", kafka_partitions=2) as serve,
    ):
        serve.send(message("c", 1))
        cluster.brokers[1].stop()
        assert serve.http.post("/v1/messages", json=message("c", 2)).status_code == 503
        assert len(serve.conversation("c")["messages"]) == 1
        serve.wait_for(lambda: serve.http.get("/readyz").status_code == 503, "not being ready")

        cluster.brokers[1].start()
        serve.wait_for(lambda: serve.http.get("/readyz").status_code == 200, "being ready")
        serve.send(message("c", 2))
        produce({"kafka": cluster.address, "prefix": "p"}, ("messages", json.dumps(message("d", 1)).encode()))
        serve.wait_for(lambda: serve.conversation("d"), "the topics to be followed again")

        redis.stop()
        assert serve.http.delete("/v1/conversations/c").status_code == 202
        forget = run_moodwire("forget", "d", data_dir=serve.data_dir, redis=redis.url, prefix="p")
        assert (forget.returncode, serve.conversation("d")) == (1, None)
        assert "`serve` will finish the erasure" in forget.stderr
        assert serve.http.get("/readyz").status_code == 503


def test_old_chats_that_are_replayed_to_kafka_show_as_old_and_page_nobody(cluster, tmp_path):
    chats = [message("old", 1, "Anyone?", timestamp="2020-01-01T00:00:00Z"), message("live", 1)]
    (tmp_path / "chats.jsonl").write_text("\n".join(map(json.dumps, chats)))
    with Endpoint() as webhook, Serve(tmp_path, webhook_url=webhook.url, **cluster) as serve:
        assert run_moodwire("replay", tmp_path / "chats.jsonl", "--to-kafka", **cluster).returncode == 0
        serve.wait_for(lambda: serve.analysed("old", 1)["alerts"] and webhook.received, "both alerts")
        serve.send(message("later", 1))
        serve.wait_for(lambda: b'"later"' in webhook.received[-1].body, "the queue to be through")
        assert [json.loads(it.body)["subject"] for it in webhook.received] == ["live", "later"]
        assert serve.conversation("old")["updated"].startswith("2020")
