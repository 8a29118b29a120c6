"""What a speaker's history adds to a message: whether they repeat themselves, and their risk."""

from typing import NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from models.config import BundleConfig
from models.speakers import COMPANY

_GIST_WIDTH = 96
_HIDDEN = 24
_STATE_SUMMARY = 4

Burden = TypeVar("Burden", float, Tensor)


class Clues(NamedTuple):
    """What risk reads of each message; any leading axes."""

    signals: Tensor  # (signals + 1,): the encoder's own logits, the last being the risk of the text alone
    valence: Tensor  # (), by the encoder's own emotions
    likeness: Tensor  # (), of `likeness`
    length: Tensor  # (), in tokens
    company: Tensor  # (COMPANY,)
    states: Tensor  # COSMIC's state of the speaker, and LYSM's output


class Risk(nn.Module):
    """Each message keeps a share of its speaker's burden and adds to it. Risk is 1 - exp(-burden).

    Only the share and the addition are learned, so calm complaints can only add up, and the history of a
    speaker is one number.
    """

    is_repeating: Tensor

    def __init__(self, config: BundleConfig) -> None:
        super().__init__()
        shape, is_repeating = config.architecture, torch.tensor([s == "repeating" for s in config.signals])
        self.register_buffer("is_repeating", is_repeating, persistent=False)
        self.gist_width = min(_GIST_WIDTH, shape.topic_width)
        self.reads_states = shape.risk_from_states
        self.repeats = _two_layers(4, 1)
        self.summarise = nn.Sequential(
            nn.Dropout(0.3), nn.Linear(shape.state_width + shape.emotion_width, _STATE_SUMMARY), nn.Tanh()
        )
        self.weigh = _two_layers(len(config.signals) + 2 + COMPANY + _STATE_SUMMARY, 2)

    def forward(self, clues: Clues) -> tuple[Tensor, Tensor, Tensor]:
        """The signals' probabilities, the share of the burden that is kept, and what is added to it."""
        own, own_risk = clues.signals.sigmoid().split([len(self.is_repeating), 1], -1)
        signals = self.repeating(clues).sigmoid().detach()[..., None].where(self.is_repeating, own)
        states = self.summarise(clues.states) * self.reads_states
        inputs = torch.cat([signals, own_risk, clues.valence[..., None], clues.company, states], -1)
        kept, added = self.weigh(2 * inputs).unbind(-1)
        return signals, (kept + 2).sigmoid(), nn.functional.softplus(added - 2)

    def gists(self, topics: Tensor) -> Tensor:
        """A topic vector's leading axes: enough to know a paraphrase, and small enough to keep."""
        return nn.functional.normalize(topics[..., : self.gist_width], dim=-1).half().float()

    def repeating(self, clues: Clues) -> Tensor:
        """The logit: from being like an earlier message, or saying so, and being more than a "yes"."""
        says_so = (clues.signals[..., :-1].sigmoid() * self.is_repeating).sum(-1)
        inputs = says_so, clues.likeness, (clues.likeness - 0.7).relu() * 3, clues.length.clamp(max=12) / 12
        logits: Tensor = self.repeats(3 * torch.stack(inputs, -1))[..., 0]
        return logits


def carried(burden: Burden, kept: Burden, added: Burden) -> Burden:
    return burden * kept + added


def risk_of(burden: Tensor) -> Tensor:
    return -torch.expm1(-burden)


def likeness(gists: Tensor, same_speaker: Tensor) -> Tensor:
    """The cosine of the newest gist to its speaker's closest earlier one, or 0."""
    cosines = (gists[..., :-1, :] * gists[..., -1:, :]).sum(-1)
    return (cosines * same_speaker[..., :-1]).amax(-1).clamp(min=0)


def _two_layers(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, _HIDDEN), nn.SiLU(), nn.Linear(_HIDDEN, outputs))
