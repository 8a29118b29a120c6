"""Slack incoming webhooks. Nothing that a chat's members wrote is ever read as markup."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote
from xml.sax.saxutils import escape

import msgspec

from agent import settings
from agent.alerts.destination import Context, Destination, Post
from agent.inputs.platform import ALERT_MARK

_SIGNS = {"critical": "🚨", "warning": "⚠️", "info": "ℹ️"}
_TEXT_CHARACTERS = 3000  # Slack refuses a longer text in a block


@dataclass(frozen=True)
class Settings:
    slack_webhook_url: tuple[str, ...] = settings.urls("Post alerts to Slack.")

    def destinations(self, context: Context) -> list[Destination]:
        return [slack_destination(url, context.public_url) for url in self.slack_webhook_url]


def slack_destination(url: str, dashboard_url: str | None = None) -> Destination:
    def write(_event_id: str, event: bytes) -> Post:
        message = _message(msgspec.json.decode(event)["data"], dashboard_url)
        return Post({"content-type": "application/json"}, msgspec.json.encode(message))

    return Destination("slack", url, write, seconds_between_posts=1)


def _message(alert: dict[str, Any], dashboard_url: str | None) -> dict[str, Any]:
    headline = f"{_SIGNS.get(alert['severity'], '')} {alert['severity'].capitalize()}: {alert['summary']}"
    quotes = [f"{item['speaker']}: “{item['quote']}”" for item in alert["evidence"] if item["quote"]]
    footer = [_plain(f"Conversation {alert['conversation_id']} · rule {alert['rule']}")]
    if dashboard_url:
        link = f"{dashboard_url.rstrip('/')}/#conversation={quote(alert['conversation_id'], safe='')}"
        footer.append({"type": "mrkdwn", "text": f"<{escape(link)}|Open in moodwire>", "verbatim": True})
    sections = [{"type": "section", "text": _plain(text)} for text in (headline, "\n".join(quotes)) if text]
    return {
        "text": f"{ALERT_MARK} {escape(headline)}",  # shown in notifications
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "blocks": [*sections, {"type": "context", "elements": footer}],
    }


def _plain(text: str) -> dict[str, Any]:
    return {"type": "plain_text", "text": escape(text)[:_TEXT_CHARACTERS], "emoji": False}
