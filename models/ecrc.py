"""ECRC (Lee, Chung and Kim 2024): a graph of the last five utterances, with evidence for its cause."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from models.config import WINDOW
from models.stated import StatedCauses

_NEWEST_WEIGHT = 2.0  # the paper favours the last utterance without saying how; we do it in the readout
_FALL_WEIGHT = 0.1  # beside what a message adds to the stated cause, which is at most 1


class Windows(NamedTuple):
    nodes: Tensor  # (batch, window, node width), newest last
    users: Tensor  # (batch, window), whether a user wrote it
    present: Tensor  # (batch, window); a conversation's first windows are not full
    same_speaker: Tensor  # (batch, window), whether the newest one's speaker wrote it


class GraphConvolution(nn.Module):
    """D^-1/2 (A + I) D^-1/2 H W + b, on dense batches (Kipf and Welling 2017)."""

    def __init__(self, in_width: int, out_width: int) -> None:
        super().__init__()
        self.linear = nn.Linear(in_width, out_width, bias=False)
        self.bias = nn.Parameter(torch.zeros(out_width))

    def forward(self, nodes: Tensor, edges: Tensor) -> Tensor:
        """nodes: (..., window, in width); edges: (..., window, window), with no self-loops."""
        looped = edges + torch.eye(edges.shape[-1], device=edges.device)
        scale = looped.sum(-1, keepdim=True).rsqrt()
        convolved: Tensor = (scale * looped * scale.mT) @ self.linear(nodes) + self.bias
        return convolved


class Ecrc(nn.Module):
    def __init__(
        self,
        node_width: int,
        width: int,
        emotions: int,
        causes: int,
        weigh_edges: bool,
        stated: StatedCauses | None = None,
    ) -> None:
        super().__init__()
        self.weigh_edges, self.stated = weigh_edges, stated
        self.first = GraphConvolution(node_width, width)
        self.second = GraphConvolution(width, width)
        self.dropout = nn.Dropout(0.3)
        self.emotion = nn.Linear(width, emotions)
        self.cause = nn.Linear(width, causes)
        self.temperature = nn.Parameter(torch.ones(()), requires_grad=False)

    def forward(self, windows: Windows) -> tuple[Tensor, Tensor]:
        """The logits of each window's emotion and cause."""
        windows = self._heeded(windows)
        summary = self.read(self.dropout(windows.nodes), self.edges(windows), windows.present)
        return self.emotion(summary), self._causes(summary[:, None], windows, windows.present[:, None])[:, 0]

    def explain(self, windows: Windows) -> tuple[Tensor, Tensor, Tensor]:
        """`forward`, and evidence (batch, window).

        That is the fall in the cause's log-odds without a node and, with stated causes, what it adds to them.
        """
        windows = self._heeded(windows)
        left_out = torch.eye(WINDOW + 1, WINDOW, dtype=torch.bool, device=windows.nodes.device)
        present = windows.present[:, None] & ~left_out  # the last of these graphs is the whole one
        summaries = self.read(windows.nodes[:, None], self.edges(windows)[:, None], present)
        causes = self._causes(summaries, windows, present)
        chosen = nn.functional.one_hot(causes[:, -1].argmax(-1), causes.shape[-1]).bool()[:, None]
        odds = (causes * chosen).sum(-1) - causes.masked_fill(chosen, -1e4).logsumexp(-1)
        # The floor spreads the weight evenly when the cause rests on no message more than another.
        falls = (odds[:, -1:] - odds[:, :-1]).clamp(min=0) + 0.05
        if self.stated:
            # Where two messages state the cause, leaving out either changes little.
            added = self.stated.by_message(
                windows.nodes, windows.users, windows.same_speaker, windows.present
            )
            added = (added * chosen).sum(-1)
            falls = falls / falls.sum(-1, keepdim=True) * _FALL_WEIGHT + added
        falls = falls * windows.present
        return self.emotion(summaries[:, -1]), causes[:, -1], falls / falls.sum(-1, keepdim=True)

    def edges(self, windows: Windows) -> Tensor:
        """Between neighbours and between users' utterances: (batch, window, window)."""
        place = torch.arange(WINDOW, device=windows.nodes.device)
        distance = (place[:, None] - place).abs()
        both_users = windows.users[:, :, None] & windows.users[:, None]
        linked = ((distance == 1) | (both_users & (distance > 0))).float()
        if not self.weigh_edges:
            return linked
        directions = nn.functional.normalize(windows.nodes, dim=-1)
        # A negative weight could make a degree negative, and its root undefined.
        return linked * (directions @ directions.mT).clamp(min=0)

    def read(self, nodes: Tensor, edges: Tensor, present: Tensor) -> Tensor:
        """Two graph layers and a weighted mean over the nodes that are present: (..., width)."""
        edges = edges * (present[..., None] & present[..., None, :])
        hidden = self.dropout(self.first(nodes, edges).relu())
        hidden = self.second(hidden, edges).relu()
        weights = present * nodes.new_tensor([1.0] * (WINDOW - 1) + [_NEWEST_WEIGHT])
        summary: Tensor = (hidden * weights[..., None]).sum(-2) / present.sum(-1, keepdim=True).clamp(min=1)
        return summary

    def _heeded(self, windows: Windows) -> Windows:
        if not self.stated:
            return windows
        return windows._replace(
            present=self.stated.heeded(windows.users, windows.same_speaker, windows.present)
        )

    def _causes(self, summaries: Tensor, windows: Windows, present: Tensor) -> Tensor:
        """The logits of several graphs of a window, each with its `present`: (batch, graphs, causes)."""
        logits: Tensor = self.cause(summaries)
        if self.stated:
            nodes, users, whole, same_speaker = (field[:, None] for field in windows)
            stated = self.stated(nodes, users, same_speaker, present)
            has_history = whole[..., :-1].any(-1, keepdim=True)
            logits = torch.where(has_history, stated + logits, self.stated.shared_out(stated, logits))
        return logits / self.temperature
