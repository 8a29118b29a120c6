"""What the routes share."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Annotated

import msgspec
from fastapi import Depends, HTTPException, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from agent.history.database import History
from agent.history.shapes import PlatformStatus
from agent.inputs.platform import Account, same_secret
from agent.web.pipeline import Pipeline

MAX_BODY_BYTES = 4_000_000


@dataclass
class Service:
    history: History
    pipeline: Pipeline
    max_backlog: int
    token: str = field(repr=False)
    accounts: Mapping[str, Account] = field(repr=False)  # of the platforms that are on
    destinations: Collection[str] = ()  # their names
    is_stopping: bool = False  # ends the event streams, which would otherwise keep the server up
    max_wait: float = 10
    platforms: dict[str, PlatformStatus] = field(init=False)
    catching_up: set[str] = field(default_factory=set)  # platforms whose clients have yet to fill a gap

    def __post_init__(self) -> None:
        self.platforms = {
            name: PlatformStatus(name, "connecting" if account.client else "webhook")
            for name, account in self.accounts.items()
        }

    @property
    def unheard_platforms(self) -> set[str]:
        """Those that may have messages which we have yet to store."""
        away = {name for name, it in self.platforms.items() if it.state in ("connecting", "refused")}
        return away | self.catching_up

    @property
    def max_live_backlog(self) -> int:
        """Platforms, which hardly retry, and senders who wait keep room when an import fills the queue."""
        return 2 * self.max_backlog


class Json(Response):
    media_type = "application/json"

    def render(self, content: object) -> bytes:
        return msgspec.json.encode(content)


async def read_body(request: Request) -> bytes:
    """Starlette's own limit refuses without saying what the limit is."""
    declared, body = int(request.headers.get("content-length", 0)), bytearray()
    async for chunk in request.stream():
        body += chunk
        if max(declared, len(body)) > MAX_BODY_BYTES:
            raise HTTPException(413, f"the body is larger than {MAX_BODY_BYTES:,} bytes")
    return bytes(body)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
_bearer = HTTPBearer(scheme_name="token", auto_error=False)


async def require_token(
    service: Served, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> None:
    """A header and never a cookie, so no other site can make a browser act for its user."""
    if not given or not same_secret(given.credentials, service.token):
        detail = "send the token as `Authorization: Bearer TOKEN`" if not given else "the token is wrong"
        raise HTTPException(401, detail, headers={"WWW-Authenticate": "Bearer"})
