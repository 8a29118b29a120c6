"""Helpers for the tests of the readers."""

from typing import NamedTuple

from agent.inputs.options import ReadOptions
from agent.replay.loading import load_files
from agent.replay.recording import Recording


class Read(NamedTuple):
    messages: list
    skipped: dict
    formats: list
    notes: str

    @property
    def said(self):
        return [(message.speaker, message.text) for message in self.messages]

    @property
    def times(self):
        return [message.timestamp and message.timestamp.isoformat() for message in self.messages]

    def each(self, field):
        return [getattr(message, field) for message in self.messages]


def read_paths(*paths, **options):
    recording = Recording()
    try:
        tally = load_files(paths, ReadOptions(**options), recording)
        messages = [recorded.message for recorded in recording.play()]
    finally:
        recording.close()
    return Read(messages, dict(tally.skipped), list(tally.formats), "\n".join(tally.notes.values()))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
