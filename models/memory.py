"""What the models remember of a conversation, as bytes of a bounded size."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from torch import Tensor

from models.config import WINDOW
from models.cosmic import CosmicState
from models.errors import ModelError
from models.network import EmotionState, Network
from models.speakers import Speakers

_FORMAT = b"\x02"
_FORMAT_1 = b"\x94"  # it had no version, and began as a MessagePack array of four does


class Memory(msgspec.Struct, array_like=True):
    speakers: Speakers
    burdens: dict[int, float]  # by slot; see `Risk`
    values: bytes  # the tensors of `States`, flattened, as little-endian half floats


class States(NamedTuple):
    """The tensors of a batch of memories. Of earlier utterances, the newest is last."""

    emotion: EmotionState
    nodes: Tensor  # (batch, window - 1, node width): ECRC's
    gists: Tensor  # (batch, reach - 1, gist width): what was said, to notice a repeat


class MemoryCodec:
    """A whole batch crosses to or from the device as one tensor."""

    def __init__(self, network: Network) -> None:
        tensors = _tensors(network.emotion.start(1))
        self._device = tensors[0].device
        self._shapes = [
            *(t.shape[1:] for t in tensors),
            torch.Size([WINDOW - 1 if network.ecrc else 0, network.features.node_width]),
            torch.Size([network.emotion.shape.reach - 1, network.risk.gist_width if network.risk else 0]),
        ]
        self._sizes = [shape.numel() for shape in self._shapes]
        self._blank = bytes(2 * sum(self._sizes))

    def decode(self, encoded: Sequence[bytes]) -> tuple[list[Memory], States]:
        """Empty bytes are a conversation that has not begun."""
        memories = [_decode(item) if item else Memory(Speakers(), {}, self._blank) for item in encoded]
        values = np.frombuffer(bytearray().join(memory.values for memory in memories), "<f2")
        rows = torch.from_numpy(values).view(len(memories), -1).to(self._device).float()
        parts = zip(rows.split(self._sizes, 1), self._shapes, strict=True)
        *emotion, nodes, gists = (part.reshape(len(rows), *shape) for part, shape in parts)
        return memories, States(_state(emotion), nodes, gists)

    def encode(self, memories: Sequence[Memory], states: States) -> list[bytes]:
        parts = [part.flatten(1).half() for part in (*_tensors(states.emotion), states.nodes, states.gists)]
        rows = torch.cat(parts, 1).cpu().numpy().astype("<f2", copy=False)
        return [
            _FORMAT + msgspec.msgpack.encode(msgspec.structs.replace(memory, values=row.tobytes()))
            for memory, row in zip(memories, rows, strict=True)
        ]


def _decode(stored: bytes) -> Memory:
    if stored.startswith(_FORMAT):
        return msgspec.msgpack.decode(memoryview(stored)[1:], type=Memory)
    if not stored.startswith(_FORMAT_1):
        raise ModelError(f"the conversation's memory has format {stored[0]}: upgrade moodwire to read it")
    turns, slots, latest, values = msgspec.msgpack.decode(stored)
    return Memory(Speakers(turns, slots, latest, without_role=list(slots)), {}, values)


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
