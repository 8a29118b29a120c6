"""How well topics are found from a few examples, on the intents of BANKING77 and of Bitext's set."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agent.engine.analysis import TOPIC_THRESHOLD
from models.analyser import Analyser
from models.topics import Topics, Vectors
from training import datasets
from training.datasets import intents
from training.evaluation.accuracy import Figures

Requests = Mapping[str, Sequence[str]]  # by intent
Part = Literal["dev", "test"]

_DRAWS = 30
_REQUESTS_AN_INTENT = 30
_CHAT_LINES_A_SET = 300


class Draw(NamedTuple):
    examples: dict[str, list[str]]
    messages: list[str]
    truth: NDArray[np.bool_]  # (messages, topics)


def own_topics(analyser: Analyser, data: Path) -> Figures:
    """Every match counts, so a message that also matches a kindred topic is one error."""
    sets, chat = requests(data, "test"), unrelated_chat(data, "test")
    vectors = encoded(analyser, [chat, *(texts for each in sets.values() for texts in each.values())])
    for name, by_intent in sets.items():
        for setting, topics, others in (
            ("ten among unrelated chat", 10, chat),
            ("one among unrelated chat", 1, chat),
            ("ten among the firm's other requests", 10, ()),
        ):
            chance = random.Random(0)
            draws = (draw(by_intent, others, topics, 5, chance) for _ in range(_DRAWS))
            yield f"{name}, topics from five examples, F1, {setting}", _f1(draws, vectors)


def requests(data: Path, part: Part) -> dict[str, Requests]:
    """The weights of `Topics` rest on half of the intents in the train files; `test` has the other half."""
    file = "test" if part == "test" else "train"
    with datasets.reading("banking77", data) as folder:
        banking = intents.banking77_requests(folder / f"{file}.csv")
    with datasets.reading("bitext", data) as folder:
        shopping = intents.bitext_requests(folder / f"{file}_customer_service.yml")
    return {
        name: dict(sorted(by_label(rows).items())[part == "test" :: 2])
        for name, rows in (("BANKING77", banking), ("Bitext", shopping))
    }


def by_label(rows: Sequence[tuple[str, str]]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for text, label in dict.fromkeys(rows):
        groups[label].append(text)
    return {label: _some(texts, _REQUESTS_AN_INTENT) for label, texts in groups.items()}


def unrelated_chat(data: Path, part: Part) -> list[str]:
    sets = (datasets.load(name, data, part) for name in ("ubuntu-irc", "meld"))
    lines = (sorted({line.text for dialogue in dialogues for line in dialogue}) for dialogues in sets)
    return [text for texts in lines for text in _some(texts, _CHAT_LINES_A_SET)]


def encoded(analyser: Analyser, groups: Sequence[Sequence[str]]) -> dict[str, Vectors]:
    texts = sorted({text for group in groups for text in group})
    return dict(zip(texts, analyser.topics(texts), strict=True))


def draw(by_intent: Requests, others: Sequence[str], topics: int, each: int, chance: random.Random) -> Draw:
    """Some intents' requests, and as many of `others`; with none, of the remaining intents' requests."""
    chosen = chance.sample(sorted(by_intent), min(topics, len(by_intent)))
    examples = {name: chance.sample(by_intent[name], each) for name in chosen}
    asked = [(text, name) for name in chosen for text in by_intent[name] if text not in examples[name]]
    others = others or [text for name, texts in by_intent.items() if name not in chosen for text in texts]
    asked += [(text, "") for text in chance.sample(others, min(len(asked), len(others)))]
    truth = np.array([[name == topic for topic in chosen] for _, name in asked])
    return Draw(examples, [text for text, _ in asked], truth)


def topics_of(drawn: Draw, vectors: Mapping[str, Vectors]) -> Topics:
    return Topics(drawn.examples, lambda texts: np.stack([vectors[text] for text in texts]))


def _f1(draws: Iterator[Draw], vectors: Mapping[str, Vectors]) -> float:
    right = found_and_true = 0
    for drawn in draws:
        topics = topics_of(drawn, vectors)
        scores = np.array([list(topics.match(vectors[text]).values()) for text in drawn.messages])
        found = scores >= TOPIC_THRESHOLD
        right += int((found & drawn.truth).sum())
        found_and_true += int(found.sum() + drawn.truth.sum())
    return 2 * right / found_and_true


def _some(texts: Sequence[str], count: int) -> list[str]:
    return random.Random(0).sample(texts, min(count, len(texts)))
