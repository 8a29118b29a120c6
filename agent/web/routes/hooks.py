"""Messages in, from chat platforms' webhooks. The platform's proof stands in for the token."""

import asyncio
from collections.abc import Callable

from fastapi import APIRouter, HTTPException, Request

from agent.inputs.platform import Call
from agent.inputs.platforms import PLATFORMS
from agent.web import intake
from agent.web.openapi import answers
from agent.web.service import Json, Served, read_body

router = APIRouter()


def _add_hook(name: str, is_genuine: Callable[[Call, str], bool]) -> None:
    def refusal(status: int, reason: str) -> HTTPException:
        intake.note_refusal(name, reason)
        return HTTPException(status, reason)

    @router.post(f"/hooks/{name}", name=f"{name}_hook", responses=answers(None, 401, 404, 413, 422, 429, 503))
    async def hook(request: Request, service: Served) -> Json:
        """Takes the platform's own payload and proof. It answers 404 until its secret is set."""
        if not (account := service.accounts.get(name)) or not account.secret:
            raise refusal(404, f"{name} is off until its secret is set")
        call = Call(request.headers, request.query_params, await read_body(request))
        if not is_genuine(call, account.secret):
            raise refusal(401, "the signature or secret is missing, wrong or over five minutes old")
        try:
            news = await asyncio.to_thread(intake.read, service, name, call.body)
        except intake.Unreadable as error:
            raise refusal(422, str(error)) from None
        await intake.take(service, name, [news])
        return Json(news.reply or {})


for _name, _platform in PLATFORMS.items():
    if _platform.is_genuine:
        _add_hook(_name, _platform.is_genuine)
