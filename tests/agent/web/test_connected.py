"""A real `serve` between every platform and every kind of destination."""

import contextlib
import json
import subprocess
import sys

import httpx

from tests.support import payloads
from tests.support.endpoints import Endpoint
from tests.support.platforms import chatwoot, discord, slack, telegram
from tests.support.processes import environment
from tests.support.serving import Serve


def test_chats_come_in_through_a_kill_and_their_alerts_go_down_their_routes(tmp_path, tiny_bundle, rules):
    with contextlib.ExitStack() as stack:
        chats = [stack.enter_context(it()) for it in (slack.Slack, telegram.Telegram, discord.Discord)]
        desk, general, everything = map(stack.enter_context, (chatwoot.Chatwoot(), Endpoint(), Endpoint()))
        (routes := tmp_path / "routes.toml").write_text(
            '[[routes]]\nname = "general"\nslack = "$MOODWIRE_TEST_URL"\ntags = {channel = "general"}\n'
            '[[routes]]\nname = "desk"\nchatwoot = "$MOODWIRE_CHATWOOT_URL"\ntags = {inbox = "Website"}\n'
        )
        settings = {name: value for chat in chats for name, value in chat.settings.items()}
        settings |= {
            "chatwoot_secret": payloads.SECRET,
            "chatwoot_url": desk.url,
            "chatwoot_token": chatwoot.TOKEN,
        }
        settings |= {"routes": routes, "test_url": general.url, "webhook_url": everything.url}
        serve = stack.enter_context(Serve(tmp_path, model=tiny_bundle, rules=rules, **settings))

        states = dict.fromkeys(("slack", "telegram", "discord"), "connected") | {"chatwoot": "webhook"}
        serve.wait_for(lambda: serve.http.get("/readyz").json()["platforms"] == states, "the connections")
        assert 'moodwire_platform_connected{platform="discord"} 1.0' in serve.http.get("/metrics").text
        for number in range(6):
            for chat in chats:
                chat.say(f"text {number}")
            if number == 3:
                serve.kill()
        serve.start()
        for chat in chats:
            texts = [line["text"] for line in serve.analysed(chat.conversation, 6)["messages"]]
            assert texts == [f"text {number}" for number in range(6)]

        def send(**fields):
            body = payloads.chatwoot(conversation={"id": 42}, **fields)
            serve.http.post("/hooks/chatwoot", content=body, headers=payloads.proof("chatwoot", body))

        send()
        [note] = serve.wait_for(lambda: desk.messages, "the note")
        send(id=346, **note)
        assert len(serve.conversation(desk.conversation)["messages"]) == 1
        assert (desk.labels, desk.priority) == (["vip", "moodwire"], "high")

        subjects = lambda: {json.loads(it.body)["subject"] for it in everything.received}  # noqa: E731
        serve.wait_for(lambda: len(subjects()) == 4 and general.received, "the alerts")
        assert all(b"https://discord.com/channels/900/901/" in it.body for it in general.received)
        assert all(it["last_message"] for it in serve.http.get("/v1/platforms").json()["platforms"])
        assert httpx.post(f"{serve.url}/hooks/slack", trust_env=False).status_code == 404
        assert serve.stop() == 0
    assert not any(
        word in serve.log for word in ("for-tests", "secret-path", "Traceback", "Warning", "Unclosed")
    )


def test_no_platforms_library_is_imported_until_its_token_is_given():
    code = (
        "import sys, agent.cli.serve, agent.serving.server;"
        "print({'slack_sdk', 'telegram', 'discord'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], env=environment(), text=True) == "set()\n"
