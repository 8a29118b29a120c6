"""Stage 6: the signals that depend on history, and the gravity of a message."""

import random
from collections.abc import Iterable, Sequence

import torch
from msgspec.structs import replace
from torch import Tensor

from models.labels import LIFE_CAUSES
from models.network import Network
from models.risk import ANGRY, Clues, Risk, look_back
from models.speakers import Speakers
from training.corpus import Part
from training.dialogues import Dialogue, Line
from training.emotion import states
from training.encoded import Encoded
from training.fitting import fit
from training.recipe import Fitting
from training.targets import signal_loss
from training.variation import with_repeats

_SETTINGS = Fitting(epochs=12, rate=1e-2, averaged=1)
_BATCH_LINES = 256
_UNSEEN_WEIGHT = 3
_NOT_GRAVE, _GRAVE, _ANGER = 0.02, 0.4, 0.68
_CHUNK = 4096


def risk_dialogues(parts: Iterable[Part], chance: random.Random) -> list[Dialogue]:
    """All of each set that labels risk, since the model is small and its data scarce.

    On lines that it was tuned on, the encoder is surer than in use. So the others count for more, and they
    alone teach how far history corrects `hostile`.
    """
    dialogues = []
    for part in parts:
        if all(line.risk is None for dialogue in part.train for line in dialogue):
            continue
        if part.source.tune:
            dialogues += [[_without_hostile(line) for line in dialogue] for dialogue in part.train]
        else:
            dialogues += part.train * _UNSEEN_WEIGHT
    return with_repeats(dialogues, chance)


def fit_risk(network: Network, train: Encoded, dev: Sequence[Encoded], seed: int) -> None:
    if not (risk := network.risk):
        return
    taught, *checked = ((clues_of(network, risk, part), _targets(part)) for part in (train, *dev))
    labelled = (~taught[1].isnan()).any(-1).nonzero()[:, 0].cpu()
    chance = torch.Generator().manual_seed(seed)

    def loss(clues: Clues, targets: Tensor) -> Tensor:
        signals, gravity = risk(clues)
        least_risk = -torch.expm1(-gravity)
        return signal_loss(torch.cat([signals, least_risk.logit(1e-4)[:, None]], -1), targets) / len(targets)

    fit(
        "risk",
        risk,
        _SETTINGS,
        lambda: labelled[torch.randperm(len(labelled), generator=chance)].split(_BATCH_LINES),
        lambda rows: loss(Clues(*(clue[rows] for clue in taught[0])), taught[1][rows]),
        lambda: (-float(loss(*part)) for part in checked),
    )


@torch.no_grad()
def clues_of(network: Network, risk: Risk, data: Encoded) -> Clues:
    """A set's lines as risk reads them."""
    shape, device, places = network.emotion.shape, data.vectors.device, []
    for dialogue in data.dialogues:
        present, lines = Speakers(), (data.lines[row] for row in dialogue)
        places += [present.place(line.speaker, line.role, shape.speakers, shape.reach) for line in lines]
    _, _, earlier, company, same_speaker = (
        torch.tensor(it, device=device) for it in zip(*places, strict=True)
    )
    tone = risk.tone(network.features.own(data.vectors)[0])
    gists = risk.gists(network.features.topics(data.vectors), tone)
    # `look_back` heeds no row from before a dialogue's start.
    latest = (torch.arange(len(gists))[:, None] - torch.arange(shape.reach).flip(0)).clamp(min=0)
    chunks = zip(*(each.split(_CHUNK) for each in (latest, same_speaker, earlier)), strict=True)
    past = torch.cat([look_back(gists[rows], *rest) for rows, *rest in chunks])
    reached = states(network, data) if risk.summarise else tone[:, :0]
    return Clues(data.own_signals, tone, past, data.lengths, company, reached)


def _targets(data: Encoded) -> Tensor:
    """Of the signals and the least risk; NaN where unlabelled."""
    least = data.signals.new_tensor([_least_risk(line) for line in data.lines])
    return torch.cat([data.signals[:, :-1], least[:, None]], -1)


def _least_risk(line: Line) -> float:
    """The risk that a line itself gives cause for. A calm complaint gives none: those add up."""
    if line.risk is None:
        return torch.nan
    shown = line.shown - {"repeating", "resolved"}
    is_angry = not line.emotion or not line.emotion.keys().isdisjoint(ANGRY)
    is_distressed = "neutral" not in line.emotion and not line.cause.isdisjoint(LIFE_CAUSES)
    if line.risk < _GRAVE or not shown:
        return _NOT_GRAVE
    if is_angry:
        return max(line.risk, _ANGER)
    return line.risk if is_distressed or shown != {"struggling"} else _NOT_GRAVE


def _without_hostile(line: Line) -> Line:
    return replace(line, signals={name: value for name, value in line.signals.items() if name != "hostile"})
