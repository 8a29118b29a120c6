"""Events: CloudEvents 1.0 in structured JSON."""

import hashlib
from collections.abc import Sequence

import msgspec

from agent.engine.analysis import Alert, Analysis, Cause, Emotion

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


def events_of(analysis: Analysis, alerts: Sequence[Alert]) -> list[Event]:
    events = [_event(EMOTION, analysis, analysis.emotion)]
    if analysis.cause:
        events.append(_event(CAUSE, analysis, analysis.cause))
    return events + [_event(ALERT, analysis, alert, alert.rule) for alert in alerts]


def _event(event_type: str, analysis: Analysis, finding: Emotion | Cause | Alert, rule: str = "") -> Event:
    message = analysis.message
    identity = msgspec.json.encode([message.conversation_id, message.message_id, event_type, rule])
    event_id = hashlib.sha256(identity).hexdigest()[:32]
    envelope = {
        "specversion": "1.0",
        "id": event_id,
        "source": "moodwire",
        "type": event_type,
        "subject": message.conversation_id,
        # The clock is never read: a replay of the same messages must give the same events.
        **({"time": message.timestamp} if message.timestamp else {}),
        "datacontenttype": "application/json",
        "data": {
            "conversation_id": message.conversation_id,
            "message_id": message.message_id,
            "speaker": message.speaker,
            "role": message.role,
            "turn": analysis.turn,
            "model": analysis.model,
            **msgspec.structs.asdict(finding),
        },
    }
    json = msgspec.json.encode(envelope)
    return Event(event_id, event_type, message.conversation_id, message.message_id, json)
