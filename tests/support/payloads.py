"""Requests in the shapes that Slack, Telegram and Chatwoot send, with their proofs."""

import hashlib
import hmac
import json
import time

SECRET = "a-platform-secret"
SETTINGS = {"slack_signing_secret": SECRET, "telegram_secret": SECRET, "chatwoot_secret": SECRET}
TS = "1767607200.000100"


def slack(**event):
    """Fields set to None are left out."""
    usual = {
        "type": "message",
        "user": "U01ANA",
        "ts": TS,
        "client_msg_id": "5f0c0a52-6f5c-4d0e-9a51-0b6f3f0a7c11",
        "text": "You charged me twice!",
        "team": "T01",
        "blocks": [{"type": "rich_text", "block_id": "x1", "elements": []}],
        "channel": "C01",
        "event_ts": TS,
        "channel_type": "channel",
    }
    return _encode(
        token="unused",
        team_id="T01",
        context_enterprise_id=None,
        api_app_id="A01OURS",
        event={name: value for name, value in {**usual, **event}.items() if value is not None},
        type="event_callback",
        event_id="Ev01",
        event_time=1767607200,
        authorizations=[{"enterprise_id": None, "team_id": "T01", "user_id": "U01BOT", "is_bot": True}],
        is_ext_shared_channel=False,
    )


def slack_deletion(ts, **previous):
    before = {"type": "message", "user": "U01ANA", "text": "gone", "ts": ts, **previous}
    hidden = {"user": None, "text": None, "hidden": True, "ts": "1767607999.000900"}
    return slack(subtype="message_deleted", deleted_ts=ts, previous_message=before, **hidden)


def telegram(kind="message", **fields):
    usual = {
        "message_id": 41,
        "from": {
            "id": 7001,
            "is_bot": False,
            "first_name": "Ana",
            "last_name": "Lima",
            "language_code": "pt",
        },
        "chat": {"id": -1001234567890, "title": "Support", "type": "supergroup"},
        "date": 1767607200,
        "text": "You charged me twice!",
    }
    post = {name: value for name, value in {**usual, **fields}.items() if value is not None}
    return _encode(update_id=900001, **{kind: post})


def chatwoot(**fields):
    account = {"id": 1, "name": "Shop"}
    usual = {
        "account": account,
        "additional_attributes": {},
        "content_attributes": {},
        "content_type": "text",
        "content": "You charged me twice!",
        "conversation": {"id": 12, "inbox_id": 3, "status": "open", "created_at": 1767607100, "messages": []},
        "created_at": "2026-01-05T10:00:00.000Z",
        "id": 345,
        "inbox": {"id": 3, "name": "Website"},
        "message_type": "incoming",
        "private": False,
        "sender": {"account": account, "avatar": "", "email": None, "id": 8, "name": "Ana Lima"},
        "source_id": None,
        "event": "message_created",
    }
    return _encode(**{**usual, **fields})


def proof(platform, body, secret=SECRET, age=0):
    """The headers with which the platform would send `body`."""
    timestamp = str(int(time.time() - age))

    def signed(prefix):
        return hmac.new(secret.encode(), prefix.encode() + body, hashlib.sha256).hexdigest()

    return {
        "slack": {
            "x-slack-request-timestamp": timestamp,
            "x-slack-signature": "v0=" + signed(f"v0:{timestamp}:"),
        },
        "telegram": {"x-telegram-bot-api-secret-token": secret},
        "chatwoot": {
            "x-chatwoot-timestamp": timestamp,
            "x-chatwoot-signature": "sha256=" + signed(f"{timestamp}."),
        },
    }[platform]


def _encode(**fields):
    return json.dumps(fields).encode()
