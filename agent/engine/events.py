"""Events: CloudEvents 1.0 in structured JSON."""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import msgspec

from agent.engine.analysis import Alert, Analysis, Wait
from agent.engine.messages import Tags

EMOTION = "moodwire.emotion.v1"
CAUSE = "moodwire.cause.v1"
ALERT = "moodwire.alert.v1"


class Event(msgspec.Struct, frozen=True, array_like=True):
    """An event is serialised once, so that every delivery carries the same bytes."""

    id: str
    type: str
    conversation_id: str
    message_id: str
    json: bytes
    is_history: bool = False  # of an old chat, so not to be sent to people


def events_of(analysis: Analysis, alerts: Sequence[Alert], waits: Sequence[Wait] = ()) -> list[Event]:
    message = analysis.message
    about = {
        "conversation_id": message.conversation_id,
        "message_id": message.message_id,
        "speaker": message.speaker,
        "speaker_id": message.person_id,
        "role": message.role,
        "turn": analysis.turn,
        "model": analysis.model,
        "tags": analysis.tags,
    }
    raised = alert_events(alerts, message.conversation_id, analysis.model, analysis.tags)
    following = {"waits": waits, "alerts": [event.id for event in raised]}
    emotion = about | msgspec.to_builtins(analysis.emotion) | {it: to for it, to in following.items() if to}
    events = [_event(EMOTION, emotion, message.timestamp)]
    if analysis.cause:
        events.append(_event(CAUSE, about | msgspec.to_builtins(analysis.cause), message.timestamp))
    return events + raised


def alert_events(alerts: Sequence[Alert], conversation_id: str, model: str, tags: Tags) -> list[Event]:
    events = []
    for alert in alerts:
        data = {"conversation_id": conversation_id, **msgspec.structs.asdict(alert), "model": model}
        time = data.pop("time")
        # Two people's incidents may point at one message, and be handled together.
        handled = alert.incident.id if alert.incident and alert.incident.ended == "handled" else ""
        events.append(_event(ALERT, data | {"tags": tags}, time, alert.rule + handled))
    return events


def _event(event_type: str, data: dict[str, Any], time: datetime | None, rule: str = "") -> Event:
    conversation_id, message_id = data["conversation_id"], data["message_id"]
    identity = msgspec.json.encode([conversation_id, message_id, event_type, rule])
    event_id = hashlib.sha256(identity).hexdigest()[:32]
    envelope = {
        "specversion": "1.0",
        "id": event_id,
        "source": "moodwire",
        "type": event_type,
        "subject": conversation_id,
        # The clock is never read: a replay of the same messages must give the same events.
        **({"time": time} if time else {}),
        "datacontenttype": "application/json",
        "data": data,
    }
    return Event(event_id, event_type, conversation_id, message_id, msgspec.json.encode(envelope))
