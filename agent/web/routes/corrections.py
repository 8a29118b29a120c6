"""Corrections: of an alert, of a message, and all of them to learn from."""

from typing import TypeVar

import msgspec
from fastapi import APIRouter, HTTPException, Request, Response

from agent.history import corrections
from agent.history.corrections import Amendment, InvalidCorrection, Verdict
from agent.web.openapi import answers, takes
from agent.web.service import Served, read_body

Body = TypeVar("Body")
_STORED = answers(None, 404, 422, status=204)

router = APIRouter()


@router.put("/v1/alert/correction", status_code=204, responses=_STORED, openapi_extra=takes(Verdict))
async def judge_alert(id: str, request: Request, service: Served) -> Response:
    """Say whether an alert was useful."""
    if not await service.history.write(corrections.judge_alert, id, await _body(request, Verdict)):
        raise HTTPException(404, "no such alert; it may have expired")
    return Response(status_code=204)


@router.patch("/v1/message/correction", status_code=204, responses=_STORED, openapi_extra=takes(Amendment))
async def correct_message(
    conversation_id: str, message_id: str, request: Request, service: Served
) -> Response:
    """Say that a message needed someone, or give its true emotion or cause."""
    amendment = await _body(request, Amendment)
    try:
        is_known = await service.history.write(
            corrections.correct_message, conversation_id, message_id, amendment
        )
    except InvalidCorrection as error:
        raise HTTPException(422, str(error)) from None
    if not is_known:
        raise HTTPException(404, "no such message; it may have expired")
    return Response(status_code=204)


@router.get("/v1/corrections", response_class=Response)
async def export_corrections(service: Served) -> Response:
    """The corrected conversations as JSON Lines, for `moodwire learn`."""
    rows = await service.history.read(corrections.labelled_messages)
    download = {"Content-Disposition": 'attachment; filename="corrections.jsonl"'}
    return Response(
        msgspec.json.Encoder().encode_lines(rows), headers=download, media_type="application/jsonl"
    )


async def _body(request: Request, shape: type[Body]) -> Body:
    try:
        return msgspec.json.decode((await read_body(request)).decode("utf-8-sig"), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise HTTPException(422, str(error)[:200]) from None
