"""What `moodwire learn` gains from 30 labelled MAIA chats, on the customers' turns in the rest of their file.

    python tests/benchmarks/learning.py MAIA_FOLDER [--model DIR] [--draws N] [--cache DIR]

MAIA is for measuring only: no bundle is written.
"""

import argparse
import contextlib
import copy
import random
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from models.analyser import Analyser
from training.datasets import maia
from training.dialogues import TrainingError
from training.evaluation.systems import Served
from training.learning.correction import fold_in
from training.learning.figures import auroc
from training.learning.learner import learn

CHATS = 30


def every_turn(line, _risk):
    return replace(line, emotion={}, risk=float(maia.is_unhappy(line)))


def alerts_and_misses(line, risk):
    """As on the dashboard: nobody labels a calm turn that was rightly left alone."""
    return every_turn(line, risk) if risk >= 0.5 or maia.is_unhappy(line) else replace(line, emotion={})


def emotions(line, _risk):
    return replace(line, emotion={line.main_emotion: 1.0})


LABELLINGS = {
    "`needed_someone` on every turn": (every_turn, ("risk", "struggling")),
    "only on alerts and misses": (alerts_and_misses, ("risk", "struggling")),
    "`emotion` on every turn": (emotions, ("unhappy emotions",)),
}


def aurocs(served, chats):
    lines, scores = [line for chat in chats for line in chat], served.whole(chats)
    users = np.array([line.role == "user" for line in lines])
    truth = np.array([maia.is_unhappy(line) for line in lines])[users]
    columns = {
        "risk": scores.risk,
        "struggling": scores.signals.of("struggling"),
        "unhappy emotions": scores.emotions.of(*maia.UNHAPPY),
    }
    return {name: auroc(truth, column[users]) for name, column in columns.items()}


def after_learning(served, chats, label, rest):
    labelled = [
        [
            label(line, reading.risk) if line.role == "user" else replace(line, emotion={})
            for line, reading in zip(chat, readings, strict=True)
        ]
        for chat, readings in zip(chats, served.read(chats), strict=True)
    ]
    features = served.analyser.network.features
    untouched = copy.deepcopy(features.own.state_dict())
    with contextlib.suppress(TrainingError):  # too few labels: the team goes on with the old bundle
        fold_in(features, served.analyser.signals, learn(served, labelled).changes)
    figures = aurocs(served, rest)
    features.own.load_state_dict(untouched)
    return figures


def rows(served, folder, draws):
    for language in maia.FILES:
        chats = maia.chats(folder, language, english=False)
        shuffled = [random.Random(seed).sample(chats, len(chats)) for seed in range(draws)]
        before = [aurocs(served, each[CHATS:]) for each in shuffled]
        for labels, (label, outputs) in LABELLINGS.items():
            after = [after_learning(served, each[:CHATS], label, each[CHATS:]) for each in shuffled]
            for output in outputs:
                old, new = (np.array([draw[output] for draw in side]) for side in (before, after))
                gain = f"{(new - old).mean():+.3f} ({(new - old).min():+.3f} to {(new - old).max():+.3f})"
                yield f"| {language} | {labels} | {output} | {old.mean():.3f} | {new.mean():.3f} | {gain} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maia", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--cache", type=Path, help="A folder for this bundle's vectors.")
    arguments = parser.parse_args()
    print("| file | labels | AUROC of | before | after | gain |\n|---|---|---|---|---|---|")
    for row in rows(Served(Analyser.load(arguments.model), arguments.cache), arguments.maia, arguments.draws):
        print(row, flush=True)
