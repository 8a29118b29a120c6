"""What moodwire finds in one message. Field names are those of the events' `data`."""

from datetime import datetime
from typing import Literal

import msgspec

from agent.engine.messages import Message, Role, Tags

Severity = Literal["info", "warning", "critical"]
Step = Literal["opened", "worse", "repeated", "eased", "ended"]
Ending = Literal["recovered", "handled"]

TOPIC_THRESHOLD = 0.5


class Evidence(msgspec.Struct, frozen=True):
    message_id: str
    weight: float


class Emotion(msgspec.Struct, frozen=True, omit_defaults=True):
    emotion: str
    confidence: float
    scores: dict[str, float]
    valence: float
    truncated: bool
    signals: dict[str, float] = {}
    risk: float | None = None


class Cause(msgspec.Struct, frozen=True, omit_defaults=True):
    cause: str
    confidence: float
    scores: dict[str, float]
    emotion: str
    evidence: list[Evidence]
    topics: dict[str, float] = {}


class Analysis(msgspec.Struct, frozen=True):
    """The models' result for one message. Only a user's message has a cause and a risk."""

    message: Message
    turn: int
    model: str
    emotion: Emotion
    cause: Cause | None
    focus: tuple[int, int] | None = None  # the span of a long message's own words that weighed most
    tags: Tags = {}  # the conversation's, with this message's

    @property
    def topics(self) -> tuple[str, ...]:
        """Those that the message matches."""
        scores = self.cause.topics if self.cause else {}
        return tuple(name for name, score in scores.items() if score >= TOPIC_THRESHOLD)


class Quote(msgspec.Struct, frozen=True):
    message_id: str
    weight: float
    speaker: str
    quote: str


class Incident(msgspec.Struct, frozen=True, kw_only=True):
    """One person's incident, as an alert leaves it. One that has ended says what it was."""

    id: str
    step: Step
    ended: Ending | None = None
    person: str
    person_id: str
    role: Role
    severity: Severity
    reasons: tuple[str, ...]  # names of rules, the gravest first


class Alert(msgspec.Struct, frozen=True, kw_only=True):
    """It names its own message, which is an earlier one when time or "handled" fired it."""

    message_id: str
    speaker: str
    speaker_id: str = ""
    role: Role
    turn: int
    rule: str
    also: tuple[str, ...] = ()  # the other rules that this alert speaks for
    severity: Severity
    summary: str
    emotion: str
    cause: str | None
    topics: tuple[str, ...] = ()
    risk: float | None = None
    evidence: list[Quote]
    incident: Incident | None = None
    time: datetime | None = None  # goes into the event's envelope


class Wait(msgspec.Struct, frozen=True):
    """An alert is due unless another message comes first: so long after this one, or by its clock."""

    seconds: float
    until: datetime
