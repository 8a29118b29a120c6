"""Messages in, from chat platforms. The platform's proof stands in for the token."""

import asyncio

import msgspec
import structlog
from fastapi import APIRouter, HTTPException, Request
from prometheus_client import Counter

from agent.engine.messages import InvalidMessage
from agent.inputs.platform import Call
from agent.inputs.platforms import PLATFORMS
from agent.web.openapi import answers
from agent.web.service import Json, Served, read_body

# Platforms retry little or not at all, so they keep room when a bulk sender has filled the queue.
_BACKLOG_FACTOR = 2

CALLS = Counter("moodwire_hook_calls", "Requests from chat platforms.", ["platform", "result"])
log = structlog.get_logger()
router = APIRouter()


def _add_hook(name: str) -> None:
    platform = PLATFORMS[name]

    def refusal(status: int, reason: str) -> HTTPException:
        CALLS.labels(name, "refused").inc()
        log.warning("refused a platform's request", platform=name, reason=reason)
        return HTTPException(status, reason)

    @router.post(f"/hooks/{name}", name=f"{name}_hook", responses=answers(None, 401, 404, 413, 422, 429, 503))
    async def hook(request: Request, service: Served) -> Json:
        """Takes the platform's own payload and proof. It answers 404 until its secret is set."""
        if not (account := service.accounts.get(name)):
            raise refusal(404, f"{name} is off until its secret is set")
        call = Call(request.headers, request.query_params, await read_body(request))
        if not platform.is_genuine(call, account.secret):
            raise refusal(401, "the signature or secret is missing, wrong or over five minutes old")
        try:
            news = await asyncio.to_thread(platform.read, call.body, account)
        except (msgspec.DecodeError, InvalidMessage, UnicodeDecodeError, RecursionError) as error:
            raise refusal(422, str(error)) from None

        if spoken := [message for message in news.messages if not message.is_blank]:
            await service.pipeline.submit(spoken, service.max_backlog * _BACKLOG_FACTOR)
        for deletion in news.deletions:
            await service.pipeline.erase(*deletion)
        CALLS.labels(name, "message" if spoken else "deletion" if news.deletions else "ignored").inc()
        return Json(news.reply or {})


for _name in PLATFORMS:
    _add_hook(_name)
