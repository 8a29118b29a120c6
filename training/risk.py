"""Stage 6: repeats and risk, trained on each speaker's lines in order."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from models.network import Network
from models.risk import Clues, Risk, carried, likeness, risk_of
from models.speakers import Speakers
from models.tokens import by_length
from training.dialogues import Dialogue
from training.emotion import states
from training.encoded import Encoded
from training.fitting import fit
from training.recipe import Fitting
from training.targets import signal_loss

_SETTINGS = Fitting(epochs=24, rate=1e-2, averaged=1)
_BATCH_LINES = 256
_CHUNK = 4096


class Histories(NamedTuple):
    """A set's lines as risk reads them."""

    clues: Clues
    speakers: list[list[int]]  # the rows of each speaker, for as long as they keep their slot
    repeats: Tensor  # the targets, NaN where unlabelled
    risks: Tensor

    @classmethod
    @torch.no_grad()
    def of(cls, network: Network, risk: Risk, data: Encoded) -> "Histories":
        shape, device = network.emotion.shape, data.vectors.device
        places, speakers = [], defaultdict(list)
        for dialogue in data.dialogues:
            present, since = Speakers(), {}
            for row in dialogue:
                line = data.lines[row]
                places.append(place := present.place(line.speaker, line.role, shape.speakers, shape.reach))
                if place.joins:
                    since[place.slot] = row
                speakers[since[place.slot]].append(row)
        company = torch.tensor([place.company for place in places], device=device)
        same_speaker = torch.tensor([place.same_speaker for place in places], device=device)
        gists = risk.gists(network.features.topics(data.vectors))
        # Rows before a dialogue's start are never the same speaker's.
        latest = (torch.arange(len(gists))[:, None] - torch.arange(shape.reach).flip(0)).clamp(min=0)
        chunks = zip(latest.split(_CHUNK), same_speaker.split(_CHUNK), strict=True)
        alike = torch.cat([likeness(gists[rows], same) for rows, same in chunks])
        valence = network.features.own_valence(data.vectors)
        clues = Clues(data.own_signals, valence, alike, data.lengths, company, states(network, data))
        repeats = data.signals[:, :-1][:, risk.is_repeating][:, 0]
        return cls(clues, list(speakers.values()), repeats, data.signals[:, -1])

    def at(self, rows: Tensor) -> Clues:
        return Clues(*(clue[rows] for clue in self.clues))

    def loss(self, risk: Risk, speakers: Sequence[list[int]]) -> Tensor:
        rows = nn.utils.rnn.pad_sequence([torch.tensor(s) for s in speakers], True, -1).to(self.risks.device)
        clues = self.at(rows)
        repeats, targets = (
            each[rows].masked_fill(rows < 0, torch.nan) for each in (self.repeats, self.risks)
        )
        risks = risks_of(risk, clues)
        return signal_loss(risk.repeating(clues), repeats) + signal_loss(risks.logit(1e-4), targets)


def labels_risk(dialogues: Iterable[Dialogue]) -> bool:
    return any(line.risk is not None for dialogue in dialogues for line in dialogue)


def fit_risk(network: Network, train: Encoded, dev: Sequence[Encoded], seed: int) -> None:
    if not (risk := network.risk):
        return
    chance = random.Random(seed)
    taught, *checked = (Histories.of(network, risk, part) for part in (train, *dev))
    known = (~taught.risks.isnan() | ~taught.repeats.isnan()).tolist()
    speakers = [rows for rows in taught.speakers if any(known[row] for row in rows)]

    def batches() -> list[list[list[int]]]:
        shuffled = chance.sample(speakers, len(speakers))
        groups = [[shuffled[index] for index in group] for group in by_length(shuffled, _BATCH_LINES)]
        return chance.sample(groups, len(groups))

    def scores() -> Iterable[float]:
        return (-float(part.loss(risk, part.speakers)) / len(part.risks) for part in checked)

    fit("risk", risk, _SETTINGS, batches, lambda batch: taught.loss(risk, batch) / _BATCH_LINES, scores)


def risks_of(risk: Risk, clues: Clues) -> Tensor:
    """After each of a speaker's lines: (speakers, time)."""
    _, kept, added = risk(clues)
    burdens = [torch.zeros_like(kept[:, 0])]
    for share, addition in zip(kept.unbind(1), added.unbind(1), strict=True):
        burdens.append(carried(burdens[-1], share, addition))
    return risk_of(torch.stack(burdens[1:], 1))
