"""An event as a line for a terminal."""

from typing import Any

import click
import msgspec
from aiokafka import ConsumerRecord

from agent.engine.events import ALERT, CAUSE, EMOTION

_MILD_VALENCE = 0.25


def describe(event_json: bytes) -> str:
    try:
        event = msgspec.json.decode(event_json)
        data = event["data"]
        who = printable(f"{data['conversation_id']} #{data['turn']} {data['speaker']}")
        return f"{click.style(who, dim=True)}  {_finding(event['type'], data)}"
    except (ValueError, KeyError, TypeError):
        return click.style("(a record that is not a moodwire event)", dim=True)


def reading_order(record: ConsumerRecord) -> tuple[int, int, int]:
    """Interleaves the three topics, so that a message's cause and alerts follow its emotion."""
    try:
        event = msgspec.json.decode(record.value)
        return record.timestamp, int(event["data"]["turn"]), (EMOTION, CAUSE, ALERT).index(event["type"])
    except (ValueError, KeyError, TypeError):
        return record.timestamp, 0, 0


def printable(text: str) -> str:
    """Spell out control characters, so that nobody's words can steer the terminal."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def _finding(event_type: str, data: dict[str, Any]) -> str:
    if event_type == ALERT:
        heading = click.style(printable(f"ALERT {data['severity']} {data['rule']}"), fg="yellow", bold=True)
        quotes = (f"    > {printable(item['quote'])}" for item in data["evidence"] if item["quote"])
        return "\n".join([f"{heading}: {printable(data['summary'])}", *quotes])
    if event_type == CAUSE:
        return click.style(printable(f"cause: {data['cause']} {data['confidence']:.0%}"), fg="cyan")
    valence = data["valence"]
    colour = None if abs(valence) < _MILD_VALENCE else "red" if valence < 0 else "green"
    return click.style(printable(f"{data['emotion']} {data['confidence']:.0%}"), fg=colour)
