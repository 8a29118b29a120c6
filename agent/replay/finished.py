"""A replay's results, kept on disk until they can be read one whole conversation at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import msgspec
from msgspec.structs import replace

from agent.engine.analysis import Alert
from agent.engine.engine import Outcome
from agent.engine.messages import Tags
from agent.engine.rules.rule import urgency
from agent.history.people import brief_of
from agent.history.shapes import IncidentBrief, Said
from agent.replay.recording import temporary_database

_TABLES = """
CREATE TABLE conversations (id INTEGER PRIMARY KEY, name TEXT UNIQUE, tags BLOB, turns INTEGER);
CREATE TABLE messages (conversation INTEGER, json BLOB);
CREATE TABLE alerts (conversation INTEGER, json BLOB);
CREATE INDEX messages_of ON messages (conversation);
CREATE INDEX alerts_of ON alerts (conversation);
"""
_COUNT = """
INSERT INTO conversations (name, tags, turns) VALUES (?, ?, 1)
ON CONFLICT DO UPDATE SET tags = excluded.tags, turns = turns + 1 RETURNING id
"""


class Replayed(Said, kw_only=True):
    turn: int
    timestamp: datetime | None


_decode_message = msgspec.json.Decoder(Replayed).decode
_decode_alert = msgspec.json.Decoder(Alert).decode


@dataclass(frozen=True)
class Finished:
    """One conversation. `messages` can be read once."""

    id: str
    tags: Tags
    turns: int
    alerts: list[Alert]
    messages: Iterator[Replayed]


class Conversations:
    """`add` every outcome in order, then iterate as often as needed."""

    def __init__(self) -> None:
        self.model = ""
        self.tag_names: set[str] = set()
        self._database = temporary_database()
        self._database.executescript(_TABLES)

    def add(self, outcomes: Iterable[Outcome]) -> None:
        execute, encode = self._database.execute, msgspec.json.encode
        for analysis, alerts, _ in outcomes:
            message = analysis.message
            self.model = analysis.model
            self.tag_names.update(analysis.tags)
            (number,) = execute(_COUNT, (message.conversation_id, encode(analysis.tags))).fetchone()
            kept = {  # a `Replayed`, without what it works out when it is read
                "message_id": message.message_id,
                "speaker": message.speaker,
                "speaker_id": message.person_id,
                "role": message.role,
                "text": message.text,
                "emotion": replace(analysis.emotion, scores={}),
                "cause": analysis.cause and replace(analysis.cause, scores={}),
                "turn": analysis.turn,
                "timestamp": message.timestamp,
            }
            execute("INSERT INTO messages VALUES (?, ?)", (number, encode(kept)))
            for alert in alerts:
                execute("INSERT INTO alerts VALUES (?, ?)", (number, encode(alert)))

    def __iter__(self) -> Iterator[Finished]:
        for number, name, tags, turns in self._database.execute("SELECT * FROM conversations ORDER BY id"):
            alerts = list(map(_decode_alert, self._read("alerts", number)))
            messages = map(_decode_message, self._read("messages", number))
            yield Finished(name, msgspec.json.decode(tags), turns, alerts, messages)

    def close(self) -> None:
        self._database.close()

    def _read(self, table: str, conversation: int) -> Iterator[bytes]:
        query = f"SELECT json FROM {table} WHERE conversation = ? ORDER BY rowid"
        return (json for (json,) in self._database.execute(query, (conversation,)))


def incidents_of(alerts: Sequence[Alert]) -> list[IncidentBrief]:
    """Each as it was at its worst, with every reason that it had, and with how it ended."""
    incidents: dict[str, IncidentBrief] = {}
    for alert in alerts:
        if not (step := alert.incident):
            continue
        known = incidents.get(step.id)
        if not known or (step.step == "worse" and urgency(step.severity) >= urgency(known.severity)):
            incidents[step.id] = brief_of(step, alert.message_id)
        incident = incidents[step.id]
        incident.reasons = tuple(dict.fromkeys([*incident.reasons, *(known or step).reasons, *step.reasons]))
        incident.ended = step.ended
    return list(incidents.values())
