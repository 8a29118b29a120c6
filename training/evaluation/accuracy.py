"""The model card's measures on public test data. Each yields a name and a figure."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import f1_score, roc_auc_score

from training import datasets
from training.datasets import esconv, kote, maia, sad
from training.dialogues import Dialogue, Line
from training.evaluation.systems import System, Table

Figures = Iterator[tuple[str, float]]

_LANGUAGES = {
    "deu": "German",
    "esp": "Spanish",
    "ptbr": "Portuguese",
    "rus": "Russian",
    "hin": "Hindi",
    "chn": "Chinese",
}
_FITTING_CAUSES = {
    "job crisis": {"career", "work_stress"},
    "academic pressure": {"academic"},
    "breakup with partner": {"romance", "partner_children"},
    "problems with friends": {"relationships"},
}
_GREETING = re.compile(r"(hi|hello|hey|good (morning|afternoon|evening))\b", re.IGNORECASE)
_PASTIME = re.compile(
    r"\b(weather|sunny|raining|movies?|music|songs?|football|basketball|hobby)\b", re.IGNORECASE
)
_CALIBRATION_BINS = 10


def unhappy_customers(system: System, data: Path) -> Figures:
    for name, figure in maia_turns(data, lambda chats: system(chats).emotions.of(*maia.UNHAPPY)):
        yield f"{name}, by emotion", figure


def maia_turns(data: Path, score: Callable[[Sequence[Dialogue]], NDArray[np.float64]]) -> Figures:
    for english, text in ((False, "original language"), (True, "in English")):
        with datasets.reading("maia", data) as folder:
            files = [(name, chat) for name in maia.FILES for chat in maia.chats(folder, name, english)]
        chats = [chat for _, chat in files]
        scores = score(chats)
        unhappy = np.array([maia.is_unhappy(line) for line in lines_of(chats)])
        customer_of = np.array([name if line.role == "user" else "" for name, chat in files for line in chat])
        for names in (["pt", "de"], ["pt"], ["de"]):
            rows = np.isin(customer_of, names)
            figure = roc_auc_score(unhappy[rows], scores[rows])
            yield f"MAIA {' and '.join(names)}, {text}, unhappy turns, AUROC", figure


def anger(system: System, data: Path) -> Figures:
    for code, language in _LANGUAGES.items():
        posts = datasets.load(f"brighter/{code}", data, "test")
        angry = ["anger" in line.emotion for line in lines_of(posts)]
        yield f"BRIGHTER, anger AUROC, {language}", roc_auc_score(angry, system(posts).emotions.of("anger"))
    with datasets.reading("kote", data) as folder:
        comments = kote.comments(folder / "test.tsv")
    scores = system([[Line(text)] for text, _ in comments]).emotions.of("anger")
    yield "KOTE, anger AUROC, Korean", roc_auc_score([kote.ANGER in labels for _, labels in comments], scores)


def seven_emotions(system: System, data: Path) -> Figures:
    for name, dialogues in (
        ("MELD", datasets.load("meld", data, "test")),
        ("GoEmotions", reddit_comments(data)),
    ):
        emotions, truth = system(dialogues).emotions, [line.main_emotion for line in lines_of(dialogues)]
        yield f"{name}, weighted F1", f1_score(truth, emotions.leaders, average="weighted")
        yield f"{name}, calibration error", calibration_error(emotions, truth)


def stressors(system: System, data: Path) -> Figures:
    """SAD's six categories that name a cause, and one class for its three that do not."""
    category = {cause: name for name, causes in sad.CATEGORIES.items() for cause in causes}
    sentences = datasets.load("sad", data, "test")
    truth = [category.get(min(line.cause), "other") for line in lines_of(sentences)]
    category |= {"billing": category["finance"], "retirement": category["career"]}
    predicted = [category.get(cause, "other") for cause in system(sentences).causes.leaders]
    yield "SAD, weighted F1", f1_score(truth, predicted, average="weighted")


def leading_causes(system: System, data: Path) -> Figures:
    """The leading cause is the one, other than `none`, with most probability over the user's lines."""
    with datasets.reading("esconv", data) as folder:
        conversations = [item for item in esconv.conversations(folder, "test") if item[0] in _FITTING_CAUSES]
    causes = system([dialogue for _, dialogue in conversations]).causes
    rows, fits = iter(causes.rows * [label != "none" for label in causes.labels]), []
    for problem, dialogue in conversations:
        total = np.sum([next(rows) * (line.role == "user") for line in dialogue], 0)
        fits.append(causes.labels[total.argmax()] in _FITTING_CAUSES[problem])
    yield "ESConv, leading cause fits", float(np.mean(fits))


def no_cause(system: System, data: Path) -> Figures:
    for name, lines in (("greetings", greetings(data)), ("small talk", small_talk(data))):
        yield (
            f"`none` on {name}",
            system([[line] for line in lines]).causes.leaders.count("none") / len(lines),
        )


def greetings(data: Path) -> list[Line]:
    """ESConv's short opening lines that start with a greeting."""
    with datasets.reading("esconv", data) as folder:
        openings = [
            line.text for _, dialogue in esconv.conversations(folder, "test") for line in dialogue[:2]
        ]
    return [
        Line(text) for text in dict.fromkeys(openings) if _GREETING.match(text) and len(text.split()) <= 8
    ]


def small_talk(data: Path) -> list[Line]:
    """DailyDialog's lines that name the weather or a pastime."""
    texts = dict.fromkeys(line.text for line in lines_of(datasets.load("dailydialog", data, "test")))
    return [Line(text) for text in texts if _PASTIME.search(text)]


def reddit_comments(data: Path) -> list[Dialogue]:
    """GoEmotions' test comments that have exactly one of our emotions."""
    return [
        dialogue for dialogue in datasets.load("goemotions", data, "test") if len(dialogue[0].emotion) == 1
    ]


def calibration_error(table: Table, truth: Sequence[str]) -> float:
    """The gap between confidence and accuracy, averaged over bins of confidence by their size."""
    confidence = table.rows.max(1)
    gaps = confidence - (np.array(table.leaders) == np.array(truth))
    return float(
        np.abs(np.bincount((confidence * _CALIBRATION_BINS * 0.9999).astype(int), gaps)).sum() / len(gaps)
    )


def lines_of(dialogues: Sequence[Dialogue]) -> list[Line]:
    return [line for dialogue in dialogues for line in dialogue]
