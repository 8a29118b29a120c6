"""COSMIC (Ghosal et al. 2020), reading the past only."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from models.config import Architecture
from models.speakers import NOT_YET_SEEN


class Turn(NamedTuple):
    """One utterance of each conversation; the whole-dialogue form adds a time axis after the batch."""

    utterance: Tensor  # (batch, state width)
    commonsense: Tensor  # (batch, relations, commonsense width)
    slot: Tensor  # (batch,), an index into the state's speakers
    joins: Tensor  # (batch,), whether the speaker is new to that slot
    earlier: Tensor  # (batch,), how many utterances came before


class CosmicState(NamedTuple):
    contexts: Tensor  # (batch, history, state width), newest last
    internal: Tensor  # (batch, slots, state width)
    external: Tensor  # (batch, slots, state width)
    intent: Tensor  # (batch, slots, state width)
    emotion: Tensor  # (batch, emotion width)

    def of_speaker(self, turn: Turn) -> Tensor:
        return self.internal[torch.arange(len(turn.slot), device=turn.slot.device), turn.slot]


class Cosmic(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.shape = shape
        width, informed = shape.state_width, shape.state_width + shape.commonsense_width
        self.context = nn.GRUCell(3 * width, width)
        self.attention = nn.Linear(width, width)
        self.internal = nn.GRUCell(informed, width)
        self.external = nn.GRUCell(informed + width, width)
        self.listener_internal = nn.GRUCell(informed + width, width)
        self.listener_external = nn.GRUCell(informed + width, width)
        self.intent = nn.GRUCell(informed, width)
        self.emotion = nn.GRUCell(4 * width, shape.emotion_width)

    def start(self, batch: int, slots: int) -> CosmicState:
        zeros, shape = self.attention.weight.new_zeros, self.shape
        speakers = zeros(batch, slots, shape.state_width)
        contexts = zeros(batch, shape.history, shape.state_width)
        return CosmicState(contexts, speakers, speakers, speakers, zeros(batch, shape.emotion_width))

    def forward(self, turns: Turn) -> tuple[Tensor, Tensor]:
        """Of whole dialogues, the speakers' internal states and the emotion states: (batch, time, width)."""
        state = self.start(len(turns.slot), int(turns.slot.max()) + 1)
        speakers, emotions = [], []
        for turn in map(Turn._make, zip(*(field.unbind(1) for field in turns), strict=True)):
            state = self.step(turn, state)
            speakers.append(state.of_speaker(turn))
            emotions.append(state.emotion)
        return torch.stack(speakers, 1), torch.stack(emotions, 1)

    def step(self, turn: Turn, state: CosmicState) -> CosmicState:
        """Advance each conversation by one utterance."""
        x = turn.utterance
        x_intent, x_effect, x_react, o_effect, o_react = turn.commonsense.unbind(1)
        speaker = torch.arange(len(x), device=x.device), turn.slot
        before = speaker[0], turn.slot.masked_fill(turn.joins, NOT_YET_SEEN)
        internal, external, intent = state.internal[before], state.external[before], state.intent[before]

        attended = self._attend(x, state.contexts, turn.earlier)
        context = self.context(_join(x, internal, external), state.contexts[:, -1])
        internal = self.internal(_join(attended, x_effect), internal)
        external = self.external(_join(attended, x, x_react), external)
        intent = self.intent(_join(x_intent, internal), intent)
        all_internal = _listen(self.listener_internal, _join(attended, internal, o_effect), state.internal)
        all_external = _listen(self.listener_external, _join(attended, external, o_react), state.external)
        return CosmicState(
            contexts=torch.cat([state.contexts[:, 1:], context[:, None]], 1),
            internal=all_internal.index_put(speaker, internal),
            external=all_external.index_put(speaker, external),
            intent=state.intent.index_put(speaker, intent),
            emotion=self.emotion(_join(x, internal, external, intent), state.emotion),
        )

    def _attend(self, utterance: Tensor, contexts: Tensor, earlier: Tensor) -> Tensor:
        scores = (torch.tanh(self.attention(contexts)) * utterance[:, None]).sum(-1)
        age = torch.arange(contexts.shape[1], 0, -1, device=contexts.device)
        # Unfilled contexts are zero, so a first utterance attends to zero and needs no special case.
        weights = scores.masked_fill(age > earlier[:, None], -1e4).softmax(-1)
        return (weights[..., None] * contexts).sum(1)


def _join(*vectors: Tensor) -> Tensor:
    return torch.cat(vectors, -1)


def _listen(cell: nn.GRUCell, heard: Tensor, listeners: Tensor) -> Tensor:
    """`cell` on every slot. All hear the same input, so its gates are computed once."""
    width = cell.hidden_size
    from_input = nn.functional.linear(heard, cell.weight_ih, cell.bias_ih)[:, None]
    from_state = nn.functional.linear(listeners, cell.weight_hh, cell.bias_hh)
    reset, keep = torch.sigmoid(from_input[..., : 2 * width] + from_state[..., : 2 * width]).chunk(2, -1)
    candidate = torch.tanh(from_input[..., 2 * width :] + reset * from_state[..., 2 * width :])
    return torch.lerp(candidate, listeners, keep)
