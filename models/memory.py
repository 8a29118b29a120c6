"""What the models remember of a conversation, as bytes of a fixed size."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from torch import Tensor

from models.cosmic import CosmicState
from models.ecrc import WINDOW
from models.network import EmotionState, Network
from models.seats import NOT_YET_SEEN


class Memory(msgspec.Struct, array_like=True):
    turns: int
    seats: dict[str, int]
    latest_seats: list[int]  # of ECRC's earlier nodes, newest last
    values: bytes  # the tensors of `States`, flattened, as little-endian half floats


class States(NamedTuple):
    """The tensors of a batch of memories."""

    emotion: EmotionState
    nodes: Tensor  # (batch, window - 1, node width): ECRC's earlier nodes, newest last


class MemoryCodec:
    """A whole batch crosses to or from the device as one tensor."""

    def __init__(self, network: Network) -> None:
        tensors = _tensors(network.emotion.start(1))
        self._device = tensors[0].device
        earlier_nodes = WINDOW - 1 if network.ecrc else 0
        self._shapes = [
            *(t.shape[1:] for t in tensors),
            torch.Size([earlier_nodes, network.features.node_width]),
        ]
        self._sizes = [shape.numel() for shape in self._shapes]
        self._blank = bytes(2 * sum(self._sizes))

    def decode(self, encoded: Sequence[bytes]) -> tuple[list[Memory], States]:
        """Empty bytes are a conversation that has not begun."""
        memories = [
            msgspec.msgpack.decode(item, type=Memory)
            if item
            else Memory(0, {}, [NOT_YET_SEEN] * (WINDOW - 1), self._blank)
            for item in encoded
        ]
        values = np.frombuffer(bytearray().join(memory.values for memory in memories), "<f2")
        rows = torch.from_numpy(values).view(len(memories), -1).to(self._device).float()
        parts = zip(rows.split(self._sizes, 1), self._shapes, strict=True)
        *emotion, nodes = (part.reshape(len(rows), *shape) for part, shape in parts)
        return memories, States(_state(emotion), nodes)

    def encode(self, memories: Sequence[Memory], states: States) -> list[bytes]:
        parts = [part.flatten(1).half() for part in (*_tensors(states.emotion), states.nodes)]
        rows = torch.cat(parts, 1).cpu().numpy().astype("<f2", copy=False)
        return [
            msgspec.msgpack.encode(msgspec.structs.replace(memory, values=row.tobytes()))
            for memory, row in zip(memories, rows, strict=True)
        ]


def split(state: EmotionState, count: int) -> tuple[EmotionState, EmotionState]:
    """The first `count` conversations, and the rest."""
    tensors = _tensors(state)
    return _state([tensor[:count] for tensor in tensors]), _state([tensor[count:] for tensor in tensors])


def concatenate(states: Sequence[EmotionState]) -> EmotionState:
    return _state([torch.cat(tensors) for tensors in zip(*map(_tensors, states), strict=True)])


def _tensors(state: EmotionState) -> list[Tensor]:
    return [*state.cosmic, state.cache, state.belief]


def _state(tensors: Sequence[Tensor]) -> EmotionState:
    *cosmic, cache, belief = tensors
    return EmotionState(CosmicState(*cosmic), cache, belief)
