"""Stage 5: ECRC, trained on windows that end with a user's line."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from models.config import WINDOW
from models.ecrc import Ecrc, Windows
from models.network import Features, Network
from models.speakers import person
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
    speakers: Tensor  # a number for each line's speaker
    rows: Tensor

    @classmethod
    def of(cls, data: Encoded, features: Features, words: WordFeatures) -> "Graphs":
        nodes = []
        for part in (slice(start, start + _CHUNK) for start in range(0, len(data.texts), _CHUNK)):
            counts, top_words = (feature.to(data.vectors.device) for feature in words(data.texts[part]))
            nodes.append(
                features.nodes(features.sentence(data.vectors[part]), data.users[part], counts, top_words)
            )
        rows = [
            [row if row >= dialogue.start else -1 for row in range(last - WINDOW + 1, last + 1)]
            for dialogue in data.dialogues
            for last in dialogue
            if (line := data.lines[last]).role == "user" and (line.cause or line.emotion)
        ]
        numbers: dict[str, int] = {}
        speakers = torch.tensor(
            [numbers.setdefault(person(line.speaker, line.role), len(numbers)) for line in data.lines]
        )
        return cls(data, torch.cat(nodes), speakers, torch.tensor(rows, dtype=torch.long).view(-1, WINDOW))

    def windows(self, rows: Tensor, made: Tensor | None = None) -> Windows:
        """In a window that is `made` of unrelated lines, the users count as one speaker."""
        same_speaker = self.speakers[rows] == self.speakers[rows[:, -1:]]
        if made is not None:
            same_speaker |= made[:, None]
        rows, same_speaker = rows.to(self.nodes.device), same_speaker.to(self.nodes.device)
        return Windows(self.nodes[rows], self.data.users[rows], rows >= 0, same_speaker)

    @torch.no_grad()
    def predict(self, ecrc: Ecrc) -> tuple[Tensor, Tensor]:
        emotions, causes = zip(*(ecrc(self.windows(rows)) for rows in self.rows.split(_CHUNK)), strict=True)
        return torch.cat(emotions), torch.cat(causes)

    @property
    def causes(self) -> Tensor:
        return self.data.causes[self.rows[:, -1]]


class _Batch(NamedTuple):
    rows: Tensor  # (windows, window)
    stating: Tensor  # the row whose cause each window has
    made: Tensor  # whether it was put together from unrelated lines


def fit_cause(ecrc: Ecrc, train: Graphs, dev: Sequence[Graphs], settings: Fitting, seed: int) -> None:
    """With `crowds`, single sentences are also placed among lines labelled `none`, to make more windows."""
    chance = random.Random(seed)
    # The very lines of the `none` windows: otherwise ECRC learns that they speak against an earlier cause.
    fillers = [row for row, line in enumerate(train.data.lines) if line.cause == {"none"}]
    singles = [rows[0] for rows in train.data.dialogues if len(rows) == 1 and train.data.lines[rows[0]].cause]

    def batches() -> Sequence[_Batch]:
        placed = singles if settings.crowds and fillers else []
        among = [_among(row, fillers, chance) for row in placed]
        rows = torch.cat([train.rows, torch.tensor(among, dtype=torch.long).view(-1, WINDOW)])
        stating = torch.cat([train.rows[:, -1], torch.tensor(placed, dtype=torch.long)])
        groups = torch.randperm(len(rows)).split(_BATCH)
        return [_Batch(rows[group], stating[group], group >= len(train.rows)) for group in groups]

    def loss(batch: _Batch) -> Tensor:
        emotions, causes = ecrc(train.windows(batch.rows, batch.made))
        of_emotion = emotion_loss(emotions, train.data.emotions[batch.rows[:, -1]])
        return (of_emotion + cause_loss(causes, train.data.causes[batch.stating])) / _BATCH

    ecrc.temperature.fill_(1)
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
        ecrc.temperature.fill_(best_temperature(lambda temperature: cause_loss(logits / temperature, causes)))


def begin_from_stated_causes(network: Network) -> None:
    if network.ecrc and network.ecrc.stated:
        for weight in network.ecrc.cause.parameters():
            nn.init.zeros_(weight)


def _among(row: int, fillers: Sequence[int], chance: random.Random) -> list[int]:
    rows = chance.choices(fillers, k=min(chance.randint(1, WINDOW + 1), WINDOW - 1))
    rows.insert(chance.randint(0, len(rows)), row)
    return [*[-1] * (WINDOW - len(rows)), *rows]
