"""A test alert: a real event that meets a route's conditions, so that its receiver can be tried too."""

import uuid
from datetime import UTC, datetime

from agent.alerts.destination import Failure, Parcel, new_client
from agent.alerts.routes import Route
from agent.engine.analysis import Alert, Quote
from agent.engine.events import alert_events


async def try_route(route: Route, conversation_id: str) -> Failure | None:
    wanted, message_id = route.conditions, f"test-{uuid.uuid4().hex}"
    alert = Alert(
        message_id=message_id,
        speaker="moodwire",
        speaker_id="moodwire",
        role="user",
        turn=1,
        rule=next(iter(wanted.rules), "test"),
        severity="critical" if wanted.min_severity == "critical" else "warning",
        summary=f"This is a test of the route {route.name}.",
        emotion="neutral",
        cause=next(iter(wanted.causes), None),
        topics=wanted.topics[:1],
        evidence=[Quote(message_id, 1.0, "moodwire", "The words behind an alert stand here.")],
        time=datetime.now(UTC),
    )
    tags = {name: value if isinstance(value, str) else value[0] for name, value in wanted.tags.items()}
    parcel = Parcel.of(alert_events([alert], conversation_id, "test", tags)[0].json)
    if not route.destination.accepts(parcel.alert):
        return Failure(f"name one of {route.destination.kind}'s own conversations with --conversation")
    async with new_client() as client:
        return await route.destination.attempt(client, parcel)
