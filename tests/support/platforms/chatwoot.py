"""Chatwoot's application API, as its controllers have it, for conversation 42 of account 1."""

from aiohttp import web

from tests.support.platforms.server import Server

TOKEN = "chatwoot-token-for-tests"


class Chatwoot(Server):
    conversation = "chatwoot:1:42"

    def __init__(self):
        super().__init__()
        self.labels, self.priority, self.messages = ["vip"], None, []
        self.answers_to_lose = 0  # a message is made, and its caller never hears of it

    def routes(self):
        return [web.route("*", r"/api/v1/accounts/1/conversations/42{rest:(/\w+)?}", self._answer)]

    async def _answer(self, request):
        call = f"{request.method} {request.match_info['rest']}".strip()
        if (failure := self.failure(request, call)) is not None:
            return failure
        if request.headers.get("api_access_token") != TOKEN:
            return web.json_response({"error": "Invalid Access Token"}, status=401)
        asked = await request.json() if request.method == "POST" else {}
        if call == "POST /labels":
            self.labels = asked["labels"]
        elif call == "POST /toggle_priority":
            self.priority = asked["priority"]
            return web.Response()
        elif call == "POST /messages":
            self.messages.append({"private": False, "message_type": "outgoing", **asked})
            if self.answers_to_lose:
                self.answers_to_lose -= 1
                request.transport.abort()
            return web.json_response(self.messages[-1])
        elif call == "GET":
            return web.json_response({"id": 42, "labels": self.labels, "priority": self.priority})
        return web.json_response({"payload": self.labels if "labels" in call else self.messages[-20:]})
