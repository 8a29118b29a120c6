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

    def forward(self, nodes: Tensor, adjacency: Tensor) -> Tensor:
        """nodes: (..., window, in width); adjacency, the factor before H: (..., window, window)."""
        convolved: Tensor = adjacency @ self.linear(nodes) + self.bias
        return convolved


class Ecrc(nn.Module):
    itself: Tensor
    neighbours: Tensor
    readout: Tensor
    kept: Tensor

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
        distance = (torch.arange(WINDOW)[:, None] - torch.arange(WINDOW)).abs()
        for name, constant in {
            "itself": distance == 0,
            "neighbours": distance == 1,
            "readout": torch.tensor([1.0] * (WINDOW - 1) + [_NEWEST_WEIGHT]),
            "kept": ~torch.eye(WINDOW + 1, WINDOW, dtype=torch.bool),  # without each node, and last the whole
        }.items():
            self.register_buffer(name, constant, persistent=False)

    def forward(self, windows: Windows) -> tuple[Tensor, Tensor]:
        """The logits of each window's emotion and cause."""
        windows = self._heeded(windows)
        summary = self.read(self.dropout(windows.nodes), self.edges(windows), windows.present)
        causes, _ = self._causes(summary[:, None], windows, windows.present[:, None])
        return self.emotion(summary), causes[:, 0]

    def explain(self, windows: Windows) -> tuple[Tensor, Tensor, Tensor]:
        """`forward`, and evidence (batch, window).

        That is the fall in the cause's log-odds without a node and, with stated causes, what it adds to them.
        """
        windows = self._heeded(windows)
        present = windows.present[:, None] & self.kept
        summaries = self.read(windows.nodes[:, None], self.edges(windows)[:, None], present)
        causes, stated = self._causes(summaries, windows, present)
        whole = causes[:, -1]
        chosen = torch.zeros_like(whole).scatter_(1, whole.argmax(1, keepdim=True), 1)[:, None]
        odds = (causes * chosen).sum(-1) - causes.add(chosen, alpha=-1e4).logsumexp(-1)
        # The floor spreads the weight evenly when the cause rests on no message more than another.
        falls = (odds[:, -1:] - odds[:, :-1]).relu() + 0.05
        if stated is not None:
            # Where two messages state the cause, leaving out either changes little.
            falls = (stated[:, -1] * chosen).sum(-1).addcdiv(falls, falls.sum(-1, True), value=_FALL_WEIGHT)
        falls = falls * windows.present
        return self.emotion(summaries[:, -1]), whole, falls / falls.sum(-1, keepdim=True)

    def edges(self, windows: Windows) -> Tensor:
        """Between neighbours and between users' utterances: (batch, window, window)."""
        linked = self.neighbours | (windows.users[:, :, None] & windows.users[:, None] & ~self.itself)
        if not self.weigh_edges:
            return linked.float()
        directions = nn.functional.normalize(windows.nodes, dim=-1)
        # A negative weight could make a degree negative, and its root undefined.
        return linked * (directions @ directions.mT).relu()

    def read(self, nodes: Tensor, edges: Tensor, present: Tensor) -> Tensor:
        """Two graph layers and a weighted mean over the nodes that are present: (..., width)."""
        looped = edges * (present[..., None] & present[..., None, :]) + self.itself
        scale = looped.sum(-1, keepdim=True).rsqrt()
        adjacency = scale * looped * scale.mT
        hidden = self.second(self.dropout(self.first(nodes, adjacency).relu()), adjacency).relu()
        weights = present * self.readout / present.sum(-1, keepdim=True).clamp(min=1)
        summary: Tensor = (hidden * weights[..., None]).sum(-2)
        return summary

    def _heeded(self, windows: Windows) -> Windows:
        if not self.stated:
            return windows
        return windows._replace(
            present=self.stated.heeded(windows.users, windows.same_speaker, windows.present)
        )

    def _causes(self, summaries: Tensor, windows: Windows, present: Tensor) -> tuple[Tensor, Tensor | None]:
        """Of several graphs of a window, each with its `present`.

        Their logits (batch, graphs, causes), and what each of their messages states.
        """
        logits = self.cause(summaries)
        if not self.stated:
            return logits / self.temperature, None
        nodes, users, whole, same_speaker = (field[:, None] for field in windows)
        by_message = self.stated.by_message(nodes, users, same_speaker, present)
        stated, has_history = self.stated(by_message), whole[..., :-1].any(-1, keepdim=True)
        logits = torch.where(has_history, stated + logits, self.stated.shared_out(stated, logits))
        return logits / self.temperature, by_message
