import base64
import hmac
import json

import pytest

from agent.errors import UserError
from agent.inputs.platforms import PLATFORMS
from tests.support.destinations import SECRET, context, destination_at, parcel, request_for

URL = "https://example.com/a-secret-path"


async def test_a_webhook_carries_the_event_signed_as_the_standard_says():
    _, _, headers, body = await request_for("webhook", event := parcel())
    signed = f"{event.id}.{headers['webhook-timestamp']}.".encode() + event.json
    digest = hmac.digest(base64.b64decode(SECRET.removeprefix("whsec_")), signed, "sha256")
    assert (body, headers["webhook-id"]) == (event.json, event.id)
    assert headers["webhook-signature"] == "v1," + base64.b64encode(digest).decode()


@pytest.mark.parametrize("secret", ["hunter2", "whsec_c2hvcnQ=", "whsec_" + "é" * 40])
def test_a_weak_or_garbled_secret_is_refused_without_being_shown(secret):
    with pytest.raises(UserError, match="24 or more bytes") as refusal:
        destination_at("webhook", URL, webhook_secret=secret)
    assert secret not in str(refusal.value)


@pytest.mark.parametrize("url", ["example.com/hook", "ftp://example.com", "https://", "https://a:99999/"])
def test_a_url_that_cannot_work_is_refused_at_the_start(url):
    with pytest.raises(UserError, match="URL must look like"):
        destination_at("slack", url)


def test_a_sinks_name_gives_away_no_secret():
    sink = destination_at("slack", "https://me:password@example.com/a-secret-path")
    assert "example.com" in sink.name
    assert not any(secret in sink.name + repr(sink) for secret in ("password", "secret-path"))


async def test_nothing_from_a_chat_is_markup_in_slack():
    hostile = "<!channel> @here <https://example.com|click> *a* & b"
    event = parcel(conversation=hostile, text=hostile, speaker=hostile)
    body = (await request_for("slack", event, context("https://mood.example.com"))).body
    post = json.loads(body)
    headline, quote, footer = post["blocks"]

    assert body.count(b"<") == 1  # our own link
    assert post["mrkdwn"] is False
    assert {text["type"] for text in (headline["text"], quote["text"], footer["elements"][0])} == {
        "plain_text"
    }
    assert "“&lt;!channel&gt; @here &lt;https://example.com|click&gt; *a* &amp; b”" in quote["text"]["text"]
    assert footer["elements"][1]["text"].startswith(
        "<https://mood.example.com/#conversation=%3C%21channel%3E"
    )


async def test_a_deleted_quote_leaves_no_empty_block_for_slack_to_refuse():
    event = parcel(text="")
    post = json.loads((await request_for("slack", event)).body)
    assert [block["type"] for block in post["blocks"]] == ["section", "context"]


@pytest.mark.parametrize(
    ("conversation", "message", "link"),
    [
        ("slack:C1", "17.001", "https://slack.com/archives/C1/p17001|Open in Slack"),
        (
            "slack:C1:16.5",
            "17.001",
            "https://slack.com/archives/C1/p17001?thread_ts=16.5&amp;cid=C1|Open in Slack",
        ),
        ("telegram:-1001234567890:7", "41", "https://t.me/c/1234567890/7/41|Open in Telegram"),
        ("discord:9:8", "7", "https://discord.com/channels/9/8/7|Open in Discord"),
        (
            "chatwoot:1:42",
            "7",
            "https://desk.example/app/accounts/1/conversations/42?messageId=7|Open in Chatwoot",
        ),
        ("telegram:7001", "41", None),
        ("telegram:-100123", "41", None),
        ("discord:9:8", "7|<!channel>", None),
        ("ticket-7", "1", None),
    ],
)
async def test_an_alert_in_slack_links_to_its_message_where_there_is_a_link(conversation, message, link):
    settings = {
        "slack": {"slack_signing_secret": "s"},
        "telegram": {"telegram_secret": "s"},
        "discord": {"discord_bot_token": "s"},
        "chatwoot": {"chatwoot_secret": "s", "chatwoot_url": "https://desk.example"},
    }
    lent = context(**{name: PLATFORMS[name].settings(**given).account() for name, given in settings.items()})
    post = json.loads((await request_for("slack", parcel(conversation, message_id=message), lent)).body)
    assert [it["text"] for it in post["blocks"][-1]["elements"][1:]] == ([f"<{link}>"] if link else [])
