import base64
import hmac
import json

import pytest

from agent.alerts.slack import slack_destination
from agent.alerts.webhook import new_secret, webhook_destination
from agent.errors import UserError
from tests.support.histories import Script

URL = "https://example.com/a-secret-path"


def alert_event(conversation="c1", text="Awful", speaker="ana"):
    return Script().say(conversation, text, "anger", speaker=speaker, alert="critical").events[-1][0]


def test_a_webhook_carries_the_event_signed_as_the_standard_says():
    secret, event = new_secret(), alert_event()
    headers, body = webhook_destination(URL, secret).write(event.id, event.json)
    signed = f"{event.id}.{headers['webhook-timestamp']}.".encode() + event.json
    digest = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
    assert (body, headers["webhook-id"]) == (event.json, event.id)
    assert headers["webhook-signature"] == "v1," + base64.b64encode(digest).decode()


@pytest.mark.parametrize("secret", ["hunter2", "whsec_c2hvcnQ=", "whsec_" + "é" * 40])
def test_a_weak_or_garbled_secret_is_refused_without_being_shown(secret):
    with pytest.raises(UserError, match="24 or more bytes") as refusal:
        webhook_destination(URL, secret)
    assert secret not in str(refusal.value)


@pytest.mark.parametrize("url", ["example.com/hook", "ftp://example.com", "https://", "https://a:99999/"])
def test_a_url_that_cannot_work_is_refused_at_the_start(url):
    with pytest.raises(UserError, match="URL must look like"):
        slack_destination(url)


def test_a_sinks_name_gives_away_no_secret():
    sink = slack_destination("https://me:password@example.com/a-secret-path")
    assert "example.com" in sink.name
    assert not any(secret in sink.name + repr(sink) for secret in ("password", "secret-path"))


def test_nothing_from_a_chat_is_markup_in_slack():
    hostile = "<!channel> @here <https://example.com|click> *a* & b"
    event = alert_event(conversation=hostile, text=hostile, speaker=hostile)
    body = slack_destination(URL, "https://mood.example.com").write(event.id, event.json).body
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


def test_a_deleted_quote_leaves_no_empty_block_for_slack_to_refuse():
    event = alert_event(text="")
    post = json.loads(slack_destination(URL).write(event.id, event.json).body)
    assert [block["type"] for block in post["blocks"]] == ["section", "context"]
