"""Fits the weights in models/topics.py, on other intents and rows than `moodwire evaluate` reports.

python tests/benchmarks/topic_weights.py DATA_FOLDER [--model DIR]
"""

import argparse
import random
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from models.analyser import Analyser
from training import datasets
from training.evaluation import topics

DRAWS = 80
MATCH_WEIGHT = 1.6  # F1 peaks where a match is called at a little under even odds
SHARE_AMONG_REQUESTS = 0.05


def fit(analyser, data):
    # Intents are narrow, and people's own topics are often as broad as SAD's "work" or "health".
    stressors = [(line.text, min(line.cause)) for (line,) in datasets.load("sad", data, "train")]
    broad = topics.by_label([row for row in stressors if row[1] != "none"])
    sets, chat = [*topics.requests(data, "dev").values(), broad], topics.unrelated_chat(data, "dev")
    vectors = topics.encoded(analyser, [chat, *(texts for each in sets for texts in each.values())])
    chance, clues, truths, weights = random.Random(0), [], [], []
    for by_intent in sets * DRAWS:
        others = () if chance.random() < SHARE_AMONG_REQUESTS else chat
        shape = chance.choice([1, 2, 3, 5, 10, 10]), chance.choice([2, 3, 5, 5, 7, 10])
        drawn = topics.draw(by_intent, others, *shape, chance)
        matcher, truth = topics.topics_of(drawn, vectors), drawn.truth.ravel()
        clues += [matcher.clues(vectors[text]) for text in drawn.messages]
        truths.append(truth)
        weights.append(np.where(truth, MATCH_WEIGHT, 1) / truth.sum())
    model = LogisticRegression(C=1e6, max_iter=1000, tol=1e-6)
    model.fit(np.concatenate(clues), np.concatenate(truths), np.concatenate(weights))
    return model.coef_[0].round(1).tolist(), float(model.intercept_[0].round(1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    print(*fit(Analyser.load(arguments.model), arguments.data))
