"""The daily totals, and each rule's share of useful alerts."""

from datetime import date, timedelta
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Response

from agent.history import totals
from agent.history.ledger import EVERYONE, Split
from agent.history.totals import Period, RuleShares, Span, Totals
from agent.web.openapi import answers
from agent.web.parameters import parse_tag
from agent.web.service import Json, Served

_EARLIER_WEEKS = timedelta(weeks=11)
_MOST_DAYS = 3660

Day = Annotated[date | None, Query(ge=date(1970, 1, 1), description="YYYY-MM-DD, included.")]

router = APIRouter()


async def _span(since: Day = None, until: Day = None) -> Span:
    """By default twelve weeks, of which the first is whole."""
    until = until or date.today()
    since = since or until - timedelta(until.weekday()) - _EARLIER_WEEKS
    if not 0 <= (until - since).days < _MOST_DAYS:
        raise HTTPException(422, f"`since` must lie before `until`, by {_MOST_DAYS:,} days at most")
    return Span(since, until)


async def _split(tag: Annotated[list[str] | None, Query(description="NAME:VALUE.")] = None) -> Split:
    if not tag:
        return EVERYONE
    if len(tag) > 1:
        raise HTTPException(422, "`tag`: totals are kept for one tag at a time")
    name, value = parse_tag(tag[0])
    if not value.strip():
        raise HTTPException(422, "`tag`: give a value, or use `by` for all of them")
    return name, value.strip().casefold()


Days = Annotated[Span, Depends(_span)]
Tagged = Annotated[Split, Depends(_split)]


async def _totals(
    service: Served,
    span: Days,
    split: Tagged,
    period: Period = "day",
    by: Annotated[str | None, Query(min_length=1, description="A tag: one row for each value.")] = None,
) -> Totals:
    if by and split != EVERYONE:
        raise HTTPException(422, "totals are kept for one tag at a time: give `tag` or `by`")
    return await service.history.read(totals.totals, span, period, split, by and by.casefold())


Found = Annotated[Totals, Depends(_totals)]


@router.get("/v1/totals", responses=answers(Totals, 422))
async def read_totals(found: Found) -> Json:
    """Conversations, the share that needed someone, why, and the time until handled. They never expire."""
    return Json(found)


@router.get("/v1/totals.csv", response_class=Response, responses=answers(None, 422))
async def download_totals(found: Found) -> Response:
    download = {"Content-Disposition": f'attachment; filename="totals-{found.until}.csv"'}
    # Without the mark, Excel reads UTF-8 as the system's code page.
    return Response(totals.as_csv(found.totals).encode("utf-8-sig"), headers=download, media_type="text/csv")


@router.get("/v1/rules", responses=answers(RuleShares, 422))
async def read_rule_shares(service: Served, span: Days, split: Tagged) -> Json:
    """Each rule's alerts, and how many of them people found useful."""
    return Json(await service.history.read(totals.rule_shares, span, split))
