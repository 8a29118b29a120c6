"""The ASGI application: which routes need the token, and what every answer carries."""

from importlib.metadata import version

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.requests import ClientDisconnect

from agent.history.shapes import Problem
from agent.monitoring.logs import warn_now_and_then
from agent.monitoring.outage import Unavailable
from agent.web.openapi import add_schemas, answers
from agent.web.parameters import refuse_unknown_parameters
from agent.web.pipeline import Busy
from agent.web.routes import conversations, corrections, dashboard, health, hooks, messages, streams, totals
from agent.web.service import Json, Service, require_token

HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
        "form-action 'self'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_TRY_LATER = {"Retry-After": "5"}


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="moodwire",
        version=version("moodwire"),
        summary="Who feels what in live chat, why, and when to step in.",
        docs_url=None,  # both viewers load their scripts from another site
        redoc_url=None,
        exception_handlers={
            Busy: _busy,
            Unavailable: _unavailable,
            RequestValidationError: _invalid,
            ClientDisconnect: _cut_short,
        },
    )
    app.state.service = service
    for private in (messages, conversations, corrections, totals, streams):
        app.include_router(
            private.router,
            dependencies=[Depends(require_token), Depends(refuse_unknown_parameters)],
            responses=answers(None, 401),
        )
    for public in (hooks, health, dashboard):
        app.include_router(public.router)
    app.mount("/static", dashboard.files)
    add_schemas(app.openapi())
    return app


async def _busy(_request: Request, _error: Busy) -> Json:
    return Json(Problem("too many messages are waiting; send these again later"), 429, _TRY_LATER)


async def _unavailable(_request: Request, error: Unavailable) -> Json:
    """The reason names paths and addresses, and some callers are strangers."""
    warn_now_and_then("answered 503", reason=str(error))
    return Json(
        Problem(f"storage or the broker is not available; {error.code or 'the log says why'}"),
        503,
        _TRY_LATER,
    )


async def _invalid(_request: Request, error: RequestValidationError) -> Json:
    first = error.errors()[0]
    return Json(Problem(f"`{first['loc'][1]}`: {first['msg']}"), 422)


async def _cut_short(_request: Request, _error: ClientDisconnect) -> Json:
    return Json(Problem("the request ended early"), 400)
