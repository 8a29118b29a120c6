"""Variants of training lines."""

import random
import re
from itertools import pairwise

import msgspec

from models.doubt import SHIFT
from models.labels import SERVICE_CAUSES
from training.dialogues import Dialogue, Line

_NAMES = """Aaliyah Ahmed Aiko Alejandro Amara Andre Anika Bilal Bruno Camila Chen Chloe Darnell Deepak
    Dmitri Elena Emeka Emily Fatima Felix Giulia Greg Hannah Hassan Imani Ingrid Jamal Javier Jiho Karen
    Kenji Lakisha Lars Layla Lucia Malik Mateo Mei Minjun Mohammed Nadia Noah Olga Omar Priya Rafael Rosa
    Sam Sofia Tariq Tom Wei Yusuf Zoe""".split()  # noqa: SIM905
# MELD's cast, whose names would otherwise come to stand for their tempers, and GoEmotions' mask.
_NAME = re.compile(
    r"\b(?:Ross|Rachel|Rach|Joey|Chandler|Monica|Phoebe|Pheebs|Janice|Emily|Richard)\b|\[NAME\]"
)


def swap_names(line: Line, chance: random.Random) -> Line:
    return msgspec.structs.replace(line, text=_NAME.sub(lambda _: chance.choice(_NAMES), line.text))


def joined_lines(dialogue: Dialogue, chance: random.Random) -> list[Line]:
    """Some of a user's lines, joined to a calm one: in a long message, one sentence carries the feeling."""
    users = [line for line in dialogue if line.cause and line.emotion]
    own = [line for line in users if line.speaker == users[0].speaker]
    joined = []
    for first, second in pairwise(own):
        calm, felt = sorted((first, second), key=lambda line: line.main_emotion != "neutral")
        if calm.main_emotion == "neutral" and chance.random() < 0.2:
            joined.append(Line(f"{first.text} {second.text}", emotion=felt.emotion))
    return joined


def doubted(line: Line, share: float) -> Line:
    """The label as `Doubt` shifts it, or COSMIC would learn to undo the shift."""
    reports = line.states_cause and not line.cause.isdisjoint(SERVICE_CAUSES)
    if not (share and reports and line.emotion == {"neutral": 1.0}):
        return line
    emotion = {label: line.emotion.get(label, 0.0) + share * part for label, part in SHIFT.items()}
    return msgspec.structs.replace(line, emotion=emotion)
