"""Helpers for the tests of the readers and the rules."""

from typing import NamedTuple

from agent.engine.analysis import Analysis, Cause, Emotion, Evidence
from agent.engine.conversation import Conversation
from agent.engine.engine import conclude
from agent.engine.messages import Message
from agent.inputs.files.entry import Options
from agent.replay.reading import record
from agent.replay.recording import Recording
from models.labels import CAUSES, EMOTIONS, VALENCE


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
        tally = record(paths, Options(**options), recording)
        messages = [recorded.message for recorded in recording.play()]
    finally:
        recording.close()
    return Read(messages, dict(tally.skipped), list(tally.formats), "\n".join(tally.notes.values()))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


class Chat:
    """A conversation whose results are given, not found by a model."""

    def __init__(self, rules):
        self.rules, self.state = rules, Conversation()

    def say(self, speaker="ana", text="text", role="user", at=None, cause="none", **scores):
        """Returns the alerts. What `scores` leaves of the probability is neutral."""
        turn = self.state.turn + 1
        scores = dict.fromkeys(EMOTIONS, 0.0) | {"neutral": 1 - sum(scores.values())} | scores
        leader = max(scores, key=scores.get)
        valence = sum(VALENCE.get(label, 0) * score for label, score in scores.items())
        emotion = Emotion(leader, scores[leader], scores, valence, truncated=False)
        why = Cause(
            cause, 0.9, dict.fromkeys(CAUSES, 0.0) | {cause: 0.9}, leader, [Evidence(f"m{turn}", 1.0)]
        )
        message = Message("c", f"m{turn}", speaker, text, role, at)
        analysis = Analysis(message, turn, "model", emotion, why if role == "user" else None)
        return conclude(analysis, self.state, self.rules).alerts

    def fired(self, *arguments, **keywords):
        return [alert.rule for alert in self.say(*arguments, **keywords)]
