"""A few chats to try moodwire on. A language model wrote them; nobody in them is real."""

from pathlib import Path

SAMPLE = Path(__file__).with_name("chats.jsonl")
