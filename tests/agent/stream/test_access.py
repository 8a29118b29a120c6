"""Signing in with tokens, and the rights that docs/operations.md lists."""

import asyncio
import base64
import json
import re
import sys
import time
import types
from dataclasses import replace
from urllib.parse import parse_qs

import pytest

from agent.cli._kafka import KafkaSettings
from agent.errors import UserError
from agent.stream.kafka import STREAMS
from agent.stream.playback import feed
from agent.stream.topics import ensure_topics
from tests.support import kafka_admin, verifier
from tests.support.chatter import chatter
from tests.support.endpoints import Endpoint
from tests.support.kafka_cluster import PASSWORD, USERNAME
from tests.support.processes import ROOT
from tests.support.serving import Serve, message
from tests.support.verifier import catch_up, emotions

THEIR_TOPIC = "chats"


@pytest.fixture
def kafka_address(kafka_cluster):
    return kafka_cluster.address


@pytest.fixture
def settings(settings, kafka_cluster):
    signing_in = {
        "kafka_username": USERNAME,
        "kafka_password": PASSWORD,
        "kafka_sasl_mechanism": "SCRAM-SHA-256",
    }
    return settings | signing_in | {"kafka": kafka_cluster.sasl_address}


def grant_as_documented(kafka, *commands):
    """Creates our topics as an operator, and returns the rights."""
    asyncio.run(ensure_topics(kafka))
    page = (ROOT / "docs/operations.md").read_text()
    theirs = kafka.topic(THEIR_TOPIC)
    names = {"worker": kafka.worker_group, "from.TOPIC": kafka.group_for(theirs), "TOPIC": theirs}
    rights = []
    for command in commands:
        (cells,) = re.findall(rf"^\| `{re.escape(command)}` \|(.*)\|(.*)\|(.*)\|$", page, re.MULTILINE)
        for (operation, kind), cell in zip(
            [("Read", "topic"), ("Write", "topic"), ("Read", "group")], cells, strict=True
        ):
            rights += [
                (operation, kind, names.get(it) or kafka.topic(it)) for it in re.findall("`(.+?)`", cell)
            ]
    for right in rights:
        kafka_admin.grant(kafka, *right)
    return rights


def test_a_worker_needs_only_the_listed_rights_and_outlasts_the_loss_of_each(start_worker, kafka):
    rights, worker = grant_as_documented(kafka, "worker"), start_worker()
    kafka_admin.grant(kafka, "Describe", "topic", f"{kafka.prefix}.*")  # or that would be what is missing
    losses = [rights[0], ("Write", "topic", kafka.topic("causes")), rights[-1]]
    messages = [type(it)("c0", it.message_id, "ana", it.text) for it in chatter(3 * len(losses))]
    for number, (operation, kind, name) in enumerate(losses):
        kafka_admin.revoke(kafka, operation, kind, name)
        feed(kafka, messages[3 * number : 3 * number + 3])
        worker.wait_for(lambda it=operation: f"{it} right" in worker.complaint(), f"a complaint about {name}")
        kafka_admin.grant(kafka, operation, kind, name)
        catch_up(worker.wait_until_ready(), kafka)
        assert [line for line in worker.log.splitlines() if f"{operation} right" in line and name in line]

    assert emotions(kafka) == [(f"m{number}", number + 1) for number in range(len(messages))]
    assert worker.log.count("Write right") == 1
    verifier.produce(kafka, [(b"c0", b"junk")])
    catch_up(worker, kafka)


def test_reading_their_topic_needs_only_the_listed_rights(start_worker, kafka, moodwire):
    kafka_admin.create_topic(kafka, theirs := kafka.topic(THEIR_TOPIC))
    verifier.produce(kafka, verifier.keyed(chatter(1)), theirs)
    grant_as_documented(kafka, "replay --from-topic")
    assert '"m0"' in moodwire("replay", "--from-topic", theirs, "--json", "--no-cache").stdout

    grant_as_documented(kafka, "worker", "worker --from-topic")
    catch_up(start_worker(from_topic=theirs, since="1h"), kafka, theirs)
    assert emotions(kafka) == [("m0", 1)]


def test_serve_needs_only_the_listed_rights(kafka, settings, tmp_path):
    grant_as_documented(kafka, "serve")
    with Serve(tmp_path, **settings) as serve:
        serve.send(message("c", 1))
        verifier.produce(kafka, verifier.keyed(chatter(1)))
        serve.wait_for(lambda: serve.conversation("c0"), "the topics to be read")
        assert serve.http.get("/readyz").is_success
    assert "right" not in serve.log


@pytest.mark.parametrize(
    ("command", "arguments"),
    [
        ("tail", "--no-follow"),
        ("dead-letters list", ""),
        ("dead-letters resend", "--all"),
        ("replay --to-kafka", "--sample"),
    ],
)
def test_a_command_needs_each_of_its_listed_rights_and_no_other(kafka, moodwire, command, arguments):
    rights = grant_as_documented(kafka, command)
    for stream in STREAMS:
        verifier.produce(kafka, [(b"key", b"value")], kafka.topic(stream))
    for right in rights:
        kafka_admin.revoke(kafka, *right)
        done = moodwire(*command.split(), *arguments.split())
        assert done.exit_code == 1 and " right on " in done.stderr and right[2] in done.stderr
        kafka_admin.grant(kafka, *right)
    assert moodwire(*command.split(), *arguments.split()).exit_code == 0


def test_a_missing_describe_right_and_a_missing_create_right_are_told_apart(kafka, moodwire):
    topic = kafka.topic("messages")
    assert f"the Describe right on the topic {topic}" in moodwire("replay", "--sample", "--to-kafka").stderr
    kafka_admin.grant(kafka, "Write", "topic", topic)
    assert f"no topic {topic}, and the Create right" in moodwire("replay", "--sample", "--to-kafka").stderr
    kafka_admin.grant(kafka, "Create", "topic", topic)
    assert moodwire("replay", "--sample", "--to-kafka").exit_code == 0


def token_endpoint(seconds):
    def encoded(part):
        return base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=")

    def answer(received):
        if received.headers["authorization"] != "Basic " + base64.b64encode(b"client:hunter2").decode():
            return 401
        claims = {"sub": USERNAME, "iat": int(time.time()) - 60, "exp": time.time() + seconds}
        token = f"{encoded({'alg': 'none'})}.{encoded(claims)}."
        return 200, {}, json.dumps({"access_token": token, "expires_in": seconds}).encode()

    return Endpoint(answer)


OAUTH = {"kafka_sasl_mechanism": "OAUTHBEARER", "kafka_username": "client", "kafka_password": "hunter2"}


def test_a_worker_signs_in_with_client_credentials_and_outlasts_its_tokens(start_worker, kafka):
    grant_as_documented(kafka, "worker")
    messages = chatter(2)
    with token_endpoint(seconds=6) as endpoint:
        more = {
            "kafka_oauth_url": endpoint.url,
            "kafka_oauth_scope": "kafka",
            "kafka_oauth_extensions": "pool=a",
        }
        worker = start_worker(**OAUTH, **more)
        feed(kafka, messages[:1])
        catch_up(worker, kafka)
        asked = len(endpoint.received)
        worker.wait_for(lambda: len(endpoint.received) >= asked + 2, "the tokens in use to expire")
        feed(kafka, messages[1:])
        catch_up(worker, kafka)

    assert emotions(kafka) == [("m0", 1), ("m1", 2)]
    assert parse_qs(endpoint.received[0].body) == {
        b"grant_type": [b"client_credentials"],
        b"scope": [b"kafka"],
    }
    assert "hunter2" not in worker.log and "eyJ" not in worker.log


@pytest.mark.parametrize(
    ("seconds", "changes", "words"),
    [
        (60, {"kafka_password": "hunter3"}, "no token from 127.0.0.1: it answers 401"),
        (-30, {}, "refuses the token"),
        (60, {"kafka_oauth_url": ""}, "needs --kafka-oauth-url"),
    ],
)
def test_a_failure_to_sign_in_with_a_token_is_one_line(moodwire, seconds, changes, words):
    with token_endpoint(seconds) as endpoint:
        done = moodwire("tail", **OAUTH | {"kafka_oauth_url": endpoint.url} | changes)
    (line,) = done.stderr.splitlines()
    assert words in line and "hunter" not in line


@pytest.mark.parametrize("url", ["http://login.invalid/token", "login.invalid", "https://"])
def test_the_secret_is_never_sent_in_the_clear(url):
    with pytest.raises(UserError, match="https://"):
        KafkaSettings("127.0.0.1:1", kafka_oauth_url=url, **OAUTH).resolve("p")


async def test_amazons_signer_is_given_the_region_of_the_servers_name(monkeypatch):
    """With a stand-in for the signer, and no connection: the real one would look for AWS credentials."""
    given = KafkaSettings("b-1.x.c2.kafka.eu-west-1.amazonaws.com:9098", kafka_sasl_mechanism="AWS_MSK_IAM")
    monkeypatch.setitem(sys.modules, "aws_msk_iam_sasl_signer", None)
    with pytest.raises(UserError, match=r"moodwire\[msk\]"):
        given.resolve("p")

    signer = types.SimpleNamespace(generate_auth_token=lambda region: (f"for {region}", 0))
    monkeypatch.setitem(
        sys.modules, "aws_msk_iam_sasl_signer", types.SimpleNamespace(MSKAuthTokenProvider=signer)
    )
    options = given.resolve("p").connection_options()
    assert (options["security_protocol"], options["sasl_mechanism"]) == ("SASL_SSL", "OAUTHBEARER")
    assert await options["sasl_oauth_token_provider"].token() == "for eu-west-1"
    assert await replace(given, kafka_aws_region="other").resolve("p").tokens.token() == "for other"
