"""Destinations and alerts to send them, without a `serve`."""

import base64
import json

from agent.alerts.destination import Context, Parcel, new_client
from agent.alerts.destinations import DESTINATIONS
from tests.support.endpoints import Endpoint
from tests.support.histories import Script

SECRET = "whsec_" + base64.b64encode(b"a secret of more than 24 bytes").decode()


def context(public_url=None, **accounts):
    return Context(public_url, lambda _name, _make: SECRET, accounts)


def destination_at(kind, url, lent=None, fields=(), **settings):
    return DESTINATIONS[kind](**settings).destination(url, lent or context(), dict(fields))


def parcel(conversation="c1", text="Awful", speaker="ana", severity="critical", **data):
    event = Script().say(conversation, text, "anger", speaker=speaker, alert=severity).events[-1][0]
    envelope = json.loads(event.json)
    return Parcel.of(json.dumps(envelope | {"data": envelope["data"] | data}).encode())


async def attempt(destination, sent):
    async with new_client() as client:
        return await destination.attempt(client, sent)


async def request_for(kind, sent, lent=None):
    with Endpoint() as endpoint:
        assert await attempt(destination_at(kind, endpoint.url, lent), sent) is None
    return endpoint.received[0]
