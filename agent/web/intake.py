"""Taking in what a platform tells, whether its webhook or our client brought it."""

import time
from collections.abc import Sequence

import msgspec
import structlog
from prometheus_client import Counter

from agent.engine.controls import Input
from agent.engine.messages import InvalidMessage
from agent.history.queries import is_known, kept_message
from agent.history.shapes import moment
from agent.inputs.platform import FirstPost, News
from agent.inputs.platforms import PLATFORMS
from agent.monitoring.logs import where_raised
from agent.web.service import Service

CALLS = Counter("moodwire_hook_calls", "Requests and events from chat platforms.", ["platform", "result"])
log = structlog.get_logger()


class Unreadable(Exception):
    """The text names the field at fault, and quotes nothing."""


def read(service: Service, platform: str, body: bytes) -> News:
    """It may look up a name, so call it on a thread."""
    try:
        return PLATFORMS[platform].read(body, service.accounts[platform])
    except (msgspec.DecodeError, InvalidMessage, UnicodeDecodeError, RecursionError) as error:
        raise Unreadable(str(error)) from None
    except Exception as error:  # a fault of ours, on which a client would fetch the same message for ever
        raise Unreadable(f"{type(error).__name__} at {where_raised(error)}") from None


async def take(service: Service, platform: str, batch: Sequence[News]) -> None:
    """Return once all is durable. After `Busy` or `Unavailable` it can be called again."""
    inputs: list[Input] = []
    for news in batch:
        for first in news.first_posts:
            if not await service.history.read(is_known, first.thread):
                await _submit(service, inputs)  # the post may be among them
                await _copy(service, first)
                inputs = []
        inputs += [*(message for message in news.messages if not message.is_blank), *news.edits]
    await _submit(service, inputs)
    if deletions := [deletion for news in batch for deletion in news.deletions]:
        async with service.history.scrubbing_once():
            for deletion in deletions:
                await service.pipeline.erase(*deletion)
    for news in batch:
        told = {"message": news.messages, "edit": news.edits, "deletion": news.deletions}
        CALLS.labels(platform, next((kind for kind, items in told.items() if items), "ignored")).inc()
    if any(news.messages for news in batch):
        service.platforms[platform].last_message = moment(time.time())


def note_refusal(platform: str, reason: str) -> None:
    CALLS.labels(platform, "refused").inc()
    log.warning("refused what a platform sent", platform=platform, reason=reason)


async def _submit(service: Service, inputs: Sequence[Input], is_history: bool = False) -> None:
    if inputs:
        await service.pipeline.submit(inputs, service.max_live_backlog, is_history)


async def _copy(service: Service, first: FirstPost) -> None:
    """As history, since the post has already raised its alerts in the channel."""
    if post := await service.history.read(kept_message, first.channel, first.message_id):
        await _submit(service, [msgspec.structs.replace(post, conversation_id=first.thread)], is_history=True)
