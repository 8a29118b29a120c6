"""Reading a company's own topic. The fault run does so under kills."""

import json
import time
from dataclasses import replace

import pytest

from agent.engine.messages import parse_message
from agent.stream.kafka import STREAMS
from tests.support import kafka_admin, verifier
from tests.support.endpoints import Endpoint
from tests.support.serving import Serve
from tests.support.verifier import catch_up

DAY = 24 * 3600 * 1000


def chat(ticket=7, body="Still nothing", **more):
    return {"ticketId": ticket, "body": body, "author": {"name": "Ana", "type": "customer"}, **more}


@pytest.fixture
def theirs(kafka):
    kafka_admin.create_topic(kafka, name := f"{kafka.prefix}-support.chat.v2", partitions=3)
    return name


@pytest.fixture
def write(kafka, theirs):
    def write(*records, days_ago=0, **options):
        values = [json.dumps(it).encode() if isinstance(it, dict) else it for it in records]
        written = round(time.time() * 1000 - days_ago * DAY)
        verifier.produce(kafka, [(b"their key", it) for it in values], theirs, timestamp=written, **options)

    return write


def relayed(kafka):
    return [(record.key, parse_message(record.value)) for record in verifier.read_topic(kafka, "messages")]


def test_their_records_become_our_messages_and_the_rest_is_counted(
    start_worker, kafka, theirs, write, moodwire
):
    write(chat(body="From before"))
    worker = start_worker(from_topic=theirs)
    record = chat(createdAt=1767607200000)
    framed = b"\x00\x00\x00\x00\x2a" + json.dumps(record | {"body": "Framed"}).encode()
    enveloped = {"schema": {"type": "struct"}, "payload": chat(body="Enveloped", tags={"team": "billing"})}
    avro = b"\x00\x00\x00\x00\x2a\x0e\x1aStill nothing"
    write(record, framed, enveloped, None, {"ticketId": 7, "type": "ticket assigned"}, avro)
    catch_up(worker, kafka, theirs)

    keys, messages = zip(*relayed(kafka), strict=True)
    assert set(keys) == {b"7"} and [it.text for it in messages] == ["Still nothing", "Framed", "Enveloped"]
    assert {(it.speaker, it.role) for it in messages} == {("Ana", "user")}
    assert (
        messages[0].timestamp.timestamp() == 1767607200
        and messages[2].timestamp.timestamp() > time.time() - 600
    )
    assert messages[2].tags == {"team": "billing"}
    assert [turn for _, turn in verifier.emotions(kafka)] == [1, 2, 3]
    for result, count in {
        "message": 3,
        "deleted messages": 1,
        "records without text": 1,
        "invalid": 1,
    }.items():
        assert worker.metric(f'moodwire_from_topic_records_total{{result="{result}"}}') == count
    (letter,) = verifier.read_topic(kafka, "dead-letters")
    assert letter.value == avro and b"not JSON" in dict(letter.headers)["reason"]
    assert moodwire("dead-letters", "resend", "--all").stdout == "Sent 0 again.\n"
    assert "ticketId" in worker.log and "Still nothing" not in worker.log

    replayed = moodwire("replay", "--from-topic", theirs, "--json", "--no-cache").stdout.splitlines()
    ids = {json.loads(line)["data"]["message_id"] for line in replayed}
    assert len(ids) == 4 and ids > {it.message_id for it in messages}


def test_sending_their_records_again_brings_back_nothing_that_was_erased(
    start_worker, kafka, theirs, write, moodwire
):
    write(chat("erased"), chat("kept"))  # before the worker starts, so it has never seen them
    worker = start_worker(from_topic=theirs)
    assert moodwire("forget", "erased").exit_code == 0

    assert moodwire("replay", "--from-topic", theirs, "--to-kafka").exit_code == 0

    catch_up(worker, kafka)
    assert [record.key for record in verifier.read_topic(kafka, "emotions")] == [b"kept"]


def test_history_is_shown_and_pages_nobody_and_a_backlog_from_an_outage_does(
    start_worker, kafka, theirs, write, settings, tmp_path
):
    write(chat("too old"), chat("too old"), days_ago=40)
    write(chat("old"), chat("old"), days_ago=29)
    write(chat("just now"), chat("just now"))
    with Endpoint() as webhook, Serve(tmp_path, webhook_url=webhook.url, **settings) as serve:
        worker = start_worker(from_topic=theirs, since="30d")
        for name in ("old", "just now"):
            serve.analysed(name, 2)
            serve.wait_for(
                lambda name=name: serve.conversation(name)["incidents"], "the incident to be shown"
            )
        assert worker.stop() == 0

        write(chat("outage"), chat("outage"), days_ago=0.5)
        catch_up(worker.start(), kafka, theirs)
        serve.wait_for(lambda: webhook.received, "the page")
        assert {json.loads(it.body)["subject"] for it in webhook.received} == {"outage"}
        assert serve.conversation("too old") is None
    assert len(relayed(kafka)) == 6


def test_workers_share_the_topic_and_a_second_prefix_reads_it_under_names_of_its_own(
    start_worker, kafka, theirs, write
):
    names = {stream: f"{kafka.prefix}-acme-{stream}" for stream in STREAMS}
    other = replace(
        kafka,
        prefix=f"{kafka.prefix}b",
        topics=names,
        group=f"{kafka.prefix}-g",
        relay_group=f"{kafka.prefix}-f",
    )
    named = {f"kafka_{stream.replace('-', '_')}_topic": name for stream, name in names.items()}
    named |= {"kafka_group": other.group, "kafka_from_group": other.relay_group, "kafka_client_id": "acme"}
    pair = [start_worker(from_topic=theirs, is_ready=False) for _ in range(2)]
    trial = start_worker("--text-column", "author.type", from_topic=theirs, prefix=other.prefix, **named)
    for worker in pair:
        worker.wait_for(lambda it=worker: 0 < it.get("/metrics")[1].count("from_topic_lag{") < 3, "its share")
    for partition in range(3):
        write(*(chat(partition, f"Line {number}") for number in range(4)), partition=partition)
    catch_up(pair[0], kafka, theirs)
    catch_up(trial, other, theirs)

    for partition in range(3):
        assert [it.text for key, it in relayed(kafka) if key == b"%d" % partition] == [
            f"Line {n}" for n in range(4)
        ]
    assert all(worker.metric('moodwire_from_topic_records_total{result="message"}') for worker in pair)
    assert {it.text for _, it in relayed(other)} == {"customer"} and len(verifier.emotions(other)) == 12
    assert not [name for name in kafka_admin.topics(kafka) if name.startswith(other.prefix)]
    assert kafka_admin.client_ids(other) == {"acme"}
    assert kafka_admin.codecs(kafka, kafka.topic("emotions")) == {"gzip"}


def test_a_topic_of_theirs_that_is_made_again_is_waited_for_and_read_whole(
    start_worker, kafka, theirs, write
):
    write(chat(body="History"))
    worker = start_worker(from_topic=theirs, since="1h")
    catch_up(worker, kafka, theirs)
    kafka_admin.delete_topic(kafka, theirs)
    worker.wait_for(lambda: f"there is no topic {theirs}" in worker.complaint(), "the complaint")
    kafka_admin.create_topic(kafka, theirs, partitions=3)
    write(chat(body="New"))
    catch_up(worker, kafka, theirs)

    assert [turn for _, turn in verifier.emotions(kafka)] == [1, 2]
    assert ["history" in dict(it.headers) for it in verifier.read_topic(kafka, "emotions")] == [True, False]


def test_a_restart_goes_on_where_it_stopped_also_when_the_groups_offsets_are_gone(
    start_worker, kafka, theirs, write
):
    worker = start_worker(from_topic=theirs)
    write(chat(body="One"))
    catch_up(worker, kafka, theirs)
    assert worker.stop() == 0
    write(chat(body="Two"))

    fresh = replace(kafka, relay_group=f"{kafka.prefix}-without-offsets")
    catch_up(start_worker(from_topic=theirs, kafka_from_group=fresh.relay_group), fresh, theirs)
    assert [it.text for _, it in relayed(kafka)] == ["One", "Two"]


def test_a_mapping_that_turns_wrong_is_one_line_and_few_dead_letters(start_worker, kafka, theirs, write):
    worker = start_worker(from_topic=theirs)
    write(*[b"\x08\x07protobuf"] * 1000)
    catch_up(worker, kafka, theirs)
    assert len(verifier.read_topic(kafka, "dead-letters")) == 20
    assert worker.log.count("not JSON") == 1


def test_a_run_of_records_without_text_is_warned_of_and_prevents_only_a_start_with_new_options(
    start_worker, kafka, theirs, write, moodwire
):
    options = ["--text-column", "body"]
    worker = start_worker(*options, from_topic=theirs)
    write(chat(body="One"))
    catch_up(worker, kafka, theirs)
    write(*[{"ticketId": 7, "type": "ticket closed"}] * 120)
    catch_up(worker, kafka, theirs)
    assert worker.stop() == 0
    assert worker.log.count("no text is found in the latest records") == 1

    assert "none of the last" in moodwire("worker", "--from-topic", theirs, "--text-column", "typo").stderr
    worker.start().wait_until_ready()
    write(chat(body="Two"))
    catch_up(worker, kafka, theirs)
    assert [it.text for _, it in relayed(kafka)] == ["One", "Two"]


@pytest.mark.parametrize("command", ["worker", "replay"])
@pytest.mark.parametrize(
    ("record", "options", "words"),
    [(chat(), ["--text-column", "typo"], "typo"), (b"\x08\x07protobuf", [], "not JSON")],
    ids=["typo", "protobuf"],
)
def test_a_wrong_mapping_is_refused_in_one_line(theirs, write, moodwire, command, record, options, words):
    write(*[record] * 12)
    done = moodwire(command, "--from-topic", theirs, *options)
    (line,) = done.stderr.splitlines()
    assert done.exit_code == 1 and theirs in line and words in line


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("worker --from-topic PREFIX-typo", "there is no topic"),
        ("replay --from-topic PREFIX-typo", "there is no topic"),
        ("worker --from-topic PREFIX.messages", "own topics"),
        ("worker --since 1h", "needs --from-topic"),
        ("worker --text-column body", "need --from-topic"),
        ("replay --from-topic x --since yesterday", "a duration such as 1h"),
        ("replay --from-topic x --since 2999-01-01", "has not come yet"),
        ("replay --from-topic x --sample", "either"),
    ],
)
def test_a_mistake_is_named_and_creates_no_topic(kafka, moodwire, arguments, words):
    done = moodwire(*arguments.replace("PREFIX", kafka.prefix).split())
    assert done.exit_code and words in done.stderr
    assert not [name for name in kafka_admin.topics(kafka) if kafka.prefix in name]


def test_replay_reads_from_a_time_to_the_end_in_order_with_no_redis_and_no_group(
    kafka, theirs, write, moodwire, tmp_path
):
    write(chat(body="Too old"), days_ago=3)
    for number in range(6):
        write(chat(body=f"Line {number}"), days_ago=0.9 - number / 10, partition=(5 - number) % 3)
    outputs = ["--csv", "-", "--report", tmp_path / "report.html", "--no-cache"]

    done = moodwire("replay", "--from-topic", theirs, "--since", "1d", *outputs, redis="")

    assert [row.partition("Line ")[2][0] for row in done.stdout.splitlines()[1:]] == list("012345")
    assert (tmp_path / "report.html").stat().st_size and "ticketId" in done.stderr
    assert [
        name for name in (*kafka_admin.topics(kafka), *kafka_admin.groups(kafka)) if kafka.prefix in name
    ] == [theirs]
