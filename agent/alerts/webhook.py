"""Standard Webhooks (standardwebhooks.com): the alert event as it is, signed."""

import base64
import binascii
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime

from standardwebhooks import Webhook

from agent import settings
from agent.alerts.destination import Context, Destination, Post
from agent.errors import UserError

_PREFIX = "whsec_"
_LEAST_KEY_BYTES = 24


@dataclass(frozen=True)
class Settings:
    webhook_url: tuple[str, ...] = settings.urls("Post signed alerts here.")
    webhook_secret: str | None = settings.secret("whsec_... to sign with. Without it, one is made and kept.")

    def destinations(self, context: Context) -> list[Destination]:
        return [
            webhook_destination(url, self.webhook_secret or context.kept_secret("webhook-secret", new_secret))
            for url in self.webhook_url
        ]


def webhook_destination(url: str, secret: str) -> Destination:
    signer = Webhook(_key(secret))

    def write(event_id: str, event: bytes) -> Post:
        now = datetime.now(UTC)
        headers = {
            "content-type": "application/json",
            "webhook-id": event_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": signer.sign(event_id, now, event),
        }
        return Post(headers, event)

    return Destination("webhook", url, write)


def new_secret() -> str:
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
