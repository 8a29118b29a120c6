"""Seeded nonsense messages, for tests in which the words do not matter."""

import random

from agent.engine.messages import Message

_WORDS = [
    "order",
    "refund",
    "late",
    "again",
    "thanks",
    "sorry",
    "broken",
    "why",
    "never",
    "help",
    "please",
    "great",
    "awful",
    "worried",
    "charged",
    "twice",
    "parcel",
    "account",
    "waiting",
    "today",
    "nobody",
    "answers",
    "finally",
    "works",
    "love",
    "hate",
    "really",
    "the",
    "my",
    "is",
    "it",
    "and",
    "you",
]


def sentence(rng):
    return " ".join(rng.choices(_WORDS, k=rng.randint(3, 16)))


def chatter(count, conversations=1, seed=0, name="c"):
    """Messages spread at random over the conversations. Every third speaker is an agent."""
    rng = random.Random(seed)
    messages = []
    for number in range(count):
        speaker = rng.randrange(3)
        role = "agent" if speaker == 2 else "user"
        conversation_id = f"{name}{rng.randrange(conversations)}"
        messages.append(Message(conversation_id, f"m{number}", f"s{speaker}", sentence(rng), role))
    return messages
