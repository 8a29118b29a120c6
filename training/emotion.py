"""Stage 4: COSMIC and LYSM, trained on whole dialogues."""

import random
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from models.cosmic import Turn
from models.network import Network
from models.speakers import Speakers, person
from models.tokens import by_length
from training.encoded import Encoded
from training.fitting import best_temperature, fit
from training.recipe import Fitting
from training.targets import emotion_loss, weighted_f1

Script = list[tuple[int, str]]  # a dialogue as rows of an `Encoded`, each with its speaker

_BATCH_LINES = 320
_LONGEST = 64  # longer dialogues are trained in pieces
_CROWD = 40


def fit_emotion(
    network: Network, train: Encoded, dev: Sequence[Encoded], settings: Fitting, seed: int
) -> None:
    model, chance = network.emotion, random.Random(seed)
    dev = [part for part in dev if part.emotions.any()] or dev
    scripts = [
        script[start : start + _LONGEST]
        for script in _scripts(train)
        for start in range(0, len(script), _LONGEST)
    ]
    scripts = [script for script in scripts if any(train.lines[row].emotion for row, _ in script)]

    def batches() -> list[list[Script]]:
        shuffled = chance.sample(scripts, len(scripts))
        if settings.crowds:
            shuffled = _with_crowds(shuffled, chance)
        groups = [[shuffled[index] for index in group] for group in by_length(shuffled, _BATCH_LINES)]
        return chance.sample(groups, len(groups))

    def loss(batch: list[Script]) -> Tensor:
        turns, own, rows = whole_dialogues(network, train, batch)
        targets = train.emotions[rows] * (rows >= 0)[..., None]
        logits = model.emissions(turns, own)
        if model.shape.crf:
            return model.crf.loss(logits, targets >= targets.amax(-1, keepdim=True), rows >= 0)
        return emotion_loss(logits, targets) / _BATCH_LINES

    model.temperature.fill_(1)
    fit(
        "COSMIC",
        model,
        settings,
        batches,
        loss,
        lambda: (weighted_f1(predict(network, d), d.emotions) for d in dev),
    )
    logits, targets = (
        torch.cat([predict(network, part) for part in dev]),
        torch.cat([part.emotions for part in dev]),
    )
    earlier = torch.cat([torch.arange(len(rows)) for part in dev for rows in part.dialogues])
    # A confidence speaks of one right answer.
    single = (targets.amax(-1) == 1) & model.uses_history(earlier.to(targets.device))
    model.temperature.fill_(best_temperature(lambda t: emotion_loss(logits[single] / t, targets[single])))


def begin_from_own_verdict(network: Network) -> None:
    """With no correction at first, training has to earn every departure from the encoder."""
    nn.init.zeros_(network.emotion.correct.weight)
    nn.init.zeros_(network.emotion.correct.bias)


@torch.no_grad()
def predict(network: Network, data: Encoded) -> Tensor:
    """The logits of every row, by the whole-dialogue form."""
    return _by_row(network, data, network.emotion)


def whole_dialogues(
    network: Network, data: Encoded, scripts: Sequence[Script]
) -> tuple[Turn, Tensor, Tensor]:
    """The models' inputs, and the row of `data` at each place: (batch, time), -1 after a dialogue's end."""
    longest, places, shape = max(map(len, scripts)), [], network.emotion.shape
    for script in scripts:
        speakers = Speakers()
        placed = [(row, *speakers.place(who, "user", shape.speakers, shape.reach)[:2]) for row, who in script]
        places.append(placed + [(-1, 1, False)] * (longest - len(script)))
    rows, slot, joins = torch.tensor(places, device=data.vectors.device).unbind(-1)
    earlier = torch.arange(longest, device=rows.device).expand_as(rows)
    sentence = network.features.sentence(data.vectors[rows])
    inputs = network.emotion.inputs(network.features, sentence, data.users[rows])
    return Turn(*inputs, slot, joins.bool(), earlier), sentence.emotions, rows


@torch.no_grad()
def states(network: Network, data: Encoded) -> Tensor:
    """Of every row, its speaker's state in COSMIC beside LYSM's output."""
    return _by_row(network, data, lambda turns, _: torch.cat(network.emotion.states(turns), -1))


def _by_row(network: Network, data: Encoded, read: Callable[[Turn, Tensor], Tensor]) -> Tensor:
    scripts, results, order = _scripts(data), [], []
    for group in by_length(scripts, 8 * _BATCH_LINES):
        turns, own, rows = whole_dialogues(network, data, [scripts[index] for index in group])
        results.append(read(turns, own)[rows >= 0])
        order.append(rows[rows >= 0])
    return torch.cat(results)[torch.cat(order).argsort()]


def _scripts(data: Encoded) -> list[Script]:
    people = [person(line.speaker, line.role) for line in data.lines]
    return [[(row, people[row]) for row in dialogue] for dialogue in data.dialogues]


def _with_crowds(scripts: Sequence[Script], chance: random.Random) -> list[Script]:
    """Run a share of the dialogues together, as in a busy channel, where most history is someone else's."""
    mixed: list[Script] = []
    crowd: Script = []
    for script in scripts:
        if chance.random() > (0.4 if len(script) == 1 else 0.15):
            mixed.append(script)
            continue
        group = chance.randrange(20)
        crowd += [(row, f"{group} {speaker}") for row, speaker in script]
        if len(crowd) >= _CROWD:
            mixed.append(crowd)
            crowd = []
    return [*mixed, crowd] if crowd else mixed
