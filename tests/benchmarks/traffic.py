"""Real dialogues, as the messages of a busy service."""

import itertools

import msgspec

from agent.engine.messages import Message
from training import datasets
from training.datasets import maia

LIVE = 64  # conversations


def real_dialogues(data):
    return {
        "MELD": datasets.load("meld", data, "test"),
        "MAIA": [chat for name in maia.FILES for chat in maia.chats(data / "maia", name, english=False)],
    }


def interleaved(dialogues):
    """Messages in turn from `LIVE` conversations at a time."""
    messages = []
    for start in range(0, len(dialogues), LIVE):
        group = [
            [
                Message(f"c{number}", f"m{turn}", line.speaker, line.text, line.role)
                for turn, line in enumerate(lines)
            ]
            for number, lines in enumerate(dialogues[start : start + LIVE], start)
        ]
        messages += filter(None, itertools.chain(*itertools.zip_longest(*group)))
    return messages


def as_many(messages, count):
    """Again from the start if they run out, in new conversations."""
    return [
        msgspec.structs.replace(message, conversation_id=f"{n // len(messages)}/{message.conversation_id}")
        for n, message in zip(range(count), itertools.cycle(messages))
    ]
