"""What a channel has had since a time, from Slack's history, as the events that would have told of it."""

from typing import Any

import structlog
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from agent.inputs.connection import Payload

_PAGE = 200
# Any other error is one channel's own and lasts, as when it was deleted. It must not hold up the rest.
_PASSING = {None, "fatal_error", "internal_error", "ratelimited", "request_timeout", "service_unavailable"}

log = structlog.get_logger()


async def fetch_missed(web: AsyncWebClient, channel: str, since: float) -> list[Payload]:
    posts = await _read(web, "conversations.history", since, channel=channel)
    for first in [post for post in posts if float(post.get("latest_reply", 0)) > since]:
        posts += await _read(web, "conversations.replies", 0, channel=channel, ts=first["ts"])
    events = []
    for post in sorted({post["ts"]: post for post in posts}.values(), key=lambda post: float(post["ts"])):
        if float(post["ts"]) > since:
            events.append(post)
        elif float(post.get("edited", {}).get("ts", 0)) > since:
            events.append(
                {"type": "message", "subtype": "message_changed", "ts": post["ts"], "message": post}
            )
    return [{"type": "event_callback", "event": {**event, "channel": channel}} for event in events]


async def _read(web: AsyncWebClient, method: str, back_to: float, **arguments: str) -> list[dict[str, Any]]:
    """History comes newest first and holds no replies. We read a page past `back_to`, for older threads."""
    posts: list[dict[str, Any]] = []
    try:
        pages: Any = await web.api_call(method, http_verb="GET", params={**arguments, "limit": _PAGE})
        async for page in pages:
            posts += page["messages"]
            if sum(float(post["ts"]) <= back_to for post in posts) >= _PAGE // 2:
                break
    except SlackApiError as error:
        if error_code(error) in _PASSING:
            raise
        log.warning(
            "cannot catch up on a Slack channel", channel=arguments["channel"], reason=error_code(error)
        )
    return posts


def error_code(error: SlackApiError) -> str | None:
    """None if the answer was not Slack's own JSON."""
    answer = getattr(error.response, "data", None)
    return answer.get("error") if isinstance(answer, dict) else None
