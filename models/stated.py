"""The causes that a window's messages state, each read alone. The graph corrects this."""

import torch
from torch import Tensor, nn

from models.config import BundleConfig
from models.labels import SERVICE_CAUSES

_SMALLEST = 1e-6  # verdicts are stored as half floats, which round smaller ones to zero
_LASTING_RATE = 5.0  # these few weights must move further than the graph's, at the same learning rate


class StatedCauses(nn.Module):
    """A mean readout lets four lines of small talk outvote the one that names a cause. Here it stays.

    A cause's weight is its probability summed over the messages, and that of `none` is the chance that no
    message states any. An earlier message counts by a learned share, for its age and for who wrote it.
    """

    is_none: Tensor

    def __init__(self, config: BundleConfig, columns: slice, window: int) -> None:
        """`columns` are where a node holds the encoder's own probabilities of the causes, at any scale."""
        super().__init__()
        self.columns = columns
        self.register_buffer("is_none", _among(config, {"none"}), persistent=False)
        # Log-odds by age, oldest first: for an agent or a bot, another user, and the newest one's speaker.
        self.shares = nn.Parameter(torch.tensor([-2.0, -1.0, 1.0]).repeat(window - 1, 1))

    def forward(self, stated: Tensor) -> Tensor:
        """From what `by_message` gives to logits: (..., causes)."""
        silence = (1 - stated.sum(-1)).clamp(min=0).prod(-1, keepdim=True)
        return torch.where(self.is_none, silence, stated.sum(-2)).clamp(min=_SMALLEST).log()

    def heeded(self, users: Tensor, same_speaker: Tensor, present: Tensor) -> Tensor:
        """The messages of a window that the cause may rest on."""
        return present

    def by_message(self, nodes: Tensor, users: Tensor, same_speaker: Tensor, present: Tensor) -> Tensor:
        """What each message adds to each cause: (..., window, causes).

        nodes: (..., window, node width); the others: (..., window).
        """
        odds = self._odds(nodes[..., :-1, :], users[..., :-1], same_speaker[..., :-1]).sigmoid()
        shares = nn.functional.pad(odds, (0, 0, 0, 1), value=1.0) * present[..., None]
        verdicts = _probabilities(nodes[..., self.columns])
        return self._settled(shares * verdicts * ~self.is_none, verdicts, same_speaker & present)

    def shared_out(self, stated: Tensor, correction: Tensor) -> Tensor:
        """`stated`, corrected in which cause it is, and not in whether there is one."""
        before, after = (each.masked_fill(self.is_none, -1e4) for each in (stated, stated + correction))
        return torch.where(self.is_none, stated, before.logsumexp(-1, keepdim=True) + after.log_softmax(-1))

    def _settled(self, stated: Tensor, verdicts: Tensor, own: Tensor) -> Tensor:
        """After the causes have borne on each other. `own` marks the newest speaker's messages."""
        return stated

    def _odds(self, nodes: Tensor, users: Tensor, same_speaker: Tensor) -> Tensor:
        """That each earlier message still counts: (..., window - 1, 1 or causes)."""
        agent, other, same = self.shares.unbind(1)
        return torch.where(users, torch.where(same_speaker, same, other), agent)[..., None]


class OwnProblem(StatedCauses):
    """The cause is the speaker's own problem.

    Other users' messages are left out. A complaint about the service yields to the problem that it is over.
    How long a cause lasts also depends on the emotion that it was stated with, since a neutral mention of
    an exam is often made in passing.
    """

    is_problem: Tensor
    is_complaint: Tensor

    def __init__(self, config: BundleConfig, columns: slice, window: int) -> None:
        super().__init__(config, columns, window)
        self.emotion_columns = slice(columns.start - len(config.emotions), columns.start)
        self.lasting = nn.Parameter(torch.zeros(len(config.emotions), len(config.causes)))
        complaint = {"poor_service"}
        self.register_buffer("is_complaint", _among(config, complaint), persistent=False)
        self.register_buffer("is_problem", _among(config, {*SERVICE_CAUSES} - complaint), persistent=False)

    def heeded(self, users: Tensor, same_speaker: Tensor, present: Tensor) -> Tensor:
        # In a group, staff may be answering somebody else.
        is_group = (users & ~same_speaker & present).any(-1, keepdim=True)
        return present & (same_speaker | ~is_group)

    def _settled(self, stated: Tensor, verdicts: Tensor, own: Tensor) -> Tensor:
        problems = verdicts * self.is_problem * own[..., None]
        yielding = problems.sum(-1, keepdim=True).amax(-2, keepdim=True)
        complaints = (stated * self.is_complaint).sum((-2, -1), keepdim=True)
        # What the complaints lose goes to the messages that state the problem: they become the evidence.
        gained = yielding * complaints * problems / problems.sum((-2, -1), keepdim=True).clamp(min=_SMALLEST)
        return stated * (1 - yielding * self.is_complaint) + gained

    def _odds(self, nodes: Tensor, users: Tensor, same_speaker: Tensor) -> Tensor:
        emotions = _probabilities(nodes[..., self.emotion_columns])
        return super()._odds(nodes, users, same_speaker) + _LASTING_RATE * emotions @ self.lasting


def _probabilities(verdicts: Tensor) -> Tensor:
    """The node of a message before the first is all zeros, and stays so."""
    return verdicts / verdicts.sum(-1, keepdim=True).clamp(min=_SMALLEST)


def _among(config: BundleConfig, chosen: set[str]) -> Tensor:
    return torch.tensor([cause in chosen for cause in config.causes])
