"""One vector and one set of signals for a message, however many pieces the encoder read it in."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from torch import Tensor

from models.network import Features
from models.runtime import Encodes
from models.tokens import Tokens

_FOCUS = 4.0  # a piece that is sure to matter counts e to this power times as much as one that does not


class Encoding(NamedTuple):
    vectors: Tensor  # (messages, width)
    signals: Tensor  # the logits of `OwnHeads.signals`, (messages, signals + 1); no columns without signals
    passages: list[str | None]  # of a message in several pieces, the one that weighed most


def encode_whole(tokens: Sequence[Tokens], encoder: Encodes, features: Features) -> Encoding:
    """The pieces that show trouble speak for a long message: calm details do not take a threat back."""
    pieces = [piece for item in tokens for piece in item.pieces]
    vectors = encoder.encode(pieces).to(features.centre.device)
    signals = features.own.signal_logits(vectors)
    if len(pieces) == len(tokens):
        return Encoding(vectors, signals, [None] * len(tokens))

    unhappy = features.own(vectors)[0].softmax(-1) @ features.valence.clamp(max=0).neg()
    # The last signal is the risk that the text shows alone.
    trouble = unhappy + signals[:, -1:].sigmoid().sum(-1)
    bounds = list(pairwise(accumulate((len(item.pieces) for item in tokens), initial=0)))
    firsts = [start for start, _ in bounds]
    whole = Encoding(vectors[firsts], signals[firsts], [None] * len(tokens))
    for row, (start, end) in enumerate(bounds):
        if end - start > 1:
            weights = (_FOCUS * trouble[start:end]).softmax(0)
            whole.vectors[row] = weights @ vectors[start:end]
            whole.passages[row] = tokens[row].passages[int(weights.argmax())]
            pooled, strongest = weights @ signals[start:end], signals[start:end].amax(0)
            whole.signals[row] = pooled.where(features.is_relief, strongest)
    return whole
