"""Each platform's client, with its real library, against a server on loopback."""

import asyncio
import contextlib
import time
from datetime import UTC, datetime

import pytest
import yaml
from aiohttp import web
from prometheus_client import REGISTRY
from structlog.testing import capture_logs

from agent.engine.controls import Tick, encode_input
from agent.history import timers
from agent.history.database import History
from agent.history.marks import mark, set_mark
from agent.inputs import catching_up
from agent.inputs.discord import client as discord_client
from agent.inputs.platforms import PLATFORMS
from agent.inputs.slack import client as slack_client
from agent.monitoring.outage import Unavailable
from agent.serving.connections import PlatformConnection
from agent.serving.local_pipeline import LocalPipeline
from agent.web.service import Service
from tests.support.platforms import discord, slack, telegram
from tests.support.processes import PATIENCE, ROOT

pytestmark = pytest.mark.filterwarnings("ignore:Please use 'Bot")  # pytest undoes the client's own filter

SERVERS = {"slack": slack.Slack, "telegram": telegram.Telegram, "discord": discord.Discord}
every_platform = pytest.mark.parametrize("rig", SERVERS, indirect=True)


def on(*platforms):
    return pytest.mark.parametrize("rig", platforms, indirect=True)


async def until(condition):
    async with asyncio.timeout(PATIENCE):
        while not (await result if asyncio.iscoroutine(result := condition()) else result):
            await asyncio.sleep(0.01)


class Storage(LocalPipeline):
    """Messages are stored and never analysed."""

    is_away, refusals = False, 0

    async def submit(self, *arguments):
        if self.is_away:
            self.refusals += 1
            raise Unavailable("the disk is full")
        await super().submit(*arguments)


class Rig:
    def __init__(self, name, server, history):
        self.name, self.server, self.history = name, server, history
        self.storage, self.task = Storage(history, lambda _alert: (), engine=None), None

    async def start(self, state="connected", **settings):
        account = PLATFORMS[self.name].settings(**self.server.settings | settings).account()
        service = Service(self.history, self.storage, 10_000, "token", {self.name: account})
        self.service, self.status = service, service.platforms[self.name]
        self.task = asyncio.create_task(PlatformConnection(service, self.name, 0.01).run(account.client))
        await until(lambda: self.status.state == state)

    async def kill(self):
        if self.task:
            self.task.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await self.task

    async def catch_up(self, **settings):
        await self.start(**settings)
        await until(lambda: not self.service.unheard_platforms)

    async def begin_gap(self):
        """All that has been said is stored, and lies before it."""
        await self.kill()
        await self.history.write(set_mark, f"read until:{self.name}", time.time())
        await asyncio.sleep(0.002)  # Discord's ids count milliseconds

    async def texts(self, conversation=None):
        query = (
            "SELECT text FROM messages JOIN conversations USING (key) WHERE conversations.id = ? ORDER BY seq"
        )
        wanted = conversation or self.server.conversation
        return await self.history.read(lambda db: [row[0] for row in db.execute(query, (wanted,))])

    async def holds(self, *texts, conversation=None):
        """Once the last has come, there must be exactly these."""

        async def has_come():
            return texts[-1] in await self.texts(conversation)

        await until(has_come)
        assert await self.texts(conversation) == list(texts)


@pytest.fixture
async def rig(request, tmp_path, monkeypatch):
    monkeypatch.setattr(discord_client, "_SECONDS_BETWEEN_GUILDS", 0.2)
    monkeypatch.setattr(discord_client._Bot, "before_identify_hook", lambda *_, **__: asyncio.sleep(0))
    for name in (
        "HTTP_PROXY",
        "HTTPS_PROXY",
        "http_proxy",
        "https_proxy",
    ):  # Slack's library has no exceptions
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(slack_client, "_SECONDS_BETWEEN_CHECKS", 0.02)
    with SERVERS[request.param]() as server:
        rig = Rig(request.param, server, History(tmp_path / "board.sqlite3"))
        yield rig
        await rig.kill()
    await rig.history.close()


@every_platform
async def test_messages_are_stored_in_order_and_an_edit_replaces_its_text(rig):
    await rig.start()
    secret, *_ = [rig.server.say(text) for text in ("my password is hunter2", *map(str, range(30)))]
    rig.server.edit(secret, "my password is gone")
    rig.server.say("last")
    await rig.holds("my password is gone", *map(str, range(30)), "last")
    assert (rig.status.problem, bool(rig.status.last_message)) == (None, True)
    assert REGISTRY.get_sample_value("moodwire_platform_connected", {"platform": rig.name}) == 1


@every_platform
async def test_a_kill_between_receiving_and_storing_loses_nothing_and_doubles_nothing(rig):
    await rig.start()
    rig.server.say("one")
    await rig.holds("one")
    rig.storage.is_away = True
    rig.server.say("two")
    await until(lambda: rig.storage.refusals)
    await rig.kill()
    rig.server.say("three")

    rig.storage.is_away = False
    await rig.start()
    rig.server.say("four")
    await rig.holds("one", "two", "three", "four")


@on("slack", "telegram")
async def test_only_what_is_stored_is_acknowledged(rig):
    unacknowledged = lambda: rig.server.unacknowledged if rig.name == "slack" else rig.server.unconfirmed  # noqa: E731
    await rig.start()
    rig.storage.is_away = True
    rig.server.say("one")
    await until(lambda: rig.storage.refusals > 1)
    assert len(unacknowledged()) == 1
    if rig.name == "slack":
        rig.server.retry()
    rig.storage.is_away = False
    await until(lambda: not unacknowledged())
    assert await rig.texts() == ["one"]


@every_platform
async def test_a_wrong_token_gets_one_line_that_names_the_setting_and_not_the_token(rig):
    setting, token = f"{rig.name}_bot_token", "7:a-wrong-token"
    with capture_logs() as lines:
        await rig.start("refused", **{setting: token})
        await until(lambda: len(rig.server.calls) > 3)
    [line] = lines
    assert f"set MOODWIRE_{setting.upper()}" in line["event"] == rig.status.problem
    assert token not in str(line)


@every_platform
async def test_a_platform_that_cannot_be_reached_is_tried_again(rig):
    first = {"slack": "auth.test", "telegram": "getMe", "discord": "@me"}[rig.name]
    rig.server.failures[first] = ["drop"] * 4 + [web.Response(status=503, text="<html>Away</html>")]
    with capture_logs() as lines:
        await rig.start()
    assert {line["state"] for line in lines if "state" in line} == {"connecting", "connected"}
    assert "token-for-tests" not in str(lines)


@on("slack", "discord")
async def test_a_first_start_reads_nothing_from_before_it(rig):
    rig.server.say("last week", age=7 * 86400, is_sent=False)
    rig.server.say("just before", age=5, is_sent=False)
    await rig.start()
    rig.server.say("now")
    await rig.holds("now")


@on("slack", "discord")
async def test_a_long_gap_is_read_page_by_page_through_rate_limits_for_up_to_a_day(rig):
    await rig.history.write(set_mark, f"read until:{rig.name}", time.time() - 3 * 86400)
    rig.server.say("too old", age=2 * 86400, is_sent=False)
    for number in range(250):
        rig.server.say(str(number), age=3600 - number, is_sent=False)
    rig.server.failures = {
        "conversations.history": [slack.rate_limit("0")],
        "messages": [discord.rate_limit(0.1)],
    }
    await rig.start()
    rig.server.say("live")
    await rig.holds(*map(str, range(250)), "live")


@on("slack", "discord")
async def test_what_was_deleted_or_edited_in_a_gap_goes_and_the_rest_stays(rig):
    await rig.catch_up()
    first, _, secret, last = [rig.server.say(text) for text in ("one", "two", "hunter2", "four")]
    await rig.holds("one", "two", "hunter2", "four")
    await rig.begin_gap()
    rig.server.delete_unheard(first)
    rig.server.delete_unheard(last)
    rig.server.edit(secret, "gone")
    await rig.catch_up()
    assert await rig.texts() == ["", "two", "gone", ""]


@on("slack")
async def test_slack_threads_lose_what_was_deleted_in_a_gap_unless_they_cannot_be_read(rig):
    await rig.catch_up()
    posts = [rig.server.say(text) for text in "abc"]
    replies = [rig.server.say("reply", thread=post) for post in posts]
    threads = [f"slack:C01HELP:{post['ts']}" for post in posts]
    await rig.holds("c", "reply", conversation=threads[2])
    await rig.begin_gap()
    for post in (replies[0], posts[1], replies[2], posts[2]):
        rig.server.delete_unheard(post)

    refusal = {"ok": False, "error": "access_denied"}
    rig.server.failures["conversations.replies"] = [web.json_response(refusal) for _ in threads]
    await rig.catch_up()
    assert [(await rig.texts(thread))[1] for thread in threads] == ["reply"] * 3

    await rig.kill()
    await rig.catch_up()
    assert [await rig.texts(thread) for thread in threads] == [["a", ""], ["", "reply"], ["", ""]]
    assert await rig.texts() == ["a", "", ""]


@on("discord")
@pytest.mark.parametrize("may_read_history", [True, False])
async def test_discord_takes_nothing_for_deleted_that_its_history_does_not_show(rig, may_read_history):
    await rig.catch_up()
    thread = rig.server.open_thread("a thread", id=rig.server.say("first")["id"])
    rig.server.say("reply", thread)
    await rig.holds("first", "reply", conversation=(conversation := f"discord:{discord.GUILD}:{thread}"))
    await rig.begin_gap()
    rig.server.may_read_history = may_read_history
    await rig.catch_up()
    assert (await rig.texts(), await rig.texts(conversation)) == (["first"], ["first", "reply"])


@on("discord")
async def test_a_discord_role_makes_an_agent_in_a_gap_too(rig):
    rig.server.roles = [discord.STAFF]
    await rig.begin_gap()
    rig.server.say("one", is_sent=False)
    rig.server.say("two", is_sent=False)
    await rig.catch_up(discord_agents=frozenset({discord.STAFF}))
    rig.server.say("live")
    await rig.holds("one", "two", "live")
    roles = await rig.history.read(lambda db: [row[0] for row in db.execute("SELECT role FROM messages")])
    assert (roles, rig.server.calls.count("801")) == (["agent"] * 3, 1)


@every_platform
async def test_nobody_counts_as_waiting_on_a_platform_until_what_was_missed_is_stored(rig):
    async def due():
        ticks = await rig.history.read(timers.due, 1, rig.service.unheard_platforms)
        return {tick.conversation_id for tick in ticks.values()}

    for conversation in (rig.server.conversation, "from the API"):
        tick = encode_input(Tick(conversation, "m1", datetime.now(UTC)))
        await rig.history.write(
            lambda db, it: db.execute("INSERT INTO timers VALUES (NULL, '', 0, ?)", it), [tick]
        )
    await rig.begin_gap()
    rig.server.say("the answer")
    rig.storage.is_away = True
    await rig.start()
    await until(lambda: rig.storage.refusals)
    assert await due() == {"from the API"}
    rig.storage.is_away = False
    await until(lambda: not rig.service.unheard_platforms)
    assert (await rig.texts(), len(await due())) == (["the answer"], 2)


@on("discord")
async def test_a_purge_of_many_messages_rewrites_the_database_once(rig):
    await rig.catch_up()
    ids = [rig.server.say(f"spam {number}")["id"] for number in range(20)]
    await rig.holds(*(f"spam {number}" for number in range(20)))
    statements = []
    await rig.history.read(lambda db: db.set_trace_callback(statements.append))
    place = {"guild_id": discord.GUILD, "channel_id": discord.GENERAL}
    rig.server.dispatch("MESSAGE_DELETE_BULK", {**place, "ids": ids})
    await until(lambda: "VACUUM" in statements)
    rig.server.say("last")
    await rig.holds(*[""] * 20, "last")
    assert statements.count("VACUUM") == 1
    assert not any(b"spam" in file.read_bytes() for file in rig.history.path.parent.iterdir())


@on("telegram")
async def test_a_message_that_breaks_its_reader_holds_up_no_other(rig, monkeypatch):
    monkeypatch.setattr("agent.inputs.telegram.mapping.emojize", lambda text: {"one": "one"}[text])
    rig.server.say("hunter2")
    rig.server.say("one")
    with capture_logs() as lines:
        await rig.start()
        await rig.holds("one")
    assert "KeyError" in str(lines)
    assert "hunter2" not in str(lines)


@on("slack", "discord")
async def test_the_position_moves_on_only_while_everything_is_stored(rig, monkeypatch):
    monkeypatch.setattr(catching_up, "_SECONDS_TO_NOTICE_A_LOSS", 0.02)
    monkeypatch.setattr(catching_up, "_CLOCK_ERROR", 0)

    async def is_past(moment):
        return await rig.history.read(mark, f"read until:{rig.name}") > moment

    await rig.start()
    rig.storage.is_away = True
    rig.server.say("one")
    await until(lambda: rig.storage.refusals)
    received = time.time()
    await until(lambda: rig.storage.refusals > 3)
    assert not await is_past(received)
    rig.storage.is_away = False
    await until(lambda: is_past(received))


@on("slack", "discord")
async def test_a_flood_that_cannot_be_stored_takes_bounded_memory_and_is_read_later(rig, monkeypatch):
    monkeypatch.setattr(catching_up, "_MOST_WAITING", 3)
    await rig.start()
    rig.storage.is_away = True
    for number in range(20):
        rig.server.say(str(number))
    await until(lambda: rig.storage.refusals > 1)
    rig.storage.is_away = False
    await rig.holds(*map(str, range(20)))


@on("slack")
@pytest.mark.parametrize("how", ["dropped", "refreshed"])
async def test_slack_reconnects_and_catches_up_on_posts_old_threads_and_edits(rig, how):
    await rig.start()
    first, second = rig.server.say("first"), rig.server.say("hunter2")
    await rig.holds("first", "hunter2")
    await rig.history.write(set_mark, "read until:slack", time.time())
    await rig.kill()
    await rig.start()

    rig.server.failures["auth.test"] = [web.Response(status=502)] * 1000
    rig.server.drop() if how == "dropped" else rig.server.push({"type": "disconnect", "reason": "warning"})
    await until(lambda: "auth.test" in rig.server.calls[-1] and rig.status.state == "connecting")
    rig.server.say("a reply", thread=first)
    rig.server.edit(second, "gone")
    rig.server.say("missed")
    rig.server.failures.clear()
    await rig.holds("first", "gone", "missed")
    await rig.holds("first", "a reply", conversation=f"slack:C01HELP:{first['ts']}")


@on("slack")
async def test_slack_names_the_missing_scope_the_wrong_kind_of_token_and_socket_mode(rig):
    async def problem(state, **settings):
        await rig.start(state, **settings)
        await rig.kill()
        return rig.status.problem

    assert "MOODWIRE_SLACK_APP_TOKEN" in await problem("refused", slack_app_token=slack.BOT_TOKEN)
    assert "MOODWIRE_SLACK_APP_TOKEN" in await problem("refused", slack_app_token=None)
    assert "MOODWIRE_SLACK_BOT_TOKEN" in await problem("connected", slack_bot_token=None)
    rig.server.scopes.remove("users:read")
    assert (await problem("connected")).startswith("add users:read to the bot's scopes")
    rig.server.is_socket_mode_on = False
    assert "Socket Mode is off" in await problem("refused")
    rig.server.scopes = ["incoming-webhook"]
    assert "add channels:history" in await problem("refused")


def test_the_slack_manifest_asks_for_what_the_client_needs():
    manifest = yaml.safe_load((ROOT / "examples" / "slack-app-manifest.yaml").read_text())
    assert set(manifest["oauth_config"]["scopes"]["bot"]) == {*slack_client._SCOPES, "incoming-webhook"}
    assert manifest["settings"]["socket_mode_enabled"]


@on("telegram")
async def test_telegram_obeys_a_rate_limit_and_passes_over_what_it_cannot_read(rig):
    rig.server.failures["getUpdates"] = ["drop", telegram.error(429, "Too Many Requests", retry_after=1)]
    started = time.monotonic()
    await rig.start()
    assert time.monotonic() - started >= 1
    rig.server.add(message={"message_id": "not a number"})
    rig.server.say("one")
    await rig.holds("one")
    await until(lambda: not rig.server.unconfirmed)


@on("telegram")
@pytest.mark.parametrize(
    ("description", "advice"),
    [
        ("Conflict: can't use getUpdates method while webhook is active", "deleteWebhook"),
        ("Conflict: terminated by other getUpdates request", "another program"),
    ],
)
async def test_telegram_says_who_else_reads_the_bot_and_recovers_when_they_stop(rig, description, advice):
    rig.server.has_privacy = True
    rig.server.failures["getUpdates"] = [telegram.error(409, description) for _ in range(100)]
    await rig.start("refused")
    assert advice in rig.status.problem
    rig.server.failures.clear()
    await until(lambda: rig.status.state == "connected")
    assert "/setprivacy" in rig.status.problem


@on("discord")
@pytest.mark.parametrize("is_resumable", [True, False])
async def test_discord_resumes_a_session_or_else_reads_channels_and_threads(rig, is_resumable):
    await rig.start()
    rig.server.say("one")
    await rig.holds("one")
    rig.server.drop(is_resumable)
    rig.server.say("two")
    rig.server.say("not for the bot", discord.LOCKED, is_sent=False)
    rig.server.say("in a thread", thread := rig.server.open_thread("a thread"))
    await rig.holds("one", "two")
    await rig.holds("in a thread", conversation=f"discord:{discord.GUILD}:{thread}")
    await until(lambda: rig.status.state == "connected")
    assert (rig.server.calls.count("identify") == 1) == is_resumable


@on("discord")
async def test_a_discord_forum_post_is_a_conversation_tagged_with_its_forum(rig):
    await rig.start()
    post = rig.server.open_thread("Cannot sign in", discord.FORUM, applied_tags=[discord.BUG])
    rig.server.say("It says no", post, message_id=post)
    await rig.holds("It says no", conversation=f"discord:{discord.GUILD}:{post}")
    tags = await rig.history.read(lambda db: db.execute("SELECT tags FROM conversations").fetchone()[0])
    assert yaml.safe_load(tags) == {"server": "Acme", "channel": "help", "labels": "bug"}


@on("discord")
async def test_discord_names_the_missing_intent_and_then_the_link_that_adds_the_bot(rig):
    rig.server.may_read_content = rig.server.is_in_a_server = False
    await rig.start("refused")
    assert "Message Content Intent" in rig.status.problem
    assert "identify" not in rig.server.calls
    rig.server.may_read_content = True
    await until(lambda: rig.status.state == "connected")
    assert "https://discord.com/oauth2/authorize?client_id=800" in rig.status.problem


@on("slack")
async def test_an_edit_that_overtakes_the_retry_of_its_slack_post_still_holds(rig):
    await rig.start()
    await until(lambda: rig.server.calls.count("conversations.history") == 2)
    post = rig.server.say("hunter2", is_sent=False)
    retry = {**post, "channel": "C01HELP"}
    rig.server.edit(post, "gone")
    rig.server.send(retry)
    rig.server.say("last")
    await rig.holds("gone", "last")


@on("slack")
async def test_a_slack_channel_whose_history_is_refused_holds_up_nothing(rig):
    rig.server.failures["conversations.history"] = [
        web.json_response({"ok": False, "error": "ekm_access_denied"})
    ]
    await rig.start()
    rig.server.say("one")
    await rig.holds("one")
    assert rig.server.calls.count("apps.connections.open") == 1


@on("discord")
async def test_discord_starts_anew_when_it_cannot_resume_for_long(rig, monkeypatch):
    monkeypatch.setattr(discord_client, "_SECONDS_TO_RESUME", 0.05)
    monkeypatch.setattr("discord.client.ExponentialBackoff.delay", lambda _: 1000)
    await rig.start()
    rig.server.failures["gateway"] = [web.Response(status=502)]
    rig.server.drop()
    rig.server.say("one")
    await rig.holds("one")
