"""Real customers who report a problem in calm words are often unhappy, which no wording shows."""

import torch
from torch import Tensor, nn

from models.config import BundleConfig
from models.labels import SERVICE_CAUSES

# Where the doubted share of `neutral` goes.
SHIFT = {"neutral": -1.0, "anger": 2 / 3, "sadness": 1 / 3}


class Doubt(nn.Module):
    """It learns nothing, and does nothing in a bundle that lacks these emotions or the service causes."""

    shift: Tensor
    is_service: Tensor

    def __init__(self, config: BundleConfig) -> None:
        super().__init__()
        self.share = config.architecture.doubt if SHIFT.keys() <= set(config.emotions) else 0.0
        shift = torch.tensor([SHIFT.get(label, 0.0) for label in config.emotions])
        is_service = torch.tensor([float(label in SERVICE_CAUSES) for label in config.causes])
        self.register_buffer("shift", shift, persistent=False)
        self.register_buffer("is_service", is_service, persistent=False)

    def forward(self, emotions: Tensor, causes: Tensor, users: Tensor) -> Tensor:
        """The encoder's own logits of emotions and causes -> those of the emotions, doubted."""
        if not self.share:
            return emotions
        felt = emotions.softmax(-1)
        neutral = (felt * (self.shift < 0)).sum(-1)
        reports = (causes.softmax(-1) * self.is_service).sum(-1) * users
        return (felt + (self.share * neutral * reports)[..., None] * self.shift).clamp(min=1e-9).log()
