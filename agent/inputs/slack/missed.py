"""What a channel has had since a time, from Slack's history, as the events that would have told of it."""

from typing import Any

from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from agent.inputs.connection import Payload

_PAGE = 200
_GONE = {"channel_not_found", "not_in_channel", "thread_not_found"}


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
        if getattr(error.response, "get", {}.get)("error") not in _GONE:
            raise
    return posts
