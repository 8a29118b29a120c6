"""Messages in, over plain HTTP."""

import codecs
import time
from collections.abc import Sequence

import msgspec
from fastapi import APIRouter, HTTPException, Request

from agent.engine.messages import InvalidMessage, Message, parse_message, why_unreadable
from agent.history.results import Result, finished
from agent.history.shapes import Receipt, Results
from agent.monitoring import metrics
from agent.web.openapi import answers, reference
from agent.web.service import Json, Served, Service, read_body

MAX_MESSAGES = 1000
_ONE_OR_MANY = {
    "oneOf": [reference(Message), {"type": "array", "items": reference(Message), "maxItems": MAX_MESSAGES}]
}

router = APIRouter()


@router.post(
    "/v1/messages",
    status_code=202,
    responses=answers(Results) | answers(Receipt, 413, 422, 429, 503, status=202),
    openapi_extra={
        "requestBody": {"required": True, "content": {"application/json": {"schema": _ONE_OR_MANY}}}
    },
)
async def send_messages(request: Request, service: Served, wait: bool = False) -> Json:
    """One message or a list. 202 means that all are durable; a repeated `message_id` counts once.

    With `wait` the answer is 200 with their events, or 202 if those take longer than `--max-wait`.
    """
    messages = _parse((await read_body(request)).removeprefix(codecs.BOM_UTF8))
    spoken = [message for message in messages if not message.is_blank]
    receipt, results = Receipt(accepted=len(spoken), skipped=len(messages) - len(spoken)), None
    if wait:
        results = await _submit_and_wait(service, spoken)
    elif spoken:
        await service.pipeline.submit(spoken, service.max_backlog)
    metrics.count([], blank=receipt.skipped, repeated=0)
    if results is None:
        return Json(receipt, 202)
    events = [msgspec.Raw(event) for result in results for event in result.events]
    missing = [result.message_id for result in results if not result.events]
    return Json(Results(receipt.accepted, receipt.skipped, events, missing))


async def _submit_and_wait(service: Service, messages: Sequence[Message]) -> list[Result] | None:
    deadline = time.monotonic() + service.max_wait
    distinct = list({(it.conversation_id, it.message_id): it for it in messages}.values())
    results: list[Result] = []
    with service.pipeline.hurrying({message.conversation_id for message in messages}):
        await service.pipeline.submit(messages, service.max_live_backlog)
        while True:
            seen = service.history.version
            results += await service.history.read(finished, distinct[len(results) :])
            if len(results) == len(distinct):
                return results
            if service.is_stopping or (left := deadline - time.monotonic()) <= 0:
                return None
            await service.history.changed_since(seen, left)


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
