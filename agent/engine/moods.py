"""When a message counts as unhappy or pleased, and which signals it is shown with.

The pages, the CSV and the terminal all take these words from here.
"""

from typing import Literal

from agent.engine.analysis import Emotion
from agent.engine.messages import Role

Mood = Literal["unhappy", "neutral", "pleased"]

MOOD_THRESHOLD = 0.5
SIGNAL_THRESHOLD = 0.5
UNHAPPY_SIGNALS = ("struggling", "leaving", "legal", "self_harm")  # however calmly they are put
_STAFF_SIGNALS = ("hostile", "repeating")  # an agent who closes an account is not leaving


def signals_of(emotion: Emotion, role: Role) -> tuple[str, ...]:
    """The likeliest first."""
    found = (name for name, score in emotion.signals.items() if score >= SIGNAL_THRESHOLD)
    shown = (name for name in found if role == "user" or name in _STAFF_SIGNALS)
    return tuple(sorted(shown, key=emotion.signals.__getitem__, reverse=True))


def mood_of(emotion: Emotion, role: Role) -> Mood:
    signals = signals_of(emotion, role)
    if emotion.valence <= -MOOD_THRESHOLD or any(name in UNHAPPY_SIGNALS for name in signals):
        return "unhappy"
    return "pleased" if emotion.valence >= MOOD_THRESHOLD or "resolved" in signals else "neutral"


def need_of(emotion: Emotion) -> float:
    """From 0 to 1: the risk or, where there is none, how unhappy the message sounds."""
    return max(0.0, -emotion.valence) if emotion.risk is None else emotion.risk
