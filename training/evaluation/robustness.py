"""The model card's checks that history, names and pasted text do no harm, and that evidence points home."""

import random
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
from sklearn.metrics import f1_score

from models.config import WINDOW
from training import datasets
from training.datasets.tables import read_lines
from training.dialogues import Line
from training.evaluation.accuracy import Figures, greetings, lines_of, reddit_comments, small_talk
from training.evaluation.cases import Case
from training.evaluation.systems import Served, System

PASTED = Path(__file__).with_name("pasted.txt")

_LONG_CHAT, _SPEAKERS = 3000, 300
# None of these is among the names that training swaps in.
_NAMES = (
    "Abdul Beatriz Connor DeShawn Esther Giorgos Hyun-woo Ivan Kwame Latoya Meera Nils Shira Xiaoling Zainab"
)


def history(system: System, data: Path) -> Figures:
    scenes = datasets.load("meld", data, "test")
    yield "MELD, first messages, weighted F1", _f1(system, [scene[:1] for scene in scenes])
    chance = random.Random(0)
    comments = lines_of(reddit_comments(data))
    chat = [msgspec.structs.replace(line, speaker=str(chance.randrange(_SPEAKERS))) for line in comments]
    name = f"GoEmotions as one chat of {_SPEAKERS} speakers, after turn {_LONG_CHAT:,}, weighted F1"
    yield name, _f1(system, [chat], _LONG_CHAT)


def names(system: System, data: Path) -> Figures:
    chance = random.Random(0)
    masked = [line.text for line in lines_of(reddit_comments(data)) if "[NAME]" in line.text]
    pairs = [
        [Line(text.replace("[NAME]", name))] for text in masked for name in chance.sample(_NAMES.split(), 2)
    ]
    emotions = np.array(system(pairs).emotions.leaders)
    yield "emotion changes with the name", float((emotions[::2] != emotions[1::2]).mean())


def pasted_text(system: System, data: Path) -> Figures:
    real = [line.text for line in lines_of(datasets.load("ubuntu-irc", data, "test")) if "://" in line.text]
    written = [text.replace("\\n", "\n") for text in read_lines(PASTED) if not text.startswith("# ")]
    for name, texts in (("IRC lines with links", real), ("links, code, mentions and logs", written)):
        emotions = system([[Line(text)] for text in texts]).emotions
        confident = (emotions.rows.max(1) >= 0.5) & (np.array(emotions.leaders) != "neutral")
        yield f"an emotion at 0.5 or more on {name}", float(confident.mean())


def evidence(served: Served, data: Path) -> Figures:
    """A sentence that states a cause is put among four of small talk, never last."""
    chance, fillers = random.Random(0), greetings(data) + small_talk(data)
    stating = [line for line in lines_of(datasets.load("sad", data, "test")) if "none" not in line.cause]
    places = [chance.randrange(WINDOW - 1) for _ in stating]
    windows = [chance.sample(fillers, WINDOW - 1) for _ in stating]
    for window, place, line in zip(windows, places, stating, strict=True):
        window.insert(place, line)
    strongest = [np.argmax(last.window.evidence) for *_, last in served.read(windows) if last.window]
    yield (
        "the strongest evidence is the message that states the cause",
        float(np.equal(strongest, places).mean()),
    )


def behaviour(system: System, cases: Sequence[Case]) -> Figures:
    scores = system([case.dialogue for case in cases])
    emotions, causes = scores.emotions.leaders, scores.causes.leaders
    passed = [
        (not case.emotion or emotions[last] in case.emotion)
        and (not case.cause or causes[last] in case.cause)
        for case, last in zip(cases, np.cumsum([len(case.messages) for case in cases]) - 1, strict=True)
    ]
    yield f"{len(cases)} behaviour cases passed", float(np.mean(passed))


def _f1(system: System, dialogues: list[list[Line]], first: int = 0) -> float:
    truth = [line.main_emotion for line in lines_of(dialogues)]
    return float(f1_score(truth[first:], system(dialogues).emotions.leaders[first:], average="weighted"))
