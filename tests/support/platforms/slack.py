"""docs.slack.dev: Socket Mode, and the Web API methods that read channels."""

import itertools
import json
import time
import uuid

from aiohttp import web

from tests.support.platforms.server import Server

APP_TOKEN, BOT_TOKEN = "xapp-1-token-for-tests", "xoxb-token-for-tests"
SCOPES = ["channels:history", "channels:read", "groups:history", "groups:read", "users:read"]


def rate_limit(seconds):
    return web.json_response(
        {"ok": False, "error": "ratelimited"}, status=429, headers={"Retry-After": seconds}
    )


class Slack(Server):
    conversation = "slack:C01HELP"

    def __init__(self):
        super().__init__()
        self.scopes, self.is_socket_mode_on = list(SCOPES), True
        self.posts = {"C01HELP": [], "C02DEV": []}
        self.unacknowledged = {}
        self._tickets, self._socket, self._count = set(), None, itertools.count()

    @property
    def settings(self):
        return {
            "slack_app_token": APP_TOKEN,
            "slack_bot_token": BOT_TOKEN,
            "slack_api_url": f"{self.url}/api",
        }

    def say(self, text, channel="C01HELP", thread=None, age=0, is_sent=True):
        """An event that finds no connection is lost, as after Slack's last retry."""
        post = {"type": "message", "user": "U01ANA", "text": text, "ts": f"{time.time() - age:.6f}"}
        if thread:
            post["thread_ts"] = thread["thread_ts"] = thread["ts"]
            thread["latest_reply"] = post["ts"]
        self.posts[channel].append(post)
        if is_sent:
            self.send({**post, "channel": channel})
        return post

    def edit(self, post, text, channel="C01HELP"):
        previous = dict(post)
        post.update(text=text, edited={"user": post["user"], "ts": f"{time.time():.6f}"})
        change = {"subtype": "message_changed", "message": dict(post), "previous_message": previous}
        self.send({"type": "message", "channel": channel, "ts": post["edited"]["ts"], **change})

    def delete_unheard(self, post, channel="C01HELP"):
        if any(it.get("thread_ts") == post["ts"] != it["ts"] for it in self.posts[channel]):
            post.update(subtype="tombstone", text="This message was deleted.", user="USLACKBOT")
        else:
            self.posts[channel].remove(post)

    def send(self, event):
        payload = {"type": "event_callback", "api_app_id": "A01", "event": event}
        envelope = {"type": "events_api", "envelope_id": uuid.uuid4().hex, "payload": payload}
        self.unacknowledged[envelope["envelope_id"]] = envelope
        self.push(envelope)

    def retry(self):
        for envelope in list(self.unacknowledged.values()):
            self.push({**envelope, "retry_attempt": 1, "retry_reason": "timeout"})

    def push(self, frame):
        self.do(self.send_if_open(self._socket, frame))

    def drop(self):
        self._socket = None
        self._loop.call_soon_threadsafe(self._transport.abort)

    def routes(self):
        return [web.route("*", "/api/{method}", self._answer), web.get("/link", self._connect)]

    async def _connect(self, request):
        self._tickets.remove(request.query["ticket"])  # each address works once
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        if not self.is_socket_mode_on:
            await socket.send_json({"type": "disconnect", "reason": "link_disabled"})
        else:
            self._socket, self._transport = socket, request.transport
            await socket.send_json({"type": "hello", "num_connections": 1})
        try:
            async for frame in socket:
                self.unacknowledged.pop(json.loads(frame.data)["envelope_id"], None)
        finally:
            if self._socket is socket:
                self._socket = None
        return socket

    async def _answer(self, request):
        method, asked = request.match_info["method"], {**request.query, **await request.post()}
        if (failure := self.failure(request, method)) is not None:
            return failure
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if token != (APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN):
            code = "not_allowed_token_type" if token in (APP_TOKEN, BOT_TOKEN) else "invalid_auth"
            return web.json_response({"ok": False, "error": code})
        body = {"ok": True, **getattr(self, "_" + method.replace(".", "_"))(asked)}
        return web.json_response(body, headers={"x-oauth-scopes": ",".join(self.scopes)})

    def _apps_connections_open(self, _asked):
        self._tickets.add(ticket := uuid.uuid4().hex)
        return {"url": f"{self.url.replace('http', 'ws')}/link?ticket={ticket}"}

    def _auth_test(self, _asked):
        return {"url": "https://example.slack.com/", "user_id": "U0BOT", "bot_id": "B0BOT"}

    def _users_info(self, _asked):
        return {"user": {"profile": {"display_name": "Ana Lima"}}}

    def _conversations_info(self, asked):
        return {"channel": {"id": asked["channel"], "name": asked["channel"][3:].lower()}}

    def _users_conversations(self, asked):
        return _page("channels", [{"id": channel} for channel in self.posts], {**asked, "limit": 1})

    def _conversations_history(self, asked):
        posts = [it for it in self.posts[asked["channel"]] if it.get("thread_ts", it["ts"]) == it["ts"]]
        return _page("messages", sorted(posts, key=lambda post: post["ts"], reverse=True), asked)

    def _conversations_replies(self, asked):
        posts = [post for post in self.posts[asked["channel"]] if post.get("thread_ts") == asked["ts"]]
        return _page("messages", posts, asked) if posts else {"ok": False, "error": "thread_not_found"}


def _page(name, items, asked):
    start = int(asked.get("cursor", 0))
    end = start + int(asked["limit"])
    return {name: items[start:end], "response_metadata": {"next_cursor": str(end) if items[end:] else ""}}
