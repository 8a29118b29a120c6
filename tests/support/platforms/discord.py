"""discord.com/developers/docs: the gateway with its sessions, and the REST routes that a reading bot uses."""

import itertools
import json
import time
import uuid
from datetime import UTC, datetime

from aiohttp import web

from tests.support.platforms.server import Server

TOKEN = "discord.token.for-tests"
GUILD, GENERAL, FORUM, LOCKED, BUG, STAFF = "900", "901", "902", "903", "904", "905"
_EPOCH = 1_420_070_400
_CONTENT_INTENT, _CONTENT_ALLOWED = 1 << 15, 1 << 19
_ME = {"id": "800", "username": "moodwire", "discriminator": "0", "avatar": None, "bot": True}
_ANA = {"id": "801", "username": "ana", "global_name": "Ana", "discriminator": "0", "avatar": None}


def answer(body, status=200, **headers):
    headers = {"content-type": "application/json", "Via": "1.1 google", **headers}
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers)


def rate_limit(seconds):
    return answer({"message": "You are being rate limited.", "retry_after": seconds, "global": False}, 429)


class Discord(Server):
    conversation = f"discord:{GUILD}:{GENERAL}"

    def __init__(self):
        super().__init__()
        self.may_read_content, self.is_in_a_server = True, True
        self.may_read_history, self.roles = True, []  # the writer's
        self.messages, self.threads = {GENERAL: [], LOCKED: []}, []
        self._session, self._sent, self._socket = None, [], None
        self._count, self._last = itertools.count(), {}

    @property
    def settings(self):
        return {"discord_bot_token": TOKEN, "discord_api_url": f"{self.url}/api/v10"}

    def say(self, text, channel=GENERAL, age=0, message_id=None, is_sent=True):
        message = {
            "id": message_id or self._new_id(age),
            "channel_id": channel,
            "type": 0,
            "author": _ANA,
            "content": text,
            "timestamp": datetime.fromtimestamp(time.time() - age, UTC).isoformat(),
            "edited_timestamp": None,
            **dict.fromkeys(("tts", "mention_everyone", "pinned"), False),
            **{name: [] for name in ("mentions", "mention_roles", "attachments", "embeds")},
        }
        self.messages[channel].append(message)
        self._last[channel] = message["id"]  # a deletion leaves it as it is
        if is_sent:
            self.dispatch("MESSAGE_CREATE", {**message, "guild_id": GUILD, "member": self._member})
        return message

    def edit(self, message, text):
        message.update(content=text, edited_timestamp=datetime.now(UTC).isoformat())
        self.dispatch("MESSAGE_UPDATE", {**message, "guild_id": GUILD})

    def delete_unheard(self, message):
        self.messages[message["channel_id"]].remove(message)

    def open_thread(self, name, parent=GENERAL, **fields):
        details = {
            "archived": False,
            "auto_archive_duration": 1440,
            "archive_timestamp": "2027-01-01T00:00:00Z",
        }
        thread = {"id": self._new_id(), "type": 11, "name": name, "parent_id": parent, "guild_id": GUILD}
        thread |= {"owner_id": _ANA["id"], "message_count": 0, "member_count": 1, "thread_metadata": details}
        self.threads.append(thread := thread | fields)
        self.messages[thread["id"]] = []
        self.dispatch("THREAD_CREATE", {**thread, "newly_created": True})
        return thread["id"]

    def dispatch(self, kind, data):
        self.do(self._dispatch(kind, data))

    def drop(self, is_resumable=True):
        self._socket, self._session = None, self._session if is_resumable else None
        self._loop.call_soon_threadsafe(self._transport.abort)

    def routes(self):
        return [web.get("/api/v10/{path:.+}", self._answer), web.get("/gateway", self._connect)]

    @property
    def _gateway(self):
        return f"{self.url.replace('http', 'ws')}/gateway"

    @property
    def _member(self):
        return {"user": _ANA, "roles": self.roles, "flags": 0}

    def _new_id(self, age=0):
        return str(int((time.time() - age - _EPOCH) * 1000) << 22 | next(self._count))

    async def _answer(self, request):
        path = request.match_info["path"]
        if (failure := self.failure(request, path.rpartition("/")[2])) is not None:
            return failure
        if request.headers["authorization"] != f"Bot {TOKEN}":
            return answer({"message": "401: Unauthorized", "code": 0}, 401)
        if path == "users/@me":
            return answer(_ME)
        if path.endswith("applications/@me"):
            application = {"id": "800", "name": "moodwire", "description": "", "icon": None, "owner": _ANA}
            application |= {"bot_public": False, "bot_require_code_grant": False, "verify_key": ""}
            return answer(application | {"flags": _CONTENT_ALLOWED * self.may_read_content})
        if path == "gateway/bot":
            return answer({"url": self._gateway, "shards": 1, "session_start_limit": {"remaining": 1000}})
        if path == f"guilds/{GUILD}/members/{_ANA['id']}":
            return answer(self._member)
        if (channel := path.split("/")[1]) == LOCKED:
            return answer({"message": "Missing Access", "code": 50001}, 403)
        before = int(request.query.get("before", 2**64))
        earlier = [it for it in self.messages[channel] if int(it["id"]) < before and self.may_read_history]
        return answer(earlier[::-1][: int(request.query["limit"])])

    async def _connect(self, request):
        if (failure := self.failure(request, "gateway")) is not None:
            return failure
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 41250}})
        try:
            async for received in socket:
                frame = json.loads(received.data)
                if frame["op"] == 1:
                    await socket.send_json({"op": 11})
                elif frame["op"] == 6 and frame["d"]["session_id"] != self._session:
                    await socket.send_json({"op": 9, "d": False})
                elif (
                    frame["op"] == 2 and frame["d"]["intents"] & _CONTENT_INTENT and not self.may_read_content
                ):
                    await socket.close(code=4014)
                else:
                    self._transport = request.transport
                    await (
                        self._identify(socket)
                        if frame["op"] == 2
                        else self._resume(socket, frame["d"]["seq"])
                    )
        finally:
            if self._socket is socket:
                self._socket = None
        return socket

    async def _identify(self, socket):
        self.calls.append("identify")
        self._session, self._sent, self._socket = uuid.uuid4().hex, [], socket
        guilds = [{"id": GUILD, "unavailable": True}] if self.is_in_a_server else []
        ready = {"v": 10, "user": _ME, "guilds": guilds, "session_id": self._session}
        await self._dispatch("READY", ready | {"resume_gateway_url": self._gateway})
        kinds = {GENERAL: (0, "general"), FORUM: (15, "help"), LOCKED: (0, "staff")}
        channels = [
            {"id": it, "type": kind, "name": name, "position": 0} for it, (kind, name) in kinds.items()
        ]
        channels[1]["available_tags"] = [{"id": BUG, "name": "bug", "emoji_id": None, "emoji_name": None}]
        guild = {"id": GUILD, "name": "Acme", "unavailable": False, "member_count": 2}
        guild["roles"] = [{"id": STAFF, "name": "Staff"}]
        if guilds:
            places = {"channels": self._with_last(channels), "threads": self._with_last(self.threads)}
            await self._dispatch("GUILD_CREATE", guild | places)

    async def _resume(self, socket, last_seen):
        self.calls.append("resume")
        for frame in self._sent[last_seen:]:
            await socket.send_json(frame)
        self._socket = socket
        await self._dispatch("RESUMED", {})

    async def _dispatch(self, kind, data):
        self._sent.append(frame := {"op": 0, "t": kind, "s": len(self._sent) + 1, "d": data})
        await self.send_if_open(self._socket, frame)

    def _with_last(self, channels):
        return [channel | {"last_message_id": self._last.get(channel["id"])} for channel in channels]
