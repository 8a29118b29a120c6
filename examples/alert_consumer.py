"""Receive moodwire's alerts as signed webhooks, and act on each one once.

    MOODWIRE_WEBHOOK_SECRET=whsec_... python examples/alert_consumer.py 9000

It needs only `pip install standardwebhooks`.
"""

import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from standardwebhooks import Webhook, WebhookVerificationError

MAX_BODY_BYTES = 100_000

webhook = Webhook(os.environ["MOODWIRE_WEBHOOK_SECRET"])
handled: set[str] = set()  # keep these in your database, so that they outlive a restart


def act_on(alert: dict[str, Any]) -> None:
    """Your part: page someone, or raise the ticket's priority."""
    print(json.dumps({name: alert[name] for name in ("severity", "conversation_id", "summary")}), flush=True)


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(min(int(self.headers.get("content-length", 0)), MAX_BODY_BYTES))
        try:
            event = webhook.verify(body, dict(self.headers))
        except WebhookVerificationError:
            return self.send_error(401)
        if event["id"] not in handled:  # an alert may come more than once
            act_on(event["data"])
            handled.add(event["id"])
        self.send_response(204)  # only now: without a 2xx, moodwire sends it again
        self.end_headers()


if __name__ == "__main__":
    HTTPServer(("127.0.0.1", int(sys.argv[1])), Receiver).serve_forever()
