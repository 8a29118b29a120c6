"""Query parameters that several routes share."""

import re
from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request
from fastapi.dependencies.models import Dependant

from agent.history.filters import Filter

Limit = Annotated[int, Query(ge=1, le=20_000)]
Offset = Annotated[int, Query(ge=0, le=1_000_000)]


def parse_tag(written: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"([^:=]+)[:=](.*)", written, re.DOTALL)):
        raise HTTPException(422, "`tag`: write NAME:VALUE, such as team:billing")
    return match[1].casefold(), match[2]


async def _filter(
    tag: Annotated[list[str] | None, Query(description="NAME:VALUE. May be repeated.")] = None,
    reason: Annotated[list[str] | None, Query(description="A rule's name. May be repeated.")] = None,
) -> Filter:
    tags: dict[str, list[str]] = {}
    for name, value in map(parse_tag, tag or []):
        tags.setdefault(name, []).append(value)
    return Filter(tags, frozenset(reason or []))


Wanted = Annotated[Filter, Depends(_filter)]


async def refuse_unknown_parameters(request: Request) -> None:
    """A mistyped filter would otherwise give everything, and look as if it had worked."""
    known = _names(request.scope["route"].dependant)
    if unknown := [name for name in request.query_params if name not in known]:
        takes = ", ".join(sorted(known)) or "none"
        raise HTTPException(
            422, f"`{unknown[0][:64]}` is not a parameter of this route, which takes: {takes}"
        )


def _names(dependant: Dependant) -> set[str]:
    return {field.alias for field in dependant.query_params}.union(*map(_names, dependant.dependencies))
