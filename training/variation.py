"""Variants of training lines."""

import random
import re
from collections.abc import Sequence
from itertools import pairwise

import msgspec

from models.labels import SIGNALS
from training.dialogues import Dialogue, Line, distribution

_REPEATED = 0.25
_SHORTEST_FILLER = 25
_LONGEST_CLAUSE = 80
_MILD = {"struggling", "repeating", "resolved"}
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
    """Lines with a grave signal among others: a threat stands in a factual mail, or ends a rant.

    Half as many have none, or length itself would come to mean trouble.
    """
    users = [line for line in lines if line.role == "user" and len(line.signals) == len(SIGNALS)]
    shown = [(line, line.shown) for line in users]
    calm = [line for line, names in shown if not names and "neutral" in line.emotion and not _is_short(line)]
    complaints = [line for line, names in shown if names == {"struggling"}]
    troubled = [line for line, names in shown if names and (line.risk or 0) >= 0.5]
    grave = [line for line, names in shown if names - _MILD and len(line.text) < _LONGEST_CLAUSE]
    buried = []
    for kind, fillers, most in ((troubled, calm, 4), (grave, complaints, 2)):
        by_script = {plain: [f for f in fillers if f.text.isascii() == plain] for plain in (True, False)}
        count = round(share * len(kind)) if fillers else 0
        for line in chance.choices(kind, k=count) + chance.choices(fillers, k=count // 2):
            others = chance.choices(by_script[line.text.isascii()] or fillers, k=chance.randint(1, most))
            buried.append(_run_together(chance.sample([line, *others], len(others) + 1)))
    return buried


def _is_short(line: Line) -> bool:
    return len(line.text) <= _SHORTEST_FILLER


def _run_together(lines: Sequence[Line]) -> Line:
    felt = [line.emotion for line in lines if "neutral" not in line.emotion] or [lines[0].emotion]
    return Line(
        " ".join(line.text if line.text[-1] in ".!?。！？" else f"{line.text}." for line in lines),
        emotion=distribution(item for emotion in felt for item in emotion.items()),
        signals={name: max(line.signals[name] for line in lines) for name in SIGNALS},
        risk=max(line.risk or 0 for line in lines),
    )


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
