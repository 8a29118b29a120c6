"""Slack incoming webhooks. Nothing that a chat's members wrote is ever read as markup."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar
from xml.sax.saxutils import escape

import httpx
import msgspec

from agent import settings
from agent.alerts.destination import AlertData, Context, Destination, Parcel, post
from agent.alerts.wording import dashboard_link, headline, platform_link, quotes
from agent.inputs.platform import ALERT_MARK

_TEXT_CHARACTERS = 3000  # Slack refuses a longer text in a block
_OTHERS_NAMED = 10


@dataclass(frozen=True)
class Settings:
    slack_webhook_url: tuple[str, ...] = settings.urls("Post every alert to Slack.")

    route_fields: ClassVar[tuple[str, ...]] = ()

    @property
    def urls(self) -> tuple[str, ...]:
        return self.slack_webhook_url

    def destination(self, url: str, context: Context, fields: Mapping[str, str]) -> Destination:
        async def send(client: httpx.AsyncClient, parcel: Parcel) -> None:
            await post(client, url, msgspec.json.encode(_message(parcel, context)))

        return Destination("slack", url, send, is_chat=True)


def _message(parcel: Parcel, context: Context) -> dict[str, Any]:
    alert, count = parcel.alert, _count(parcel.others)
    footer = [_plain(f"Conversation {alert.conversation_id} · rule {alert.rule}")]
    for name, link in {**platform_link(alert, context), **dashboard_link(alert, context)}.items():
        footer.append({"type": "mrkdwn", "text": f"<{escape(link)}|Open in {name}>", "verbatim": True})
    named = [f"{headline(other)} ({other.conversation_id})" for other in parcel.others[:_OTHERS_NAMED]]
    return {
        "text": escape(f"{ALERT_MARK} {headline(alert)} {count}".strip()),  # shown in notifications
        "mrkdwn": False,
        "unfurl_links": False,
        "unfurl_media": False,
        "blocks": [
            *_sections(headline(alert), "\n".join(quotes(alert))),
            {"type": "context", "elements": footer},
            *_sections(count, "\n".join(named)),
        ],
    }


def _count(others: Sequence[AlertData]) -> str:
    counts = Counter(other.severity for other in others)
    kinds = ", ".join(f"{count:,} {severity}" for severity, count in counts.items())
    return f"And {len(others):,} more alerts ({kinds}), which are on the dashboard." if others else ""


def _sections(*texts: str) -> list[dict[str, Any]]:
    return [{"type": "section", "text": _plain(text)} for text in texts if text]


def _plain(text: str) -> dict[str, Any]:
    return {"type": "plain_text", "text": escape(text)[:_TEXT_CHARACTERS], "emoji": False}
