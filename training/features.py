"""Stage 3: the frozen features: standardisation, the word axes, the topic and commonsense heads."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from sklearn.linear_model import Ridge, RidgeCV
from torch import Tensor

from models.commonsense import RELATIONS
from models.network import Features
from training import datasets
from training.datasets.inferences import Events, load_atomic, load_event2mind
from training.progress import say

Encode = Callable[[Sequence[str]], Tensor]

_INFERENCES_A_RELATION = 2
_TOPIC_PENALTY = 100
_WORD_SCALE = 0.25  # three words together weigh about a quarter of the sentence vector


def fit_standardisation(features: Features, vectors: Tensor) -> None:
    features.centre.copy_(vectors.mean(0))
    features.scale.copy_(vectors.std(0).clamp(min=1e-3))


def fit_sentence_axes(features: Features, vectors: Tensor) -> None:
    if (axes := features.sentence_axes) is not None:
        axes.copy_(_principal_axes(features.standard(vectors), axes.shape[1]))


def fit_word_axes(features: Features, words: Tensor) -> None:
    axes = _principal_axes(words.flatten(0, 1), features.word_axes.shape[1])
    features.word_axes.copy_(axes * _WORD_SCALE)


def fit_topics(features: Features, vectors: Tensor, untuned: Tensor) -> None:
    """Ridge regression from tuned vectors to the principal axes of the untuned ones, largest first."""
    if features.topic:
        untuned = torch.nn.functional.normalize(untuned, dim=-1)
        untuned -= untuned.mean(0)
        targets = untuned @ _principal_axes(untuned, features.topic.out_features)
        fit_linear(features.topic, features.standard(vectors), targets, _TOPIC_PENALTY)


@torch.no_grad()
def fit_linear(layer: torch.nn.Linear, inputs: Tensor, targets: Tensor, penalty: float) -> None:
    ridge = Ridge(alpha=penalty).fit(inputs.cpu().double(), targets.cpu())
    layer.weight.copy_(torch.tensor(ridge.coef_))
    layer.bias.copy_(torch.tensor(ridge.intercept_))


def read_events(data: Path, each: int, seed: int) -> Events:
    events: Events = {}
    for name, load in (("event2mind", load_event2mind), ("atomic", load_atomic)):
        with datasets.reading(name, data) as folder:
            found = load(folder)
        events |= random.Random(seed).sample(sorted(found.items()), min(each, len(found)))
    return events


def fit_commonsense(features: Features, events: Events, encode: Encode) -> None:
    """Ridge regression from an event's vector to the mean vector of its inferences, for each relation."""
    chosen = {
        event: {relation: texts[:_INFERENCES_A_RELATION] for relation, texts in relations.items()}
        for event, relations in events.items()
    }
    texts = sorted({text for relations in chosen.values() for some in relations.values() for text in some})
    inferences = features.standard(encode(texts)).cpu()
    inferences -= inferences.mean(0)
    inferences = inferences @ _principal_axes(inferences, features.shape.commonsense_width)
    inference_of = dict(zip(texts, inferences, strict=True))
    vector_of = dict(zip(chosen, features.standard(encode(list(chosen))).cpu(), strict=True))

    weights, biases = [], []
    for relation in RELATIONS:
        known = [event for event in chosen if relation in chosen[event]]
        inputs = torch.stack([vector_of[event] for event in known]).double()
        targets = torch.stack(
            [torch.stack([inference_of[t] for t in chosen[e][relation]]).mean(0) for e in known]
        )
        ridge = RidgeCV(alphas=[30, 100, 300, 1000, 3000, 10_000]).fit(inputs, targets)
        explained = 1 + ridge.best_score_ / float(targets.var(0).mean())
        say(f"{relation}: {len(known):,} events, {explained:.0%} of the variance explained, leaving one out")
        weights.append(torch.tensor(ridge.coef_))
        biases.append(torch.tensor(ridge.intercept_))
    features.commonsense.heads.weight.copy_(torch.cat(weights))
    features.commonsense.heads.bias.copy_(torch.cat(biases))


def _principal_axes(rows: Tensor, count: int) -> Tensor:
    """(width, count), scaled so that the projections have a mean square of one."""
    variances, axes = torch.linalg.eigh(rows.T @ rows / len(rows))
    top: Tensor = axes.flip(1)[:, :count] / variances.flip(0)[:count].mean().sqrt()
    return torch.nn.functional.pad(top, (0, count - top.shape[1]))
