"""Socket Mode. Slack sends an event again, three times, unless it is acknowledged; history fills gaps."""

import asyncio
import json
import logging
from collections.abc import Collection
from functools import partial
from typing import Any

from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_async_handlers import AsyncRateLimitErrorRetryHandler
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.web.async_client import AsyncWebClient

from agent.inputs.catching_up import Arrival, LiveStream
from agent.inputs.connection import Connection, Lost, Payload, Refused
from agent.inputs.slack.missed import error_code, fetch_missed

_SECONDS_TO_CONNECT = 20
_SECONDS_BETWEEN_CHECKS = 0.5
_SCOPES = ("channels:history", "channels:read", "groups:history", "groups:read", "users:read")
_KINDS_OF_CHANNEL = {"channels": "public_channel", "groups": "private_channel"}
_ABOUT_THE_TOKEN = {
    "account_inactive",
    "invalid_auth",
    "missing_scope",
    "not_allowed_token_type",
    "not_authed",
    "token_expired",
    "token_revoked",
}
_APP_TOKEN = (
    "MOODWIRE_SLACK_APP_TOKEN to an app-level token (xapp-...) with the scope connections:write, "
    "from the app's Basic Information"
)
_BOT_TOKEN = "MOODWIRE_SLACK_BOT_TOKEN to the bot token (xoxb-...) from the app's OAuth & Permissions"

# The library's lines hold whole answers, and the socket's address with its ticket.
_silent = logging.Logger("slack_sdk", logging.CRITICAL)


class _Socket(SocketModeClient):
    """The library would run listeners side by side, out of order, and reconnect without saying so."""

    def __init__(self, app_token: str, web: AsyncWebClient, stream: LiveStream) -> None:
        super().__init__(app_token, _silent, web, auto_reconnect_enabled=False)
        self.has_greeted = asyncio.Event()
        self.farewell: str | None = None
        self._stream = stream

    async def enqueue_message(self, message: str) -> None:
        frame = json.loads(message)
        if frame.get("type") == "hello":
            self.has_greeted.set()
        elif frame.get("type") == "disconnect":
            self.farewell = frame.get("reason", "")
        elif frame.get("type") == "events_api":
            acknowledge = partial(self.send_socket_mode_response, {"envelope_id": frame["envelope_id"]})
            channel = frame["payload"].get("event", {}).get("channel")
            self._stream.add(Arrival(str(channel), frame["payload"], acknowledge))


async def run(connection: Connection, app_token: str | None, bot_token: str | None, api_url: str) -> None:
    if not app_token:
        raise Refused(f"a bot token alone cannot connect: set {_APP_TOKEN}")
    web = AsyncWebClient(bot_token, f"{api_url}/", logger=_silent)
    web.retry_handlers.append(AsyncRateLimitErrorRetryHandler(max_retry_count=10))
    try:
        scopes = await _granted_scopes(web) if bot_token else ()
    except SlackApiError as error:
        raise _explained(error, _BOT_TOKEN) from None

    stream = LiveStream(connection, partial(fetch_missed, web, connection))
    socket = _Socket(app_token, web, stream)
    try:
        await _open(socket)
        connection.connected(_advice(scopes) if bot_token else f"for names and catching up, set {_BOT_TOKEN}")
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(_watch(socket))
            await stream.run(await _channels(web, scopes))
    finally:
        await socket.close()  # type: ignore[no-untyped-call]


async def _granted_scopes(web: AsyncWebClient) -> Collection[str]:
    headers = {name.lower(): value for name, value in (await web.auth_test()).headers.items()}
    scopes: list[str] = headers.get("x-oauth-scopes", ",".join(_SCOPES)).replace(",", " ").split()
    if not any(scope.endswith(":history") for scope in scopes):
        raise Refused(f"the app may read no messages: {_advice(scopes)}")
    return scopes


def _advice(scopes: Collection[str]) -> str | None:
    missing = ", ".join(scope for scope in _SCOPES if scope not in scopes)
    return (
        f"add {missing} to the bot's scopes under OAuth & Permissions, and reinstall it" if missing else None
    )


async def _open(socket: _Socket) -> None:
    try:
        socket.wss_uri = (await socket.web_client.apps_connections_open(app_token=socket.app_token))["url"]
    except SlackApiError as error:
        raise _explained(error, _APP_TOKEN) from None
    async with asyncio.timeout(_SECONDS_TO_CONNECT):
        await socket.connect()  # type: ignore[no-untyped-call]
        while not socket.has_greeted.is_set():
            await _check(socket)
            await asyncio.sleep(0.02)


async def _watch(socket: _Socket) -> None:
    while True:
        await asyncio.sleep(_SECONDS_BETWEEN_CHECKS)
        await _check(socket)


async def _check(socket: _Socket) -> None:
    if socket.farewell == "link_disabled":
        raise Refused("Socket Mode is off: turn it on in the app's settings")
    if socket.farewell is not None:
        raise Lost("Slack asked for a new connection")
    if not await socket.is_connected():
        raise Lost("the connection to Slack was lost")


async def _channels(web: AsyncWebClient, scopes: Collection[str]) -> list[str]:
    """Those that the bot is in, as far as it may list and read them."""
    kinds = [kind for it, kind in _KINDS_OF_CHANNEL.items() if {f"{it}:read", f"{it}:history"} <= {*scopes}]
    if not kinds:
        return []
    pages: Any = await web.users_conversations(types=kinds, exclude_archived=True, limit=200)
    channels: list[Payload] = [channel async for page in pages for channel in page["channels"]]
    return [channel["id"] for channel in channels]


def _explained(error: SlackApiError, remedy: str) -> Lost:
    code = error_code(error)
    if code in _ABOUT_THE_TOKEN:
        return Refused(f"Slack refused a token ({code}): set {remedy}")
    return Lost(f"Slack answered with an error ({code or 'not JSON'})")
