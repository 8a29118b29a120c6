"""What can be checked of deploy/ with no container engine."""

import os
import re
from pathlib import Path

import click
import kubernetes_validate
import pytest
import redis
import yaml

from agent.cli import main
from agent.state.redis import RedisStore
from agent.stream.kafka import MESSAGES, Kafka
from tests.support import kafka_cluster
from tests.support.processes import ROOT, RedisServer

DEPLOY = ROOT / "deploy"
COMPOSE = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
OBJECTS = {
    f"{path.parent.name}/{item['kind']}/{item['metadata']['name']}": item
    for path in sorted(DEPLOY.glob("kubernetes/**/*.yaml"))
    for item in yaml.safe_load_all(path.read_text())
    if item["kind"] != "Kustomization"
}


def container(name):
    return OBJECTS[name]["spec"]["template"]["spec"]["containers"][0]


def settings_of(name):
    shared = OBJECTS["base/ConfigMap/moodwire"]["data"]
    return shared | {item["name"]: item["value"] for item in container(name)["env"]}


def command(name):
    return main.get_command(click.Context(main), name)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("worker", COMPOSE["worker"]["environment"]),
        ("serve", COMPOSE["serve"]["environment"]),
        ("worker", settings_of("base/Deployment/moodwire-worker")),
        ("worker", settings_of("gpu/Deployment/moodwire-worker")),
        ("serve", settings_of("base/StatefulSet/moodwire-serve")),
    ],
)
def test_every_setting_exists_and_its_value_is_accepted(name, settings, monkeypatch):
    ours = {variable: value for variable, value in settings.items() if variable.startswith("MOODWIRE_")}
    assert ours.keys() <= {option.envvar for option in command(name).params}
    for variable, value in ours.items():
        monkeypatch.setenv(variable, value or "")
    assert command(name).make_context(name, []).params["kafka"] == ours["MOODWIRE_KAFKA"]


@pytest.mark.parametrize("name", [name for name in OBJECTS if "ScaledObject" not in name])
def test_a_manifest_fits_the_strict_kubernetes_schema(name):
    assert kubernetes_validate.validate(OBJECTS[name], "1.33", strict=True) == "1.33"


@pytest.mark.parametrize(
    "arguments",
    [COMPOSE["redis"]["command"], container("base/StatefulSet/moodwire-redis")["args"]],
    ids=["compose", "kubernetes"],
)
async def test_redis_starts_with_our_arguments_and_cannot_lose_state(arguments, tmp_path):
    with RedisServer(tmp_path, *(word.replace("$(REDISCLI_AUTH)", "pw") for word in arguments[1:])) as server:
        url = server.url.replace("//", "//:pw@") if "--requirepass" in arguments else server.url
        store = RedisStore(url)
        assert await store.risks() == []
        await store.close()
        with redis.Redis.from_url(url) as client:
            assert client.config_get("appendfsync") == {"appendfsync": "always"}


def test_compose_passes_on_each_of_serves_tokens_and_secrets():
    secrets = {it.envvar for it in command("serve").params if it.name.endswith(("token", "secret"))}
    assert secrets and secrets <= COMPOSE["serve"]["environment"].keys()


@pytest.mark.skipif("KAFKA_VERSION" in os.environ, reason="another release is being tried")
def test_compose_has_the_kafka_that_the_tests_run_on():
    assert COMPOSE["kafka"]["image"] == f"apache/kafka:{kafka_cluster.VERSION}"


def test_compose_publishes_ports_on_loopback_only():
    ports = [port for service in COMPOSE.values() for port in service.get("ports", [])]
    assert ports and all(port.startswith("127.0.0.1:") for port in ports)


def test_the_autoscaler_watches_the_workers_own_group_and_topic():
    (trigger,) = OBJECTS["kubernetes/ScaledObject/moodwire-worker"]["spec"]["triggers"]
    kafka = Kafka(OBJECTS["base/ConfigMap/moodwire"]["data"]["MOODWIRE_KAFKA"])
    watched = [trigger["metadata"][name] for name in ("bootstrapServers", "topic", "consumerGroup")]
    assert watched == [kafka.servers, kafka.topic(MESSAGES), kafka.worker_group]


def test_the_image_is_built_from_what_exists_and_does_not_run_as_root():
    sources = [
        name for line in re.findall(r"^COPY (?!--)(.+)", DOCKERFILE, re.M) for name in line.split()[:-1]
    ]
    allowed = (DEPLOY / "Dockerfile.dockerignore").read_text().split()
    assert [name for name in sources if not Path(ROOT, name).exists() or f"!{name}" not in allowed] == []
    assert re.findall(r"^USER (.+)", DOCKERFILE, re.M) == ["10001"]
    (warm_up,) = re.findall(r"^RUN moodwire replay (.+) >", DOCKERFILE, re.M)
    assert command("replay").make_context("replay", warm_up.split()).params["device"] == "cpu"
