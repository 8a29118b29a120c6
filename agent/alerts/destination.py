"""What a destination is, and one attempt to reach it."""

import asyncio
import contextlib
import hashlib
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from typing import ClassVar, NamedTuple, Protocol, Self

import httpx
import msgspec

from agent.engine.analysis import Alert
from agent.engine.messages import Tags
from agent.errors import UserError
from agent.inputs.platform import Account

_SECONDS_TO_ANSWER = 15
_LONGEST_RETRY_AFTER = 24 * 3600


class AlertData(Alert, frozen=True, kw_only=True):
    conversation_id: str
    tags: Tags = msgspec.field(default_factory=dict)


class _Envelope(msgspec.Struct):
    id: str
    data: AlertData


class Parcel(NamedTuple):
    """An alert event on its way out."""

    id: str
    json: bytes
    alert: AlertData
    others: Sequence[AlertData] = ()  # in a storm, those that are only counted, the gravest first

    @classmethod
    def of(cls, json: bytes) -> Self:
        envelope = msgspec.json.decode(json, type=_Envelope)
        return cls(envelope.id, json, envelope.data)


class Failure(Exception):
    """The text holds no URL and no token."""

    def __init__(self, reason: str, status: int = 0, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.status, self.retry_after = status, retry_after


@dataclass(frozen=True)
class Destination:
    kind: str
    url: str = field(repr=False)  # often a secret in itself
    send: Callable[[httpx.AsyncClient, Parcel], Awaitable[None]]
    is_chat: bool = False  # people read it: it gets a post a second, and a storm's alerts are counted
    accepts: Callable[[AlertData], bool] = lambda _alert: True
    variant: str = ""  # tells apart two that treat one URL differently

    def __post_init__(self) -> None:
        try:
            url = httpx.URL(self.url)
        except httpx.InvalidURL:
            url = httpx.URL()
        if url.scheme not in {"http", "https"} or not url.host or (url.port or 0) > 65535:
            raise UserError(f"a {self.kind} URL must look like https://HOST/PATH")

    @property
    def name(self) -> str:
        """Names its queue, and stands for it in logs and metrics."""
        digest = hashlib.sha256((self.url + self.variant).encode()).hexdigest()[:8]
        return f"{self.kind}:{httpx.URL(self.url).host}:{digest}"

    async def attempt(self, client: httpx.AsyncClient, parcel: Parcel) -> Failure | None:
        try:
            async with asyncio.timeout(_SECONDS_TO_ANSWER):
                await self.send(client, parcel)
        except Failure as failure:
            return failure
        except Exception as error:  # httpx lets TLS errors through, and no destination may stop `serve`
            return Failure(f"no answer ({type(error).__name__})")  # its text may hold the URL
        return None


class Context(NamedTuple):
    """What `serve` lends to destinations."""

    public_url: str | None
    kept_secret: Callable[[str, Callable[[], str]], str]  # by its file's name; made if there is none
    accounts: Mapping[str, Account]  # of the platforms that are on


class DestinationSettings(Protocol):
    """A dataclass whose fields become settings of `serve`; see `agent.settings`."""

    route_fields: ClassVar[tuple[str, ...]]  # what a route may give `destination` besides the URL

    @property
    def urls(self) -> Sequence[str]:
        """Those that get every alert."""

    def destination(self, url: str, context: Context, fields: Mapping[str, str]) -> Destination: ...


def new_client() -> httpx.AsyncClient:
    return httpx.AsyncClient(headers={"user-agent": f"moodwire/{version('moodwire')}"}, timeout=None)


async def post(client: httpx.AsyncClient, url: str, body: bytes, headers: Mapping[str, str] = {}) -> None:
    """The answer's body is never read."""
    headers = {"content-type": "application/json", **headers}
    async with client.stream("POST", url, headers=headers, content=body) as response:
        check(response)


def check(response: httpx.Response) -> None:
    """A redirect is a failure, not a new address."""
    if not response.is_success:
        wait = retry_after(response.headers.get("retry-after", ""))
        raise Failure(f"HTTP {response.status_code}", response.status_code, wait)


def retry_after(header: str) -> float:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    seconds = 0.0
    with contextlib.suppress(ValueError, OverflowError):
        is_number = header.replace(".", "", 1).isdecimal()
        seconds = float(header) if is_number else parsedate_to_datetime(header).timestamp() - time.time()
    return min(max(seconds, 0), _LONGEST_RETRY_AFTER)
