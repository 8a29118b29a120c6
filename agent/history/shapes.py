"""The JSON that the API answers with. The OpenAPI document is made from these classes."""

from datetime import datetime
from typing import Literal

import msgspec

from agent.engine.analysis import Alert, Cause, Emotion, Ending, Severity
from agent.engine.messages import Role, Tags

Level = Literal["critical", "warning", "watch", "calm"]
Closing = Ending | Literal["replaced"]  # by a later incident of the same person


class TrackedIncident(msgspec.Struct, kw_only=True):
    """One person's incident. `summary` is the sentence of its alert `alert_id`; `risk` is theirs now."""

    id: str
    conversation_id: str
    person: str
    person_id: str
    role: Role
    severity: Severity
    reasons: tuple[str, ...]
    summary: str
    alert_id: str
    message_id: str
    cause: str | None
    risk: float | None
    tags: Tags
    opened: datetime
    updated: datetime
    ended: Closing | None = None
    ended_at: datetime | None = None


class Summary(msgspec.Struct, kw_only=True):
    """A conversation at a glance. Sort by `rank`, highest first: it changes only when the conversation does.

    `level` and `alert` are those of the gravest open incident; without one, `level` is `watch` when a
    user's risk is raised. `speaker` is the person in most need, and `risk`, `emotion`, `valence`, `cause`
    and `preview` are theirs. `trend` holds the valence of their latest messages, oldest first.
    `attention` (0 to 1) is their need at `updated`, the time of the last message.
    """

    conversation_id: str
    revision: int  # grows with every change
    updated: datetime
    level: Level = "calm"
    attention: float = 0.0
    rank: float = 0.0
    handled: bool = False
    turns: int = 0
    speaker: str = ""
    speaker_id: str = ""
    risk: float | None = None
    emotion: str | None = None
    valence: float | None = None
    cause: str | None = None
    preview: str = ""
    trend: list[float] = []
    alert: str | None = None
    tags: Tags = {}
    speakers: list[str] = []  # the latest first
    incidents: list[TrackedIncident] = []  # the open ones, the gravest first


class TranscriptMessage(msgspec.Struct, kw_only=True):
    """One message of a transcript. `text` is empty if it was deleted, or has yet to be read from Kafka."""

    message_id: str
    speaker: str
    speaker_id: str
    role: Role
    text: str
    clipped: bool  # only the start of a long text is kept
    deleted: bool
    status: Literal["pending", "analysed", "failed"]
    timestamp: datetime  # the message's own, or when it was received
    turn: int | None
    emotion: Emotion | None
    cause: Cause | None


class RaisedAlert(Alert, frozen=True, kw_only=True):
    """The `data` of an alert event, with the event's id, its time, and how its incident has since ended."""

    id: str
    raised: datetime
    conversation_id: str
    tags: Tags = msgspec.field(default_factory=dict)
    closed: Closing | None = None


class Transcript(Summary):
    """A summary with the conversation's latest messages and its alerts, both oldest first."""

    messages: list[TranscriptMessage]
    alerts: list[RaisedAlert]
    ended_incidents: list[TrackedIncident]


class Conversations(msgspec.Struct):
    conversations: list[Summary]
    total: int


class Alerts(msgspec.Struct):
    """The newest first."""

    alerts: list[RaisedAlert]


class Incidents(msgspec.Struct):
    """Open ones with the gravest first, or ended ones with the newest first."""

    incidents: list[TrackedIncident]
    total: int


class Changes(msgspec.Struct):
    """One event of the dashboard's feed. `alerts`, unless null, replaces the list shown."""

    conversations: list[Summary]
    removed: list[str]
    alerts: list[RaisedAlert] | None


class Receipt(msgspec.Struct):
    """`accepted` messages are durable, and include repeats; `skipped` ones were blank."""

    accepted: int
    skipped: int


class Results(Receipt):
    """Each message's CloudEvents in turn: its emotion, a user's cause, and the alerts that it fired.

    `missing` holds the ids of messages that have none: the analysis failed, or they were erased or expired.
    """

    events: list[msgspec.Raw]
    missing: list[str]


class Problem(msgspec.Struct):
    detail: str
