"""The causes that a window's messages state, each read alone. The graph corrects this."""

import torch
from torch import Tensor, nn

_SMALLEST = 1e-6  # verdicts are stored as half floats, which round smaller ones to zero


class StatedCauses(nn.Module):
    """A mean readout lets four lines of small talk outvote the one that names a cause. Here it stays.

    A cause's weight is its probability summed over the messages, and that of `none` is the chance that no
    message states any. An earlier message counts by a learned share, for its age and for who wrote it.
    """

    is_none: Tensor

    def __init__(self, causes: tuple[str, ...], columns: slice, window: int) -> None:
        """`columns` are where a node holds the encoder's own probabilities of the causes, at any scale."""
        super().__init__()
        self.columns = columns
        self.register_buffer("is_none", torch.tensor([cause == "none" for cause in causes]), persistent=False)
        # Log-odds by age, oldest first: for an agent or a bot, another user, and the newest one's speaker.
        self.shares = nn.Parameter(torch.tensor([-2.0, -1.0, 1.0]).repeat(window - 1, 1))

    def forward(self, nodes: Tensor, users: Tensor, same_speaker: Tensor, present: Tensor) -> Tensor:
        """nodes: (..., window, node width); the others: (..., window). Returns logits, (..., causes)."""
        stated = self.by_message(nodes, users, same_speaker, present)
        silence = (1 - stated.sum(-1)).prod(-1, keepdim=True)
        return torch.where(self.is_none, silence, stated.sum(-2)).clamp(min=_SMALLEST).log()

    def by_message(self, nodes: Tensor, users: Tensor, same_speaker: Tensor, present: Tensor) -> Tensor:
        """What each message adds to each cause: (..., window, causes)."""
        agent, other, same = self.shares.sigmoid().unbind(1)
        earlier = torch.where(users[..., :-1], torch.where(same_speaker[..., :-1], same, other), agent)
        shares = nn.functional.pad(earlier, (0, 1), value=1.0) * present
        verdicts = nn.functional.normalize(nodes[..., self.columns], p=1, dim=-1)
        return shares[..., None] * verdicts * ~self.is_none

    def shared_out(self, stated: Tensor, correction: Tensor) -> Tensor:
        """`stated`, corrected in which cause it is, and not in whether there is one."""
        before, after = (each.masked_fill(self.is_none, -1e4) for each in (stated, stated + correction))
        return torch.where(self.is_none, stated, before.logsumexp(-1, keepdim=True) + after.log_softmax(-1))
