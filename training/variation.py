"""Variants of training lines."""

import random
import re
from collections.abc import Sequence
from itertools import pairwise

import msgspec

from models.labels import SIGNALS
from training.dialogues import Dialogue, Line

_REPEATED = 0.25
_SHORTEST_FILLER = 25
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


def buried_lines(lines: Sequence[Line], share: float, chance: random.Random) -> list[Line]:
    """Some lines that have a grave signal, among calm ones: a threat often stands in a long, factual mail."""
    users = [line for line in lines if line.role == "user" and len(line.signals) == len(SIGNALS)]
    calm = [
        line
        for line in users
        if "neutral" in line.emotion and not any(line.signals.values()) and len(line.text) > _SHORTEST_FILLER
    ]
    grave = [line for line in users if (line.risk or 0) >= 0.5 and any(line.signals.values())]
    by_script = {is_ascii: [c for c in calm if c.text.isascii() == is_ascii] for is_ascii in (True, False)}
    buried = []
    # Half as many calm ones, or length itself would come to mean trouble.
    for kind, count in ((grave, share * len(grave)), (calm, share * len(grave) / 2)):
        for line in chance.choices(kind, k=round(count)) if calm else ():
            fillers = chance.choices(by_script[line.text.isascii()] or calm, k=chance.randint(1, 4))
            texts = [filler.text for filler in fillers]
            texts.insert(chance.randint(0, len(texts)), line.text)
            text = " ".join(text if text[-1] in ".!?。！？" else f"{text}." for text in texts)
            buried.append(Line(text, emotion=line.emotion, signals=line.signals, risk=line.risk))
    return buried


def with_repeats(dialogues: Sequence[Dialogue], chance: random.Random) -> list[Dialogue]:
    """The dialogues, and some again with a line said twice, which writers of examples seldom do."""
    varied = []
    for dialogue in dialogues:
        places = [place for place, line in enumerate(dialogue[:-1]) if line.role != "agent"]
        if len(dialogue) > 2 and places and chance.random() < _REPEATED:
            place = chance.choice(places)
            line, between = dialogue[place], dialogue[place + 1 : place + chance.randint(2, 5)]
            words = len(line.text.split()) if line.text.isascii() else len(line.text) // 4
            if words != 3:  # "yes" twice is no repeat, a sentence twice is one, and three words may be either
                again = Line(line.text, line.speaker, line.role, signals={"repeating": float(words > 3)})
                varied.append([*(Line(x.text, x.speaker, x.role) for x in (line, *between)), again])
    return [*dialogues, *varied]
