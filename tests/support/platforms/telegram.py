"""core.telegram.org/bots/api: getMe and getUpdates."""

import asyncio
import itertools
import json
import time

from aiohttp import web

from tests.support.platforms.server import Server

TOKEN = "7001:telegram-token-for-tests"
CHAT = {"id": -1001234567890, "type": "supergroup", "title": "Help"}


def error(status, description, **parameters):
    body = {"ok": False, "error_code": status, "description": description}
    return web.json_response(body | ({"parameters": parameters} if parameters else {}), status=status)


class Telegram(Server):
    conversation = f"telegram:{CHAT['id']}"

    def __init__(self):
        super().__init__()
        self.unconfirmed, self.has_privacy = [], False
        self.update_ids, self._message_ids = itertools.count(500), itertools.count(1)

    @property
    def settings(self):
        return {"telegram_bot_token": TOKEN, "telegram_api_url": self.url}

    def say(self, text):
        sender = {"id": 42, "is_bot": False, "first_name": "Ana"}
        post = {"message_id": next(self._message_ids), "date": int(time.time()), "chat": CHAT, "from": sender}
        self.add(message=post | {"text": text})
        return post

    def edit(self, post, text):
        self.add(edited_message=post | {"text": text, "edit_date": int(time.time())})

    def add(self, **update):
        self.unconfirmed.append({"update_id": next(self.update_ids), **update})

    def routes(self):
        return [web.post("/bot{token}/{method}", self._answer)]

    async def _answer(self, request):
        method, asked = request.match_info["method"], await request.post()
        if (failure := self.failure(request, method)) is not None:
            return failure
        if request.match_info["token"] != TOKEN:
            return error(401, "Unauthorized")
        if method == "getMe":
            me = {"id": 7001, "is_bot": True, "can_read_all_group_messages": not self.has_privacy}
            return web.json_response({"ok": True, "result": me})
        while self.unconfirmed and self.unconfirmed[0]["update_id"] < int(asked.get("offset", 0)):
            del self.unconfirmed[0]
        deadline = time.monotonic() + int(asked["timeout"])
        while not self.unconfirmed and time.monotonic() < deadline:
            await asyncio.sleep(0.01)
        allowed = set(json.loads(asked["allowed_updates"]))
        return web.json_response(
            {"ok": True, "result": [it for it in self.unconfirmed if allowed & {*it}][:100]}
        )
