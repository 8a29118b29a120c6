import json
from datetime import UTC, datetime

import pytest

from agent.engine.messages import Message
from agent.inputs.platform import Account, Deletion, News
from agent.inputs.slack import live as slack
from agent.inputs.slack.names import SlackNames
from tests.support import payloads
from tests.support.destinations import parcel, request_for
from tests.support.endpoints import Endpoint
from tests.support.payloads import TS

ACCOUNT = Account("secret", agents=frozenset({"U01SAM"}), ticket_channels=frozenset({"C02HELP"}))
PARENT = "1767600000.000200"


def read(account=ACCOUNT, **event):
    return slack.read(payloads.slack(**event), account)


def test_a_channel_post_is_a_users_message():
    time = datetime(2026, 1, 5, 10, 0, 0, 100, UTC)
    tags = {"channel": "C01", "channel_id": "C01"}
    assert read().messages == [
        Message("slack:C01", TS, "U01ANA", "You charged me twice!", "user", time, "U01ANA", tags)
    ]


@pytest.mark.parametrize(
    ("event", "conversation"),
    [
        ({"thread_ts": PARENT}, f"slack:C01:{PARENT}"),
        ({"thread_ts": PARENT, "subtype": "thread_broadcast"}, f"slack:C01:{PARENT}"),
        ({"channel": "D01", "channel_type": "im"}, "slack:D01"),
        ({"subtype": "file_share", "files": [{"id": "F1"}]}, "slack:C01"),
        ({"channel": "C02HELP"}, f"slack:C02HELP:{TS}"),
        ({"channel": "C02HELP", "thread_ts": PARENT}, f"slack:C02HELP:{PARENT}"),
    ],
)
def test_threads_and_channels_are_conversations(event, conversation):
    assert read(**event).messages[0].conversation_id == conversation


@pytest.mark.parametrize(
    ("event", "speaker", "role"),
    [
        ({"user": "U01SAM"}, "U01SAM", "agent"),
        ({"user": "U01APP", "bot_id": "B02", "app_id": "A02"}, "U01APP", "bot"),
        ({"user": None, "bot_id": "B02", "subtype": "bot_message"}, "B02", "bot"),
        ({"user": "USLACKBOT"}, "USLACKBOT", "bot"),
        ({"text": "[moodwire] is wrong about me"}, "U01ANA", "user"),
    ],
)
def test_people_get_their_roles(event, speaker, role):
    (message,) = read(**event).messages
    assert (message.speaker, message.role) == (speaker, role)


@pytest.mark.parametrize(
    "event",
    [
        {"subtype": "channel_join", "text": "<@U01ANA> has joined the channel"},
        {"subtype": "channel_topic", "topic": "Billing"},
        {"subtype": "message_changed", "user": None, "message": {"ts": TS, "text": "x", "attachments": [{}]}},
        {"type": "app_mention"},
        {"type": "channel_created", "channel": {"id": "C09", "name": "new"}, "ts": None},
        {"type": "user_change", "user": {"id": "U01ANA"}},
        {"subtype": "bot_message", "bot_id": "B01", "app_id": "A01OURS"},
    ],
)
def test_joins_previews_other_events_and_our_apps_posts_are_not_messages(event):
    assert read(**event) == News()


async def test_our_alert_is_no_message_even_when_another_apps_webhook_posted_it():
    post = json.loads((await request_for("slack", parcel())).body)
    assert read(subtype="bot_message", user=None, bot_id="B07", text=post["text"]) == News()


def test_the_url_check_is_echoed():
    body = json.dumps({"token": "unused", "challenge": "abc123", "type": "url_verification"}).encode()
    assert slack.read(body, ACCOUNT).reply == {"challenge": "abc123"}


def test_a_deleted_reply_is_erased_from_its_thread():
    news = slack.read(payloads.slack_deletion(TS, thread_ts=PARENT), ACCOUNT)
    assert news == News(deletions=[Deletion(f"slack:C01:{PARENT}", TS)])


def test_a_deleted_post_is_erased_wherever_it_was_filed_with_or_without_replies():
    tombstone = {"subtype": "tombstone", "text": "This message was deleted.", "ts": TS, "thread_ts": TS}
    expected = News(deletions=[Deletion("slack:C01", TS), Deletion(f"slack:C01:{TS}", TS)])
    assert slack.read(payloads.slack_deletion(TS), ACCOUNT) == expected
    assert read(subtype="message_changed", ts="1767607999.000900", message=tombstone) == expected


def test_a_members_name_is_looked_up_once():
    user = {"ok": True, "user": {"id": "U01ANA", "profile": {"display_name": "", "real_name": "Ana Lima"}}}
    with Endpoint(lambda _: (200, {}, json.dumps(user).encode())) as api:
        account = Account("secret", name_of=SlackNames("xoxb-1", api.url, seconds_to_answer=60))
        speakers = [read(account).messages[0].speaker for _ in range(2)]
    assert speakers == ["Ana Lima (U01ANA)"] * 2
    (request,) = [each for each in api.received if "U01ANA" in each.path]
    assert request.path.endswith("/users.info?user=U01ANA")
    assert request.headers["authorization"] == "Bearer xoxb-1"


@pytest.mark.parametrize("answer", [(200, {}, b'{"ok": false, "error": "missing_scope"}'), 502])
def test_a_failed_look_up_costs_only_the_name_and_is_not_repeated_at_once(answer):
    with Endpoint(lambda _: answer) as api:
        account = Account("secret", name_of=SlackNames("xoxb-1", api.url, seconds_to_answer=60))
        assert [read(account, user=user).messages[0].speaker for user in ("U1", "U2")] == ["U1", "U2"]
    assert len(api.received) == 1
