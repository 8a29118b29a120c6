"""LYSM's Transformer layer over the emotion states (Xue, Nguyen and Nguyen 2023), made causal."""

import torch
from torch import Tensor, nn

_HEADS = 2


class Lysm(nn.Module):
    """One post-norm layer. A state attends to itself and the `history - 1` before it.

    The cache is (batch, history - 1, width): the earlier states, newest last. Their keys and values would
    take twice the room, and cost little to compute again.
    """

    def __init__(self, width: int, history: int) -> None:
        super().__init__()
        self.width, self.history = width, history
        self.project = nn.Linear(width, 3 * width)
        self.recency = nn.Parameter(torch.zeros(_HEADS, history))
        self.output = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width))
        self.attention_norm = nn.LayerNorm(width)
        self.feed_forward_norm = nn.LayerNorm(width)

    def start(self, batch: int) -> Tensor:
        return self.recency.new_zeros(batch, self.history - 1, self.width)

    def forward(self, emotions: Tensor) -> tuple[Tensor, Tensor]:
        """Whole dialogues, (batch, time, width) -> the same, and attention (batch, heads, time, time)."""
        query, keys_values = self.project(emotions).split([self.width, 2 * self.width], -1)
        time = torch.arange(emotions.shape[1], device=emotions.device)
        age = time[:, None] - time
        return self._layer(emotions, query, keys_values, age, (age < 0) | (age >= self.history))

    def step(self, emotion: Tensor, cache: Tensor, earlier: Tensor) -> tuple[Tensor, Tensor]:
        """One state of each conversation, (batch, width) -> the same, and the new cache."""
        states = torch.cat([cache, emotion[:, None]], 1)
        query, keys_values = self.project(states).split([self.width, 2 * self.width], -1)
        age = torch.arange(self.history - 1, -1, -1, device=emotion.device)[None]
        hidden = age > earlier[:, None, None, None]
        output, _ = self._layer(states[:, -1:], query[:, -1:], keys_values, age, hidden)
        return output[:, 0], states[:, 1:]

    def states_of(self, keys_values: Tensor) -> Tensor:
        """The states that have these keys and values, by least squares: (..., 2 * width) -> (..., width)."""
        weight, bias = self.project.weight[self.width :], self.project.bias[self.width :]
        states: Tensor = (keys_values - bias) @ torch.linalg.pinv(weight).T
        return states

    def _layer(
        self, emotions: Tensor, query: Tensor, keys_values: Tensor, age: Tensor, hidden: Tensor
    ) -> tuple[Tensor, Tensor]:
        query, keys, values = (
            part.unflatten(-1, (_HEADS, -1)).transpose(1, 2) for part in (query, *keys_values.chunk(2, -1))
        )
        scores = query @ keys.mT * query.shape[-1] ** -0.5 + self.recency[:, age.clamp(0, self.history - 1)]
        attention = scores.masked_fill(hidden, -torch.inf).softmax(-1)
        attended = self.attention_norm(
            emotions + self.output((attention @ values).transpose(1, 2).flatten(2))
        )
        return self.feed_forward_norm(attended + self.feed_forward(attended)), attention
