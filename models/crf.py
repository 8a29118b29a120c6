"""A linear-chain CRF over a dialogue's emotions, for LYSM's ablation."""

import torch
from torch import Tensor, nn


class Crf(nn.Module):
    """Serves by forward filtering: under Viterbi decoding, a later message could change an earlier label."""

    def __init__(self, labels: int) -> None:
        super().__init__()
        self.transitions = nn.Parameter(torch.zeros(labels, labels))

    def step(self, logits: Tensor, belief: Tensor, earlier: Tensor) -> Tensor:
        """The log-probabilities of this turn's labels given the past: all (batch, labels)."""
        return self._extend(logits, belief, earlier).log_softmax(-1)

    def forward(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        """Whole dialogues (batch, time, labels) -> beliefs, and each turn's share of the log partition."""
        belief, beliefs, shares = torch.zeros_like(logits[:, 0]), [], []
        for earlier, turn in enumerate(logits.unbind(1)):
            scores = self._extend(turn, belief, torch.full((len(turn),), earlier, device=turn.device))
            belief = scores.log_softmax(-1)
            beliefs.append(belief)
            shares.append(scores.logsumexp(-1))
        return torch.stack(beliefs, 1), torch.stack(shares, 1)

    def loss(self, logits: Tensor, allowed: Tensor, present: Tensor) -> Tensor:
        """The mean negative log-likelihood of the paths that keep to the `allowed` labels."""
        _, of_all = self(logits)
        _, of_allowed = self(logits.masked_fill(~allowed, -1e4))
        loss: Tensor = (of_all - of_allowed)[present].mean()
        return loss

    def _extend(self, logits: Tensor, belief: Tensor, earlier: Tensor) -> Tensor:
        return logits + (belief[:, :, None] + self.transitions).logsumexp(1) * (earlier > 0)[:, None]
