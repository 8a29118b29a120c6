"""Probes, which are open, and the platforms' states and metrics, which are not."""

import asyncio

from fastapi import APIRouter, Depends, Response
from prometheus_client import CONTENT_TYPE_LATEST, Gauge, generate_latest

from agent.history import deliveries, inbox
from agent.history.shapes import Platforms
from agent.monitoring.outage import Unavailable
from agent.web.openapi import answers
from agent.web.service import Json, Served, require_token

_SECONDS_TO_ANSWER = 3

BACKLOG = Gauge("moodwire_backlog", "Messages that wait for the engine inside `serve`.")
WAITING = Gauge("moodwire_deliveries_waiting", "Alerts that a destination has yet to receive.", ["sink"])
router = APIRouter()


@router.get("/healthz")
async def is_alive() -> Json:
    """The process exits when any of its parts fails, so an answer means that all are running."""
    return Json({"status": "ok"})


@router.get("/readyz", responses=answers(None, 503))
async def is_ready(service: Served) -> Json:
    """Whether storage takes writes, and Kafka and Redis, if they are used, answer.

    A platform that is away is shown, and is no reason to take the API and the dashboard out of service.
    """
    try:
        async with asyncio.timeout(_SECONDS_TO_ANSWER):
            await service.history.check()
            await service.pipeline.check()
    except TimeoutError:
        raise Unavailable("the readiness check timed out") from None
    states = {name: status.state for name, status in service.platforms.items()}
    return Json({"status": "ready"} | ({"platforms": states} if states else {}))


@router.get("/v1/platforms", dependencies=[Depends(require_token)], responses=answers(Platforms, 401))
async def list_platforms(service: Served) -> Json:
    """The chat platforms that are on, and how each connection is."""
    return Json(Platforms(list(service.platforms.values())))


@router.get(
    "/metrics", dependencies=[Depends(require_token)], responses=answers(None, 401), response_class=Response
)
async def prometheus_metrics(service: Served) -> Response:
    BACKLOG.set(await service.history.read(inbox.backlog))
    waiting = await service.history.read(deliveries.waiting)
    for name in service.destinations:
        WAITING.labels(name).set(waiting.get(name, 0))
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
