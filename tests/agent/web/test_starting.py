import json
import socket
import sys

import pytest

from tests.support.destinations import SECRET, attempt, destination_at, parcel
from tests.support.endpoints import Endpoint
from tests.support.processes import HOST, ROOT, Process, environment, free_port, is_listening, run_moodwire
from tests.support.serving import Serve, message


def refusal(tmp_path, **settings):
    result = run_moodwire("serve", **{"data_dir": tmp_path / "data", "port": 0, **settings})
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr.splitlines()[-1]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"kafka": f"{HOST}:1"}, "give both --kafka and --redis"),
        ({"token": "two words"}, "ASCII without spaces"),
        ({"webhook_url": "example.com"}, "webhook URL must look like"),
    ],
)
def test_a_wrong_setting_is_one_clear_line(tmp_path, settings, cause):
    assert cause in refusal(tmp_path, **settings)


def test_a_taken_port_is_one_clear_line(tmp_path):
    with socket.create_server((HOST, 0)) as taken:
        assert "choose another --port" in refusal(tmp_path, port=taken.getsockname()[1])


def test_the_demo_plays_into_the_dashboard_and_leaves_nothing_behind(tmp_path, tiny_bundle, rules):
    with (
        Endpoint() as slack,
        Serve(
            tmp_path, "--demo", model=tiny_bundle, rules=rules, token=None, slack_webhook_url=slack.url
        ) as serve,
    ):
        assert b"Conversation demo:" in serve.wait_for(lambda: slack.received, "an alert in Slack")[0].body
        assert f"Sign in    {serve.sign_in_link}" in serve.log
        assert f"listening on http://{HOST}:" in serve.log
        assert "another `moodwire serve` is using" in refusal(tmp_path)
        with serve.stream("/v1/events", headers={"Last-Event-ID": "0"}) as frames:
            assert next(frames).data["subject"].startswith("demo:")
        page = serve.http.get("/", headers={"Authorization": ""})
        assert (page.status_code, page.headers["content-type"]) == (200, "text/html; charset=utf-8")
        assert "default-src 'self'" in page.headers["content-security-policy"]
    assert serve.process.returncode == 0
    assert not any(b"demo:" in path.read_bytes() for path in serve.data_dir.iterdir())


def test_an_idle_conversation_expires_from_a_running_server(tmp_path, stream_settings):
    with Serve(tmp_path, state_ttl="2s", **stream_settings) as serve:
        serve.send(message("c", 1, "giraffe"))
        serve.wait_for(lambda: serve.conversation("c") is None, "it to expire")
        serve.wait_for(
            lambda: not any(b"giraffe" in path.read_bytes() for path in serve.data_dir.iterdir()),
            "the text to go",
        )


async def test_the_example_consumer_acts_once_on_each_genuine_alert(tmp_path):
    port, alert = free_port(), parcel()
    command = [sys.executable, ROOT / "examples" / "alert_consumer.py", port]

    async def post(secret):
        return await attempt(
            destination_at("webhook", f"http://{HOST}:{port}/", webhook_secret=secret), alert
        )

    with Process(command, tmp_path / "log", environment(webhook_secret=SECRET)) as consumer:
        consumer.wait_for(lambda: is_listening(port), "the example to listen")
        assert (await post("whsec_" + "A" * 44)).status == 401
        assert [await post(SECRET), await post(SECRET)] == [None, None]
    acted_on = [json.loads(line) for line in consumer.log.splitlines() if line.startswith("{")]
    assert acted_on == [{"severity": "critical", "conversation_id": "c1", "summary": "ana shows anger."}]
