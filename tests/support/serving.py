"""A real `moodwire serve`, and clients for it."""

import contextlib
import json
import re
from pathlib import Path
from typing import NamedTuple

import httpx

from tests.support.processes import HOST, MOODWIRE, PATIENCE, Process, environment, free_port

TOKEN = "a-token-for-tests"


class Serve(Process):
    """`with Serve(tmp_path, model=tiny_bundle) as serve`. Settings are named as their variables, without
    MOODWIRE_. `token=None` lets it make its own. `start` returns once it answers, and keeps the port.
    """

    def __init__(self, folder, *arguments, token=TOKEN, **settings):
        self.data_dir, self.port, self.token = Path(folder) / "data", free_port(), token
        self.url = f"http://{HOST}:{self.port}"
        self.http = httpx.Client(base_url=self.url, trust_env=False, verify=False, timeout=PATIENCE)
        settings = {"data_dir": self.data_dir, "port": self.port, "token": token or "", **settings}
        super().__init__(
            [*MOODWIRE, "serve", *arguments], Path(folder) / "serve.log", environment(**settings)
        )

    def start(self):
        started = self.log.count("Sign in") if self.log_path.exists() else 0
        super().start().wait_for(lambda: self.log.count("Sign in") > started, "serve to listen")
        self.token = self.token or re.findall(r"#token=(\S+)", self.log)[-1]
        self.http.headers["Authorization"] = f"Bearer {self.token}"
        return self

    @property
    def sign_in_link(self):
        return f"{self.url}/#token={self.token}"

    def send(self, *messages):
        for start in range(0, len(messages), 1000):
            response = self.http.post("/v1/messages", json=messages[start : start + 1000])
            assert response.status_code == 202, response.text

    def conversation(self, conversation_id):
        """Its transcript, or None."""
        response = self.http.get("/v1/conversation", params={"id": conversation_id})
        return None if response.status_code == 404 else response.raise_for_status().json()

    def analysed(self, conversation_id, turns):
        """The transcript, once that many turns have their texts and all their results."""

        def complete():
            transcript = self.conversation(conversation_id)
            lines = transcript["messages"] if transcript else []
            return all(map(_is_complete, lines)) and lines and lines[-1]["turn"] >= turns and transcript

        return self.wait_for(complete, f"{turns} turns of {conversation_id}")

    @contextlib.contextmanager
    def stream(self, path, **request):
        """An iterator of the stream's `Frame`s. What happens after this is entered will be in it."""
        with self.http.stream("GET", path, **request) as response:
            yield _frames(response.raise_for_status().iter_bytes())


class Frame(NamedTuple):
    id: str | None
    event: str
    data: dict


def message(conversation_id, message_id, text="Hello there", speaker="ana", **fields):
    return {
        "conversation_id": conversation_id,
        "message_id": message_id,
        "speaker": speaker,
        "text": text,
        **fields,
    }


def _is_complete(line):
    return line["emotion"] and (line["cause"] or line["role"] != "user") and (line["text"] or line["deleted"])


def _frames(chunks):
    unread, pings = b"", 0
    for chunk in chunks:
        *frames, unread = (unread + chunk).split(b"\n\n")
        for frame in frames:
            fields = dict(line.split(": ", 1) for line in frame.decode().split("\n"))
            pings = 0 if "data" in fields else pings + 1
            assert pings < 60, "the stream has long brought nothing but keep-alives"
            if "data" in fields:
                yield Frame(fields.get("id"), fields["event"], json.loads(fields["data"]))
