"""What moodwire finds in one message. Field names are those of the events' `data`."""

import msgspec

from agent.engine.messages import Message


class Evidence(msgspec.Struct, frozen=True):
    message_id: str
    weight: float


class Emotion(msgspec.Struct, frozen=True):
    emotion: str
    confidence: float
    scores: dict[str, float]
    valence: float
    truncated: bool


class Cause(msgspec.Struct, frozen=True):
    cause: str
    confidence: float
    scores: dict[str, float]
    emotion: str
    evidence: list[Evidence]


class Analysis(msgspec.Struct, frozen=True):
    """The models' result for one message. Only a user's message has a cause."""

    message: Message
    turn: int
    model: str
    emotion: Emotion
    cause: Cause | None


class Quote(msgspec.Struct, frozen=True):
    message_id: str
    weight: float
    speaker: str
    quote: str


class Alert(msgspec.Struct, frozen=True):
    rule: str
    severity: str
    summary: str
    emotion: str
    cause: str | None
    evidence: list[Quote]
