"""An HTTP endpoint on loopback that records what it is sent, and answers as told."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.support.processes import HOST


class Received(NamedTuple):
    at: float
    path: str
    headers: dict
    body: bytes


class Endpoint:
    """`answer(received)` gives a status, or (status, headers, body); None leaves the caller hanging."""

    def __init__(self, answer=lambda received: 200):
        self.answer, self.received, closing = answer, [], threading.Event()
        self._closing, endpoint = closing, self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                received = Received(time.time(), self.path, headers, body)
                reply = endpoint.answer(received)
                endpoint.received.append(received)
                if reply is None:
                    closing.wait()
                    return
                status, headers, body = reply if isinstance(reply, tuple) else (reply, {}, b"")
                self.send_response(status)
                for name, value in {**headers, "Content-Length": len(body)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            do_GET = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer((HOST, 0), Handler)
        self.url = f"http://{HOST}:{self._server.server_port}/a-secret-path"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
