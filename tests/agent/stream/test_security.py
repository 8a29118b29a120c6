import json

import pytest

from agent.stream.kafka import Kafka
from tests.support import kafka_admin, verifier
from tests.support.chatter import chatter
from tests.support.faulty_worker import FaultyWorker
from tests.support.kafka_cluster import PASSWORD, USERNAME
from tests.support.processes import HOST, RedisServer, free_port, run_moodwire


@pytest.fixture(scope="module")
def secured(kafka_cluster, tmp_path_factory):
    """The settings for a broker and a Redis that ask for TLS and a password, and the broker's back door."""
    certificate, key, redis_port = kafka_cluster.certificate, kafka_cluster.key, free_port()
    tls = ["--tls-port", redis_port, "--tls-cert-file", certificate, "--tls-key-file", key]
    back_door = Kafka(kafka_cluster.address, "secured", partitions=2)
    for kind in ("topic", "group"):
        kafka_admin.grant(back_door, "All", kind, "secured.*")
    folder = tmp_path_factory.mktemp("secured")
    with RedisServer(folder, *tls, "--tls-auth-clients", "no", "--requirepass", PASSWORD):
        settings = {
            "kafka": kafka_cluster.tls_address,
            "kafka_ca_file": certificate,
            "kafka_cert_file": certificate,
            "kafka_key_file": key,
            "kafka_username": USERNAME,
            "kafka_password": PASSWORD,
            "kafka_sasl_mechanism": "SCRAM-SHA-512",
            "kafka_partitions": 2,
            "prefix": back_door.prefix,
            "redis": f"rediss://:{PASSWORD}@{HOST}:{redis_port}/0?ssl_ca_certs={certificate}",
        }
        yield settings, back_door


def test_a_worker_runs_over_tls_with_passwords_and_logs_neither_them_nor_text(secured, tmp_path, tiny_bundle):
    settings, back_door = secured
    messages = chatter(5)
    with FaultyWorker(tmp_path / "log", tmp_path, model=tiny_bundle, log_level="debug", **settings) as worker:
        worker.wait_until_ready()
        verifier.produce(back_door, verifier.keyed(messages))
        worker.wait_for(lambda: verifier.uncommitted(back_door) == 0, "the messages")

    lines = run_moodwire(
        "tail", "--json", "--no-follow", "--only", "emotions", **settings
    ).stdout.splitlines()
    assert [json.loads(line)["data"]["turn"] for line in lines] == [1, 2, 3, 4, 5]
    assert [secret for secret in (PASSWORD, *(m.text for m in messages)) if secret in worker.log] == []


@pytest.mark.parametrize(
    ("setting", "change", "cause"),
    [
        ("kafka_password", lambda _: "hunter2-wrong", "SaslAuthenticationFailed"),
        ("kafka_ca_file", lambda _: "", "certificate verify failed"),
        ("redis", lambda url: url.replace("correct", "wrong"), "invalid username-password"),
        ("redis", lambda url: url.split("?")[0], "certificate verify failed"),
    ],
)
def test_a_wrong_password_or_an_unknown_certificate_is_one_line(secured, setting, change, cause):
    settings, _ = secured
    done = run_moodwire("worker", **settings | {setting: change(settings[setting])})

    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert cause in line and "hunter2" not in line
