"""Dialogues as tensors, for the models that follow the encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import torch
from torch import Tensor

from models.config import BundleConfig
from models.network import Features
from models.pieces import encode_whole
from models.runtime import Encodes
from models.tokens import Tokeniser
from training.dialogues import Dialogue, Line
from training.targets import cause_targets, emotion_targets, signal_targets


@dataclass
class Encoded:
    """One row a line; a dialogue is a range of rows."""

    lines: list[Line]
    dialogues: list[range]
    texts: list[str]  # normalised
    lengths: Tensor  # in tokens
    vectors: Tensor
    own_signals: Tensor  # logits
    users: Tensor
    emotions: Tensor
    causes: Tensor
    signals: Tensor

    @classmethod
    @torch.no_grad()
    def of(
        cls,
        dialogues: Sequence[Dialogue],
        config: BundleConfig,
        tokeniser: Tokeniser,
        encoder: Encodes,
        features: Features,
    ) -> "Encoded":
        device = features.centre.device
        lines = [line for dialogue in dialogues for line in dialogue]
        tokens = tokeniser([line.text for line in lines])
        return cls(
            lines,
            [range(*ends) for ends in pairwise(accumulate(map(len, dialogues), initial=0))],
            [item.text for item in tokens],
            torch.tensor([len(item.ids) for item in tokens], device=device),
            *encode_whole(tokens, encoder, features)[:2],
            torch.tensor([line.role == "user" for line in lines], device=device),
            emotion_targets([line.emotion for line in lines], config.emotions).to(device),
            cause_targets([line.cause for line in lines], config.causes).to(device),
            signal_targets(lines, config.signals).to(device),
        )
