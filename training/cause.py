"""Stage 5: ECRC, trained on windows that end with a user's line."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from models.ecrc import WINDOW, Ecrc, Windows
from models.network import Features
from models.words import WordFeatures
from training.encoded import Encoded
from training.fitting import best_temperature, fit
from training.recipe import Fitting
from training.targets import cause_loss, emotion_loss, weighted_f1

_BATCH = 64
_CHUNK = 4096


class Graphs(NamedTuple):
    """A set's windows. `rows` is (windows, window), with -1 before a dialogue's start."""

    data: Encoded
    nodes: Tensor
    rows: Tensor

    @classmethod
    def of(cls, data: Encoded, features: Features, words: WordFeatures) -> "Graphs":
        nodes = []
        for part in (slice(start, start + _CHUNK) for start in range(0, len(data.texts), _CHUNK)):
            counts, top_words = (feature.to(data.vectors.device) for feature in words(data.texts[part]))
            nodes.append(features.nodes(data.vectors[part], data.users[part], counts, top_words))
        rows = [
            [row if row >= dialogue.start else -1 for row in range(last - WINDOW + 1, last + 1)]
            for dialogue in data.dialogues
            for last in dialogue
            if (line := data.lines[last]).role == "user" and (line.cause or line.emotion)
        ]
        return cls(data, torch.cat(nodes), torch.tensor(rows, dtype=torch.long).view(-1, WINDOW))

    def windows(self, rows: Tensor) -> Windows:
        rows = rows.to(self.nodes.device)
        return Windows(self.nodes[rows], self.data.users[rows], rows >= 0)

    @torch.no_grad()
    def predict(self, ecrc: Ecrc) -> tuple[Tensor, Tensor]:
        emotions, causes = zip(*(ecrc(self.windows(rows)) for rows in self.rows.split(_CHUNK)), strict=True)
        return torch.cat(emotions), torch.cat(causes)

    @property
    def causes(self) -> Tensor:
        return self.data.causes[self.rows[:, -1]]


def fit_cause(
    ecrc: Ecrc,
    train: Graphs,
    dev: Sequence[Graphs],
    settings: Fitting,
    seed: int,
    fillers: Sequence[int] = (),
) -> None:
    """`fillers` are rows that show no cause. Single sentences are placed among them to make more windows."""
    chance = random.Random(seed)
    # The last column is the row whose cause the window has.
    real = torch.cat([train.rows, train.rows[:, -1:]], 1)
    singles = [rows[0] for rows in train.data.dialogues if len(rows) == 1 and train.data.lines[rows[0]].cause]

    def batches() -> Sequence[Tensor]:
        made = [_among(row, fillers, train.data, chance) for row in singles] if fillers else []
        windows = torch.cat([real, torch.tensor(made, dtype=torch.long).view(-1, WINDOW + 1)])
        return windows[torch.randperm(len(windows))].split(_BATCH)

    def loss(batch: Tensor) -> Tensor:
        emotions, causes = ecrc(train.windows(batch[:, :-1]))
        of_emotion = emotion_loss(emotions, train.data.emotions[batch[:, -2]])
        return (of_emotion + cause_loss(causes, train.data.causes[batch[:, -1]])) / _BATCH

    scored = [part for part in dev if part.causes.any()]
    fit(
        "ECRC",
        ecrc,
        settings,
        batches,
        loss,
        lambda: (weighted_f1(d.predict(ecrc)[1], d.causes) for d in scored),
    )
    if scored:
        logits, causes = (
            torch.cat([d.predict(ecrc)[1] for d in scored]),
            torch.cat([d.causes for d in scored]),
        )
        temperature = best_temperature(lambda temperature: cause_loss(logits / temperature, causes))
        for weight in ecrc.cause.parameters():
            weight.data /= temperature


def causeless_rows(data: Encoded, features: Features, causes: Sequence[str]) -> list[int]:
    """Lines of real dialogues in which neither a label nor the encoder finds a cause."""
    if "none" not in causes:
        return []
    plain = (features.own(data.vectors)[1].softmax(-1)[:, causes.index("none")] > 0.9).tolist()
    rows = (row for dialogue in data.dialogues if len(dialogue) > 1 for row in dialogue)
    return [
        row
        for row in rows
        if plain[row] and not (data.lines[row].states_cause and data.lines[row].cause - {"none"})
    ]


def _among(row: int, fillers: Sequence[int], data: Encoded, chance: random.Random) -> list[int]:
    rows = chance.choices(fillers, k=chance.randint(1, WINDOW - 1))
    rows.insert(chance.randint(0, len(rows)), row)
    while data.lines[rows[-1]].role != "user":
        rows.pop()
    return [*[-1] * (WINDOW - len(rows)), *rows, row]
