"""What a channel has had since a time, from Slack's history, as the events that would have told of it."""

import re
from collections.abc import Mapping
from typing import Any

import structlog
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from agent.inputs.catching_up import SECONDS_RECHECKED
from agent.inputs.connection import Connection, Payload

_PAGE = 200
# Any other error is one channel's own and lasts, as when it was deleted. It must not hold up the rest.
_PASSING = {None, "fatal_error", "internal_error", "ratelimited", "request_timeout", "service_unavailable"}

_Posts = dict[str, Payload]  # by `ts`

log = structlog.get_logger()


async def fetch_missed(
    web: AsyncWebClient, connection: Connection, channel: str, since: float
) -> list[Payload]:
    back_to = since - SECONDS_RECHECKED
    kept = await _kept(connection, channel, back_to)
    if (posts := await _read(web, "conversations.history", back_to, channel=channel)) is None:
        return []
    threads = {ts for ts, post in posts.items() if float(post.get("latest_reply", 0)) > since}
    for thread in threads | {thread for ts, thread in kept.items() if thread != ts}:
        if (replies := await _read(web, "conversations.replies", 0, channel=channel, ts=thread)) is None:
            kept = {ts: its_thread for ts, its_thread in kept.items() if its_thread != thread}
        posts |= replies or {}
    events = [*_written(posts, since), *_deleted(posts, kept)]
    return [{"type": "event_callback", "event": {**event, "channel": channel}} for event in events]


async def _kept(connection: Connection, channel: str, back_to: float) -> dict[str, str]:
    """The thread of each recent post that we hold. One that is no reply is its own."""
    return {
        ts: conversation_id.split(":")[2] if conversation_id.count(":") > 1 else ts
        for conversation_id, ts in await connection.kept(f"slack:{channel}", back_to)
        if re.fullmatch(r"[0-9]+\.[0-9]+", ts) and float(ts) > back_to
    }


def _written(posts: _Posts, since: float) -> list[Payload]:
    events: list[Payload] = []
    for ts in sorted(posts, key=float):
        if float(ts) > since:
            events.append(posts[ts])
        elif float(posts[ts].get("edited", {}).get("ts", 0)) > since:
            events.append({"type": "message", "subtype": "message_changed", "ts": ts, "message": posts[ts]})
    return events


def _deleted(posts: _Posts, kept: Mapping[str, str]) -> list[Payload]:
    return [
        {"type": "message", "ts": ts, "deleted_ts": ts, "previous_message": {"ts": ts, "thread_ts": thread}}
        for ts, thread in kept.items()
        if ts not in posts or posts[ts].get("subtype") == "tombstone"
    ]


async def _read(web: AsyncWebClient, method: str, back_to: float, **arguments: str) -> _Posts | None:
    """History comes newest first and holds no replies. We read a page past `back_to`, for older threads.

    None if Slack will not tell.
    """
    posts: _Posts = {}
    try:
        pages: Any = await web.api_call(method, http_verb="GET", params={**arguments, "limit": _PAGE})
        async for page in pages:
            posts |= {post["ts"]: post for post in page["messages"]}
            if sum(float(ts) <= back_to for ts in posts) >= _PAGE // 2:
                break
    except SlackApiError as error:
        if (code := error_code(error)) in _PASSING:
            raise
        if code != "thread_not_found":  # all of it was deleted
            log.warning("cannot catch up on a Slack channel", channel=arguments["channel"], reason=code)
            return None
    return posts


def error_code(error: SlackApiError) -> str | None:
    """None if the answer was not Slack's own JSON."""
    answer = getattr(error.response, "data", None)
    return answer.get("error") if isinstance(answer, dict) else None
