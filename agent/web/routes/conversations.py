"""Conversations, incidents and alerts: reading, marking and erasing."""

import uuid
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from starlette.convertors import PathConvertor, register_url_convertor

from agent.engine.controls import Handled
from agent.history import incidents, queries
from agent.history.shapes import Alerts, Conversations, Incidents, Problem, Transcript
from agent.history.summaries import undoing
from agent.state.erasure import key_of
from agent.web.openapi import answers
from agent.web.parameters import Limit, Offset, Wanted
from agent.web.service import Json, Served

_UNKNOWN = "no such conversation; it may have expired"
_ERASED = answers(None, 202, 422, 503, status=204)


class _AnyText(PathConvertor):
    regex = r"[\s\S]+"  # `path` would drop a final line break, and so name another conversation


register_url_convertor("any_text", _AnyText())
router = APIRouter()


@router.get("/v1/conversations", responses=answers(Conversations, 422))
async def list_conversations(service: Served, wanted: Wanted, limit: Limit = 100, offset: Offset = 0) -> Json:
    """By open incidents, then by risk."""
    return Json(await service.history.read(queries.conversations, limit, offset, wanted))


# Clients rewrite ids such as `..` when they stand in a path, so `?id=` names a conversation too.
@router.get("/v1/conversation", responses=answers(Transcript, 404, 422))
@router.get("/v1/conversations/{id:any_text}", responses=answers(Transcript, 404, 422))
async def read_conversation(id: str, service: Served) -> Json:
    """The transcript, with each message's emotion and cause, and the alerts."""
    if not (transcript := await service.history.read(queries.transcript, id)):
        raise HTTPException(404, _UNKNOWN)
    return Json(transcript)


@router.delete("/v1/conversation", status_code=204, responses=_ERASED)
@router.delete("/v1/conversations/{id:any_text}", status_code=204, responses=_ERASED)
async def forget_conversation(id: str, service: Served) -> Response:
    """Erase the transcript, the state, the alerts and their pending deliveries. It may be repeated."""
    if await service.pipeline.erase(id):
        return Response(status_code=204)
    return Json(Problem("erased here; the workers' state will be erased as soon as Redis is back"), 202)


@router.put("/v1/conversation/handled", status_code=204, responses=answers(None, 404, 422, 503, status=204))
async def mark_handled(
    id: str, service: Served, incident: str | None = None, handled: bool = True
) -> Response:
    """End one incident, or all of the conversation's. `handled=false` undoes it."""
    if not await service.history.read(queries.is_known, id):
        raise HTTPException(404, _UNKNOWN)
    if incident is not None and not await service.history.read(incidents.find, key_of(id), incident):
        raise HTTPException(404, "the conversation has no such incident")
    if handled:
        await service.pipeline.submit([Handled(id, uuid.uuid4().hex, incident, datetime.now(UTC))])
    else:
        await service.pipeline.submit([await service.history.read(undoing, id, incident)])
    return Response(status_code=204)


@router.get("/v1/incidents", responses=answers(Incidents, 422))
async def list_incidents(
    service: Served, wanted: Wanted, ended: bool = False, limit: Limit = 100, offset: Offset = 0
) -> Json:
    """Everyone who needs someone now or, with `ended=true`, who did."""
    return Json(await service.history.read(queries.list_incidents, ended, limit, offset, wanted))


@router.get("/v1/alerts", responses=answers(Alerts, 422))
async def list_alerts(
    service: Served, wanted: Wanted, limit: Annotated[int, Query(ge=1, le=1000)] = 100
) -> Json:
    return Json(Alerts(await service.history.read(queries.latest_alerts, limit, wanted)))
