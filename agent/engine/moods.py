"""When a message counts as unhappy or pleased, and which signals it is shown with.

The pages, the CSV and the terminal all take these words from here.
"""

from typing import Literal

from agent.engine.analysis import Emotion

Mood = Literal["unhappy", "neutral", "pleased"]

MOOD_THRESHOLD = 0.5
SIGNAL_THRESHOLD = 0.5
UNHAPPY_SIGNALS = ("struggling", "leaving", "legal", "self_harm")  # however calmly they are put


def signals_of(emotion: Emotion) -> tuple[str, ...]:
    """The likeliest first."""
    shown = (name for name, score in emotion.signals.items() if score >= SIGNAL_THRESHOLD)
    return tuple(sorted(shown, key=emotion.signals.__getitem__, reverse=True))


def mood_of(emotion: Emotion) -> Mood:
    signals = signals_of(emotion)
    if emotion.valence <= -MOOD_THRESHOLD or any(name in UNHAPPY_SIGNALS for name in signals):
        return "unhappy"
    return "pleased" if emotion.valence >= MOOD_THRESHOLD or "resolved" in signals else "neutral"


def need_of(emotion: Emotion) -> float:
    """From 0 to 1: the risk or, where there is none, how unhappy the message sounds."""
    return max(0.0, -emotion.valence) if emotion.risk is None else emotion.risk
