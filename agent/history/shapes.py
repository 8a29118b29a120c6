"""The JSON that the API answers with. The OpenAPI document is made from these classes."""

from datetime import datetime
from typing import Literal

import msgspec

from agent.engine.analysis import Alert, Cause, Emotion
from agent.engine.messages import Role

Level = Literal["critical", "warning", "watch", "calm"]


class Summary(msgspec.Struct, kw_only=True):
    """A conversation at a glance. Sort by `rank`, highest first.

    `attention` (0 to 1) is the need at `updated`. It fades with time, which `rank` takes into
    account, so a row's rank changes only when its conversation does. `level` is the severity of
    the open `alert`; without one it is `watch` when a user sounds unhappy. `speaker` is the user
    in most need, and `emotion`, `valence`, `cause` and `preview` are theirs. `trend` holds the
    valence of their latest messages, oldest first.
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
    emotion: str | None = None
    valence: float | None = None
    cause: str | None = None
    preview: str = ""
    trend: list[float] = []
    alert: str | None = None


class Line(msgspec.Struct, kw_only=True):
    """One message of a transcript. `text` is empty if it was deleted, or has yet to be read from Kafka."""

    message_id: str
    speaker: str
    role: Role
    text: str
    clipped: bool  # only the start of a long text is kept
    deleted: bool
    status: Literal["pending", "analysed", "failed"]
    timestamp: datetime  # the message's own, or when it was received
    turn: int | None
    emotion: Emotion | None
    cause: Cause | None


class RaisedAlert(Alert, frozen=True):
    """The `data` of an alert event, with the event's id and when it was raised."""

    id: str
    raised: datetime
    conversation_id: str
    message_id: str
    speaker: str
    role: Role
    turn: int


class Transcript(Summary):
    """A summary with the conversation's latest messages and its alerts, both oldest first."""

    messages: list[Line]
    alerts: list[RaisedAlert]


class Conversations(msgspec.Struct):
    conversations: list[Summary]
    total: int


class Alerts(msgspec.Struct):
    """The newest first."""

    alerts: list[RaisedAlert]


class Changes(msgspec.Struct):
    """One event of the dashboard's feed. `alerts`, unless null, replaces the list shown."""

    conversations: list[Summary]
    removed: list[str]
    alerts: list[RaisedAlert] | None


class Receipt(msgspec.Struct):
    """`accepted` messages are durable, and include repeats; `skipped` ones were blank."""

    accepted: int
    skipped: int


class Problem(msgspec.Struct):
    detail: str
