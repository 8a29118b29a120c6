"""What a destination is."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import httpx

from agent.errors import UserError


class Post(NamedTuple):
    headers: dict[str, str]
    body: bytes


@dataclass(frozen=True)
class Destination:
    kind: str
    url: str = field(repr=False)  # often a secret in itself
    write: Callable[[str, bytes], Post]  # from an alert event's id and JSON
    seconds_between_posts: float = 0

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
        digest = hashlib.sha256(self.url.encode()).hexdigest()[:8]
        return f"{self.kind}:{httpx.URL(self.url).host}:{digest}"


class Context(NamedTuple):
    """What `serve` lends to destinations."""

    public_url: str | None
    kept_secret: Callable[[str, Callable[[], str]], str]  # by its file's name; made if there is none


class DestinationSettings(Protocol):
    """A dataclass whose fields become settings of `serve`; see `agent.settings`."""

    def destinations(self, context: Context) -> list[Destination]: ...
