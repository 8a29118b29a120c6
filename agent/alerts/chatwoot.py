"""Writing an alert back to its Chatwoot conversation: a label, the priority, and a private note.

The customer sees none of the three. Each step looks first, so an attempt can be repeated.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import ClassVar, Generic, TypeVar

import httpx
import msgspec

from agent import settings
from agent.alerts.destination import Context, Destination, Failure, Parcel, check
from agent.alerts.wording import dashboard_link, headline, quotes
from agent.errors import UserError
from agent.inputs.chatwoot.live import conversation_path

_PRIORITIES = (None, "low", "medium", "high", "urgent")
_PRIORITY_OF = {"warning": "high", "critical": "urgent"}
# Chatwoot reads a note as Markdown, as a Liquid template, and for `mention://` links.
_MARKUP = re.compile(r"[\\`*_~^\[\]<>{}&]|(?<=\{)%|(?<=:)/")

T = TypeVar("T")


@dataclass(frozen=True)
class Settings:
    chatwoot_token: str | None = settings.token("An agent's access token, for routes that write to Chatwoot.")

    route_fields: ClassVar[tuple[str, ...]] = ("label",)
    urls: ClassVar[tuple[str, ...]] = ()

    def destination(self, url: str, context: Context, fields: Mapping[str, str]) -> Destination:
        token, label = self.chatwoot_token, fields.get("label", "moodwire").lower()
        if not token:
            raise UserError(
                "set MOODWIRE_CHATWOOT_TOKEN to the access token from an agent's Profile Settings"
            )
        if not re.fullmatch(r"[^\W_][\w-]+", label):
            raise UserError("a Chatwoot `label` is two or more letters, digits, hyphens or underscores")

        async def send(client: httpx.AsyncClient, parcel: Parcel) -> None:
            path = conversation_path(parcel.alert.conversation_id)
            conversation = _Conversation(client, f"{url.rstrip('/')}/api/v1/{path}", token)
            if priority := _PRIORITY_OF.get(parcel.alert.severity):
                await conversation.add_label(label)
                await conversation.raise_priority(priority)
            await conversation.add_note(_note(parcel, context), known_by=parcel.id[:12])

        return Destination(
            "chatwoot",
            url,
            send,
            accepts=lambda it: bool(conversation_path(it.conversation_id)),
            variant=label,
        )


class _Details(msgspec.Struct):
    priority: str | None = None


class _Message(msgspec.Struct):
    content: str | None = None
    private: bool | None = None


class _List(msgspec.Struct, Generic[T]):
    payload: list[T]


class _Conversation:
    def __init__(self, client: httpx.AsyncClient, url: str, token: str) -> None:
        self._client, self._url = client, url
        # The first is the documented one, but nginx drops it. Rails takes either.
        self._headers = {"api_access_token": token, "api-access-token": token}

    async def add_label(self, label: str) -> None:
        """The call replaces all labels."""
        labels = (await self._get("/labels", _List[str])).payload
        if label not in labels:
            await self._call("POST", "/labels", {"labels": [*labels, label]})

    async def raise_priority(self, priority: str) -> None:
        if (await self._get("", _Details)).priority in _PRIORITIES[: _PRIORITIES.index(priority)]:
            await self._call("POST", "/toggle_priority", {"priority": priority})

    async def add_note(self, text: str, known_by: str) -> None:
        latest = (await self._get("/messages", _List[_Message])).payload
        if not any(message.private and known_by in (message.content or "") for message in latest):
            note = {"content": f"{text} · alert {known_by}", "message_type": "outgoing", "private": True}
            await self._call("POST", "/messages", note)

    async def _get(self, path: str, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(await self._call("GET", path), type=shape)
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise Failure("the answer is not Chatwoot's: give its address with no path") from None

    async def _call(self, method: str, path: str, body: object = None) -> bytes:
        response = await self._client.request(method, self._url + path, headers=self._headers, json=body)
        if response.status_code == HTTPStatus.UNAUTHORIZED:
            raise Failure("Chatwoot refused MOODWIRE_CHATWOOT_TOKEN: use that of an agent in this inbox")
        if response.status_code == HTTPStatus.NOT_FOUND:  # it was deleted, which is no fault of the others
            raise Failure(
                "Chatwoot has no such conversation at this address", HTTPStatus.UNPROCESSABLE_ENTITY
            )
        check(response)
        return response.content


def _note(parcel: Parcel, context: Context) -> str:
    alert = parcel.alert
    links = [f"[Open in {name}]({link})" for name, link in dashboard_link(alert, context).items()]
    lines = [f"**{_plain(headline(alert))}**", *(f"> — {_plain(quote)}" for quote in quotes(alert))]
    return "\n\n".join([*lines, " · ".join([*links, f"moodwire rule {_plain(alert.rule)}"])])


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
