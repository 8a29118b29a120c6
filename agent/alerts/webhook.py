"""Standard Webhooks (standardwebhooks.com): the alert event as it is, signed."""

import base64
import binascii
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import ClassVar

import httpx
from standardwebhooks import Webhook

from agent import settings
from agent.alerts.destination import Context, Destination, Parcel, post
from agent.errors import UserError

_PREFIX = "whsec_"
_LEAST_KEY_BYTES = 24


@dataclass(frozen=True)
class Settings:
    webhook_url: tuple[str, ...] = settings.urls("Post every alert here, signed.")
    webhook_secret: str | None = settings.secret("whsec_... to sign with. Without it, one is made and kept.")

    route_fields: ClassVar[tuple[str, ...]] = ()

    @property
    def urls(self) -> tuple[str, ...]:
        return self.webhook_url

    def destination(self, url: str, context: Context, fields: Mapping[str, str]) -> Destination:
        signer = Webhook(_key(self.webhook_secret or context.kept_secret("webhook-secret", _new_secret)))

        async def send(client: httpx.AsyncClient, parcel: Parcel) -> None:
            now = datetime.now(UTC)
            headers = {
                "webhook-id": parcel.id,
                "webhook-timestamp": str(int(now.timestamp())),
                "webhook-signature": signer.sign(parcel.id, now, parcel.json),
            }
            await post(client, url, parcel.json, headers)

        return Destination("webhook", url, send)


def _new_secret() -> str:
    return _PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def _key(secret: str) -> bytes:
    encoded = secret.removeprefix(_PREFIX).rstrip("=")
    try:
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except (binascii.Error, ValueError):
        key = b""
    if len(key) < _LEAST_KEY_BYTES:
        raise UserError(
            f"the webhook secret must be {_PREFIX} and {_LEAST_KEY_BYTES} or more bytes in base64; "
            "leave it unset to have one made"
        )
    return key
