"""The JSON that the API answers with. The OpenAPI document is made from these classes."""

from datetime import UTC, datetime
from typing import Literal, get_args

import msgspec

from agent.engine.analysis import TOPIC_THRESHOLD, Alert, Cause, Emotion, Ending, Severity
from agent.engine.messages import Role, Tags
from agent.engine.moods import Mood, mood_of, need_of, signals_of

PlatformState = Literal["connecting", "connected", "refused", "webhook"]
Level = Literal["critical", "warning", "watch", "calm"]
LEVELS: tuple[Level, ...] = get_args(Level)
Closing = Ending | Literal["replaced"]  # by a later incident of the same person


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(round(seconds, 3), UTC)


class IncidentBrief(msgspec.Struct, kw_only=True):
    """As much of an incident as a summary needs."""

    id: str
    person: str
    person_id: str
    role: Role
    severity: Severity
    reasons: tuple[str, ...]
    message_id: str
    ended: Closing | None = None


class TrackedIncident(IncidentBrief, kw_only=True):
    """One person's incident. `summary` is the sentence of its alert `alert_id`; `risk` is theirs now.

    `opened` is by its message's timestamp, and `alerted` is when its first alert came, by the server's clock.
    """

    conversation_id: str
    summary: str
    alert_id: str
    cause: str | None
    risk: float | None
    tags: Tags
    opened: datetime
    alerted: datetime
    updated: datetime
    ended_at: datetime | None = None


class Person(msgspec.Struct, kw_only=True):
    """Someone in a conversation. `message_id` fired their incident's alert, or else is their latest.

    `need` is their risk or, from a bundle without one, their unhappiness; it is 0 once they are handled.
    `needs` has it for their latest messages. `last_mood` is the last that was not neutral in their last two.
    """

    name: str
    id: str
    role: Role
    level: Level
    incident: str | None
    ended: Closing | None
    reasons: tuple[str, ...]
    message_id: str | None
    preview: str
    emotion: str | None
    valence: float | None
    cause: str | None
    cause_message_id: str | None
    risk: float | None
    need: float
    needs: list[float]
    last_mood: Mood


class Summary(msgspec.Struct, kw_only=True):
    """A conversation at a glance. Sort by `rank`, highest first: it changes only when the conversation does.

    `level` and `alert` are those of the gravest open incident; without one, `level` is `watch` when a
    user is unhappy or at risk. `speaker` is the person in most need, and `risk`, `emotion`, `valence`,
    `cause` and `preview` are theirs. `trend` holds the valence of their latest messages, oldest first.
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
    topics: list[str] = []  # those that any of its messages matched
    speakers: list[str] = []  # the latest first
    incidents: list[TrackedIncident] = []  # the open ones, the gravest first
    people: list[Person] = []  # each who has an incident or is watched, by need; and always a user
    is_group: bool = False  # several users write in it


class Correction(msgspec.Struct):
    """What a person said of a message."""

    needed_someone: bool | None = None
    emotion: str | None = None
    cause: str | None = None


class Said(msgspec.Struct, kw_only=True):
    """A message with what was found in it. `mood`, `need`, `signals` and `topics` follow from the scores."""

    message_id: str
    speaker: str
    speaker_id: str
    role: Role
    text: str
    emotion: Emotion | None
    cause: Cause | None
    mood: Mood = "neutral"
    need: float = 0.0
    signals: tuple[str, ...] = ()
    topics: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if emotion := self.emotion:
            self.mood, self.need = mood_of(emotion, self.role), need_of(emotion)
            self.signals = signals_of(emotion, self.role)
        if self.cause:
            self.topics = tuple(name for name, score in self.cause.topics.items() if score >= TOPIC_THRESHOLD)


class TranscriptMessage(Said, kw_only=True):
    """One message of a transcript. `text` is empty if it was deleted, or has yet to be read from Kafka."""

    clipped: bool  # only the start of a long text is kept
    deleted: bool
    edited: bool = False  # its results are those of the text that it had at first
    status: Literal["pending", "analysed", "failed"]
    timestamp: datetime  # the message's own, or when it was received
    turn: int | None
    correction: Correction | None = None


class RaisedAlert(Alert, frozen=True, kw_only=True):
    """The `data` of an alert event, with the event's id, its time, and how its incident has since ended."""

    id: str
    raised: datetime
    conversation_id: str
    tags: Tags = msgspec.field(default_factory=dict)
    closed: Closing | None = None
    useful: bool | None = None  # as a person judged it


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


class PlatformStatus(msgspec.Struct):
    """`refused` waits for a setting to change, and `webhook` is a platform to which we do not connect.

    `problem` says what is wrong or what to change, and may be set while connected too.
    """

    name: str
    state: PlatformState
    problem: str | None = None
    last_message: datetime | None = None  # since `serve` started


class Platforms(msgspec.Struct):
    platforms: list[PlatformStatus]


class Problem(msgspec.Struct):
    detail: str
