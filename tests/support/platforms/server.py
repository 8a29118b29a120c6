import asyncio
import contextlib
import threading

from aiohttp import web

from tests.support.processes import HOST, PATIENCE


class Server:
    """Runs on a thread of its own, so that it serves a test's own loop and a `serve` process alike."""

    def __init__(self):
        self.calls = []  # the names of what was asked for
        self.failures = {}  # by such a name: the answers to give first; "drop" cuts the connection
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def routes(self):
        raise NotImplementedError

    def __enter__(self):
        self._thread.start()
        self.do(self._start())
        return self

    def __exit__(self, *_):
        self.do(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def do(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(PATIENCE)

    async def send_if_open(self, socket, frame):
        if socket is not None:
            with contextlib.suppress(ConnectionError):
                await socket.send_json(frame)

    def failure(self, request, name):
        self.calls.append(name)
        if not self.failures.get(name):
            return None
        answer = self.failures[name].pop(0)
        if answer != "drop":
            return answer
        request.transport.abort()
        return web.Response()

    async def _start(self):
        app = web.Application()
        app.add_routes(self.routes())
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, HOST, 0).start()
        self.url = f"http://{HOST}:{self._runner.addresses[0][1]}"
