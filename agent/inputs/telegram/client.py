"""Long polling. Telegram keeps an update for a day, until a request with a later offset confirms it."""

import contextlib
import warnings
from datetime import timedelta
from typing import Any

from telegram import Bot, error
from telegram.request import HTTPXRequest

from agent.inputs.connection import Connection, Lost, Refused

_POLL_SECONDS = 25
_FULL_ANSWER = 100
_KINDS = (
    "message",
    "edited_message",
    "business_message",
    "edited_business_message",
    "deleted_business_messages",
)
_PRIVACY = (
    "in groups the bot sees only commands and replies, unless it is an admin there: "
    "send /setprivacy to @BotFather, choose Disable, and add the bot to each group again"
)

# We want Telegram's own JSON, as a webhook brings it. The library's classes lag behind the API.
warnings.filterwarnings("ignore", message=r"Please use 'Bot\.\w+' instead")


async def run(connection: Connection, token: str, api_url: str) -> None:
    async with contextlib.AsyncExitStack() as stack:
        request = await stack.enter_async_context(HTTPXRequest(read_timeout=_POLL_SECONDS + 10))
        try:
            await _poll(
                connection, Bot(token, f"{api_url}/bot", request=request, get_updates_request=request)
            )
        except error.TelegramError as failure:
            raise _explained(failure) from None


async def _poll(connection: Connection, bot: Bot) -> None:
    me = await bot.do_api_request("getMe")
    is_blind = not me.get("can_read_all_group_messages") and not me.get("can_connect_to_business")
    asked: dict[str, Any] = {"timeout": 0}  # a first answer at once shows that polling is allowed
    while True:
        updates = await bot.do_api_request("getUpdates", {**asked, "allowed_updates": _KINDS})
        connection.connected(_PRIVACY if is_blind else None)
        await connection.store(updates)
        if len(updates) < _FULL_ANSWER:
            connection.caught_up()
        # An offset is not kept longer than it is needed: after a quiet week the ids start anew.
        asked = {"timeout": _POLL_SECONDS} | ({"offset": updates[-1]["update_id"] + 1} if updates else {})


def _explained(failure: error.TelegramError) -> Lost:
    """The library's own texts may hold the URL, and with it the token."""
    if isinstance(failure, error.InvalidToken):
        return Refused(
            "Telegram refused the token: set MOODWIRE_TELEGRAM_BOT_TOKEN to the one from @BotFather"
        )
    if isinstance(failure, error.Conflict) and "webhook" in failure.message.lower():
        return Refused(
            "this bot has a webhook: remove it with the Bot API's deleteWebhook, or make a new bot"
        )
    if isinstance(failure, error.Conflict):
        return Refused("another program reads this bot's updates: stop it, or make a new bot")
    if isinstance(failure, error.RetryAfter):
        wait: float | timedelta = failure.retry_after
        return Lost(
            "Telegram asked for a pause", wait.total_seconds() if isinstance(wait, timedelta) else wait
        )
    return Lost(f"cannot reach Telegram ({type(failure).__name__})")
