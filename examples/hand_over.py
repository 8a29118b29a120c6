"""A bot that hands over to a person when moodwire says so. Type the customer's lines.

MOODWIRE_TOKEN=... python examples/hand_over.py http://127.0.0.1:8484
"""

import os
import sys
import uuid
from typing import Any

import httpx

token, chat = os.environ["MOODWIRE_TOKEN"], f"bot:{uuid.uuid4().hex}"
moodwire = httpx.Client(base_url=sys.argv[1], headers={"Authorization": f"Bearer {token}"}, timeout=30)


def send(role: str, text: str, wait: bool) -> list[dict[str, Any]]:
    """The message's events. There are none after a 202: the reading is late, and the bot goes on."""
    message = {"conversation_id": chat, "message_id": uuid.uuid4().hex, "speaker": role, "role": role}
    response = moodwire.post("/v1/messages", params={"wait": wait}, json={**message, "text": text})
    return list(response.raise_for_status().json().get("events", []))


for line in sys.stdin:
    alerts = [
        event["data"] for event in send("user", line, wait=True) if event["type"] == "moodwire.alert.v1"
    ]
    if reasons := [alert["summary"] for alert in alerts if alert["severity"] != "info"]:
        print(f"bot: I am getting a colleague for you. (To the team: {reasons[0]})")
        break
    reply = "Have you tried turning it off and on again?"  # your model's answer
    send("assistant", reply, wait=False)  # so that moodwire notices a bot that repeats itself
    print(f"bot: {reply}", flush=True)
