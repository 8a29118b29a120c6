"""The OpenAPI document. Bodies are read and written by msgspec, so their schemas come from it too."""

from typing import Any

import msgspec

from agent.engine.messages import Message
from agent.history import corrections, shapes, totals

_SHAPES = (
    Message,
    shapes.Transcript,
    shapes.Conversations,
    shapes.Alerts,
    shapes.Incidents,
    shapes.Changes,
    shapes.Platforms,
    shapes.Receipt,
    shapes.Results,
    shapes.Problem,
    corrections.Verdict,
    corrections.Amendment,
    totals.Totals,
    totals.RuleShares,
)
_PROBLEMS = {
    202: "Redis is away. The erasure is recorded, and will be finished without a further request.",
    401: "The token or the platform's proof is missing or wrong.",
    404: "There is no such thing.",
    413: "The request is too large.",
    422: "The request is not valid. `detail` names the cause, and nothing was stored.",
    429: "Too many messages are waiting. Send these again after `Retry-After`.",
    503: "Storage or Kafka is away. Try again after `Retry-After`; repeats count once.",
}


def reference(shape: type) -> dict[str, str]:
    return {"$ref": f"#/components/schemas/{shape.__name__}"}


def answers(shape: type | None, *problems: int, status: int = 200) -> dict[int | str, dict[str, Any]]:
    failures = {code: {"description": _PROBLEMS[code], **_holding(shapes.Problem)} for code in problems}
    return {status: _holding(shape) if shape else {}, **failures}  # type: ignore[dict-item]


def takes(shape: type) -> dict[str, Any]:
    return {"requestBody": {"required": True, **_holding(shape)}}


def _holding(shape: type) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": reference(shape)}}}


def add_schemas(document: dict[str, Any]) -> None:
    _, schemas = msgspec.json.schema_components(_SHAPES, ref_template="#/components/schemas/{name}")
    schemas["Message"]["description"] = "Ids may also be numbers. Other fields are ignored."
    document.setdefault("components", {}).setdefault("schemas", {}).update(schemas)
