"""Records for a processor, and a publisher that keeps what it is given."""

import json

from agent.engine.events import EMOTION
from agent.engine.messages import encode_message
from agent.engine.rules import load_rules
from agent.state.progress import Position
from agent.state.records import Record

# Matches every user's message, so what it fires depends on rule state and never on a score's last digits.
EVERY_FEW_MESSAGES = """
[[rules]]
name = "chatty"
min_valence = -1
count = 2
cooldown = "5m"
"""


def chatty_rules(folder, analyser):
    path = folder / "chatty.toml"
    path.write_text(EVERY_FEW_MESSAGES)
    return load_rules(path, analyser)


def records_of(messages, first_offset=0, timestamp=1000):
    return [
        Record(encode_message(message), message.conversation_id.encode(), Position(0, offset, timestamp))
        for offset, message in enumerate(messages, first_offset)
    ]


class Collector:
    def __init__(self):
        self.events, self.dead_letters = [], []

    async def publish(self, events, dead_letters):
        self.events += events
        self.dead_letters += dead_letters

    def data(self, event_type=EMOTION):
        return [json.loads(event.json)["data"] for event in self.events if event.type == event_type]
