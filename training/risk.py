"""Stage 6: the signals that depend on history, and risk, trained on each speaker's lines in order."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from msgspec.structs import replace
from torch import Tensor, nn

from models.labels import LIFE_CAUSES
from models.network import Network
from models.risk import ANGRY, CORRECTED, Clues, Risk, carried, look_back, risk_of
from models.speakers import Speakers
from models.tokens import by_length
from training.corpus import Part
from training.dialogues import Dialogue, Line
from training.emotion import states
from training.encoded import Encoded
from training.fitting import fit
from training.recipe import Fitting
from training.targets import signal_loss
from training.variation import with_repeats

_SETTINGS = Fitting(epochs=20, rate=1e-2, averaged=1)
_BATCH_LINES = 256
_UNSEEN_WEIGHT = 3
_A_CALM_COMPLAINT, _TAKEN_SERIOUSLY, _ANGER = 0.24, 0.4, 0.68
_CHUNK = 4096


class Histories(NamedTuple):
    """A set's lines as risk reads them."""

    clues: Clues
    speakers: list[list[int]]  # the rows of each speaker, for as long as they keep their slot
    targets: Tensor  # of the signals and the risk; NaN where unlabelled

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
        earlier = torch.tensor([place.earlier for place in places], device=device)
        tone = risk.tone(network.features.own(data.vectors)[0])
        gists = risk.gists(network.features.topics(data.vectors), data.own_signals, tone)
        # `look_back` heeds no row from before a dialogue's start.
        latest = (torch.arange(len(gists))[:, None] - torch.arange(shape.reach).flip(0)).clamp(min=0)
        chunks = zip(*(each.split(_CHUNK) for each in (latest, same_speaker, earlier)), strict=True)
        past = torch.cat([look_back(gists[rows], *rest) for rows, *rest in chunks])
        clues = Clues(data.own_signals, tone, past, data.lengths, company, states(network, data))
        return cls(clues, list(speakers.values()), data.signals)

    def at(self, rows: Tensor) -> Clues:
        return Clues(*(clue[rows] for clue in self.clues))

    def loss(self, risk: Risk, speakers: Sequence[list[int]]) -> Tensor:
        rows = nn.utils.rnn.pad_sequence([torch.tensor(own) for own in speakers], True, -1)
        targets = self.targets[rows].masked_fill(rows.to(self.targets.device)[..., None] < 0, torch.nan)
        signals, risks = assess(risk, self.at(rows))
        return signal_loss(torch.cat([signals, risks.logit(1e-4)[..., None]], -1), targets)


def risk_dialogues(parts: Iterable[Part], chance: random.Random) -> list[Dialogue]:
    """All of each set that labels risk, since the model is small and its data scarce.

    On lines that it was tuned on, the encoder is surer than in use. So the others count for more, and they
    alone teach how far history corrects it.
    """
    dialogues = []
    for part in parts:
        if any(line.risk is not None for dialogue in part.train for line in dialogue):
            scaled = [_on_one_scale(dialogue) for dialogue in part.train]
            seen = [[_uncorrected(line) for line in dialogue] for dialogue in scaled]
            dialogues += seen if part.source.tune else scaled * _UNSEEN_WEIGHT
    return with_repeats(dialogues, chance)


def fit_risk(network: Network, train: Encoded, dev: Sequence[Encoded], seed: int) -> None:
    if not (risk := network.risk):
        return
    chance = random.Random(seed)
    taught, *checked = (Histories.of(network, risk, part) for part in (train, *dev))
    known = (~taught.targets.isnan()).any(-1).tolist()
    speakers = [rows for rows in taught.speakers if any(known[row] for row in rows)]

    def batches() -> list[list[list[int]]]:
        shuffled = chance.sample(speakers, len(speakers))
        groups = [[shuffled[index] for index in group] for group in by_length(shuffled, _BATCH_LINES)]
        return chance.sample(groups, len(groups))

    def scores() -> Iterable[float]:
        return (-float(part.loss(risk, part.speakers)) / len(part.targets) for part in checked)

    fit("risk", risk, _SETTINGS, batches, lambda batch: taught.loss(risk, batch) / _BATCH_LINES, scores)


def assess(risk: Risk, clues: Clues) -> tuple[Tensor, Tensor]:
    """The signals' logits on each of a speaker's lines, and the risk after it: (speakers, time, ...)."""
    signals, kept, added = risk(clues)
    burdens = [torch.zeros_like(kept[:, 0])]
    for share, addition in zip(kept.unbind(1), added.unbind(1), strict=True):
        burdens.append(carried(burdens[-1], share, addition))
    return signals, risk_of(torch.stack(burdens[1:], 1))


def _on_one_scale(dialogue: Dialogue) -> Dialogue:
    """The labels agree on what is trouble, and less on how much: they blur a calm complaint with fury."""
    complaints: Counter[str] = Counter()
    excused, lines = set[str](), []
    for line in dialogue:
        shown = {name for name, value in line.signals.items() if value} - {"repeating", "resolved"}
        is_angry = not line.emotion.keys().isdisjoint(ANGRY)
        complaints[line.speaker] += bool(shown)
        if (shown and is_angry) or shown - {"struggling"} or not line.cause.isdisjoint(LIFE_CAUSES):
            excused.add(line.speaker)
        risk = line.risk
        if risk is not None and line.speaker not in excused:
            risk = min(risk, _A_CALM_COMPLAINT * max(complaints[line.speaker], 1))
        elif risk is not None and shown and is_angry and risk > _TAKEN_SERIOUSLY:
            risk = max(risk, _ANGER)
        lines.append(replace(line, risk=risk))
    return lines


def _uncorrected(line: Line) -> Line:
    return replace(
        line, signals={name: value for name, value in line.signals.items() if name not in CORRECTED}
    )
