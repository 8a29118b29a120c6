"""Messages in, over plain HTTP."""

import codecs

import msgspec
from fastapi import APIRouter, HTTPException, Request

from agent.engine.messages import InvalidMessage, Message, parse_message, why_unreadable
from agent.history.shapes import Receipt
from agent.monitoring import metrics
from agent.web.openapi import answers, reference
from agent.web.service import Json, Served, read_body

MAX_MESSAGES = 1000
_ONE_OR_MANY = {
    "oneOf": [reference(Message), {"type": "array", "items": reference(Message), "maxItems": MAX_MESSAGES}]
}

router = APIRouter()


@router.post(
    "/v1/messages",
    status_code=202,
    responses=answers(Receipt, 413, 422, 429, 503, status=202),
    openapi_extra={
        "requestBody": {"required": True, "content": {"application/json": {"schema": _ONE_OR_MANY}}}
    },
)
async def send_messages(request: Request, service: Served) -> Json:
    """One message or a list. 202 means that all are durable; a repeated `message_id` counts once."""
    messages = _parse((await read_body(request)).removeprefix(codecs.BOM_UTF8))
    spoken = [message for message in messages if not message.is_blank]
    if spoken:
        await service.pipeline.submit(spoken, service.max_backlog)
    skipped = len(messages) - len(spoken)
    metrics.count([], blank=skipped, repeated=0)
    return Json(Receipt(accepted=len(spoken), skipped=skipped), 202)


def _parse(body: bytes) -> list[Message]:
    if not body.lstrip().startswith(b"["):
        return [_message(body, "")]
    try:
        records = msgspec.json.decode(body, type=list[msgspec.Raw])
    except (msgspec.DecodeError, RecursionError) as error:
        raise HTTPException(422, why_unreadable(body, error)) from None
    if len(records) > MAX_MESSAGES:
        raise HTTPException(413, f"send at most {MAX_MESSAGES:,} messages at a time")
    return [_message(bytes(record), f"message at index {index}: ") for index, record in enumerate(records)]


def _message(record: bytes, where: str) -> Message:
    try:
        return parse_message(record)
    except InvalidMessage as error:
        raise HTTPException(422, f"{where}{error}") from None
