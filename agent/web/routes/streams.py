"""Server-sent events. Each reader follows the history at its own pace, so a slow one costs no memory."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Annotated, Literal

import msgspec
from fastapi import APIRouter, Header, Query
from fastapi.responses import StreamingResponse
from fastapi.sse import KEEPALIVE_COMMENT, format_sse_event

from agent.history import queries
from agent.history.updates import Feed
from agent.web.openapi import answers
from agent.web.service import Served, Service

_QUIET_SECONDS = 1.5  # by a longer silence a reader knows that the server hangs
_FEED_PAUSE_SECONDS = 0.25

EventType = Literal["moodwire.emotion.v1", "moodwire.cause.v1", "moodwire.alert.v1"]

router = APIRouter()


class EventStream(StreamingResponse):
    """FastAPI's own class wants a generator, which would fix its position only after the headers are sent."""

    media_type = "text/event-stream"


@router.get("/v1/events", response_class=EventStream, responses=answers(None, 422))
async def follow_events(
    service: Served,
    types: Annotated[list[EventType] | None, Query(alias="type")] = None,
    conversation: str | None = None,
    last_event_id: Annotated[int | None, Header(ge=0, lt=2**63)] = None,
) -> EventStream:
    """CloudEvents from now on, or from after `Last-Event-ID`; 0 asks for all that are kept."""
    newest = await service.history.read(queries.last_seq, "events")
    # An id from the future belongs to a history that has since been replaced.
    position = newest if last_event_id is None else last_event_id if last_event_id <= newest else 0

    async def next_events() -> bytes | None:
        nonlocal position
        start = position
        events, position = await service.history.read(queries.events_after, start, types or (), conversation)
        frames = (
            format_sse_event(data_str=json.decode(), event=kind, id=str(seq)) for seq, kind, json in events
        )
        return b"".join(frames) if position > start else None

    # An id alone is no event, yet lets a client that reconnects before its first one miss nothing.
    return _stream(service, next_events, opening=f"id: {position}\n\n".encode())


@router.get("/v1/feed", response_class=EventStream)
async def follow_changes(service: Served) -> EventStream:
    """For dashboards: a `snapshot` event, then up to four `update` events a second. Each holds `Changes`."""
    feed, name = Feed(), "snapshot"

    async def next_changes() -> bytes | None:
        nonlocal name
        if not (changes := await service.history.read(feed.changes)):
            return None
        frame, name = format_sse_event(data_str=msgspec.json.encode(changes).decode(), event=name), "update"
        return frame

    return _stream(service, next_changes, opening=KEEPALIVE_COMMENT, pause=_FEED_PAUSE_SECONDS)


def _stream(
    service: Service, read: Callable[[], Awaitable[bytes | None]], opening: bytes, pause: float = 0
) -> EventStream:
    """`read` gives None once it has caught up with the history."""

    async def frames() -> AsyncIterator[bytes]:
        yield opening
        last_sent = time.monotonic()
        while not service.is_stopping:
            seen = service.history.version
            news = await read()
            if news or time.monotonic() - last_sent > _QUIET_SECONDS:
                yield news or KEEPALIVE_COMMENT
                last_sent = time.monotonic()
                await asyncio.sleep(pause)
            if news is None:
                await service.history.changed_since(seen)

    return EventStream(frames(), headers={"X-Accel-Buffering": "no"})
