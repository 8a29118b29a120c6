"""What the models remember of a conversation, in pieces of which a message changes only four."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from models.config import WINDOW
from models.cosmic import CosmicState
from models.errors import ModelError
from models.network import EmotionState, Network
from models.speakers import Speakers

Pieces = dict[str, bytes]
Stored = Pieces | bytes  # plain bytes are of format 1, or empty before the first message

_HEAD = "head"
_FORMAT = b"\x02"
_FORMAT_1 = b"\x94"  # it had no version, and began as a MessagePack array of four does
_HALF = np.dtype("<f2")


class Memory(msgspec.Struct, array_like=True):
    """The piece that every message changes."""

    speakers: Speakers = msgspec.field(default_factory=Speakers)
    burdens: dict[int, float] = {}  # by slot; see `Risk`
    belief: bytes = b""
    states: bytes = b""  # COSMIC's internal and external ones, of each slot that is in use


class States(NamedTuple):
    """The tensors of a batch of memories. Of earlier utterances, the newest is last."""

    emotion: EmotionState
    nodes: Tensor  # (batch, window - 1, node width): ECRC's
    gists: Tensor  # (batch, reach - 1, gist width): see `Risk.gists`


class _Ring(NamedTuple):
    """A piece for each of the latest utterances. A new one takes the name of the one that it outdates."""

    names: list[str]
    width: int

    def latest(self, turns: int, count: int) -> list[str]:
        size = len(self.names)
        return [self.names[turn % size] for turn in range(turns - min(turns, count, size), turns)]

    def read(self, pieces: Pieces, turns: int) -> bytes:
        rows = b"".join([pieces[name] for name in self.latest(turns, turns)])
        return rows.rjust(len(self.names) * self.width * _HALF.itemsize, b"\0")

    def written(self, rows: NDArray[np.float16], turns: int, new: int) -> Pieces:
        return dict(zip(self.latest(turns, new)[::-1], (row.tobytes() for row in rows[::-1]), strict=False))


class MemoryCodec:
    """Tensors are stored as half floats, and cross to or from the device a batch at a time."""

    def __init__(self, network: Network) -> None:
        self._network, self._shape = network, network.emotion.shape
        shape, self._device = self._shape, network.features.centre.device
        self._step_widths = [
            shape.state_width,
            shape.emotion_width,
            network.risk.gist_width if network.risk else 0,
        ]
        self._steps = _Ring([f"step{n}" for n in range(shape.reach)], sum(self._step_widths))
        nodes = range(WINDOW - 1 if network.ecrc else 0)
        self._nodes = _Ring([f"node{n}" for n in nodes], network.features.node_width)

    def opened(self, stored: Stored) -> Pieces:
        """In this format, whichever it was stored in."""
        if isinstance(stored, bytes) and stored.startswith(_FORMAT_1):
            return self._migrated(stored)
        stored = stored or {_HEAD: _FORMAT + msgspec.msgpack.encode(Memory())}
        head = stored if isinstance(stored, bytes) else stored[_HEAD]
        if isinstance(stored, bytes) or not head.startswith(_FORMAT):
            raise ModelError(f"the conversation's memory has format {head[0]}: upgrade moodwire to read it")
        return stored

    def decode(self, stored: Sequence[Pieces]) -> tuple[list[Memory], States]:
        shape = self._shape
        memories = [msgspec.msgpack.decode(pieces[_HEAD][1:], type=Memory) for pieces in stored]
        turns = [memory.speakers.turns for memory in memories]
        steps, nodes = (
            self._tensor(list(map(ring.read, stored, turns)), len(ring.names), ring.width)
            for ring in (self._steps, self._nodes)
        )
        contexts, emotions, gists = steps.split(self._step_widths, -1)
        slots, width = shape.speakers + 1, shape.state_width
        internal, external = self._tensor([memory.states for memory in memories], slots, 2, width).unbind(2)
        of_speakers = [
            b"".join(pieces[name] for name in _intent_names(memory))
            for pieces, memory in zip(stored, memories, strict=True)
        ]
        intent = _last(slots, self._tensor(of_speakers, shape.speakers, width))  # slot 0 never speaks
        belief = self._tensor([memory.belief for memory in memories], len(self._network.features.valence))
        cosmic = CosmicState(contexts[:, -shape.history :], internal, external, intent, emotions[:, -1])
        cache = emotions[:, shape.reach - shape.history + 1 :]
        return memories, States(EmotionState(cosmic, cache, belief), nodes, gists[:, 1:])

    def encode(
        self, stored: Sequence[Pieces], memories: Sequence[Memory], states: States, added: Sequence[int]
    ) -> list[Pieces]:
        """`stored`, after so many more utterances of each conversation."""
        cosmic, cache, belief = states.emotion
        emotions = torch.cat([cache[:, :-1], cosmic.emotion[:, None]], 1)
        rows = min(max(added), self._shape.reach)
        steps = torch.cat([_last(rows, each) for each in (cosmic.contexts, emotions, states.gists)], -1)
        speakers = torch.stack([cosmic.internal, cosmic.external], 2)
        tensors = steps, states.nodes[:, -rows:], speakers, cosmic.intent[:, 1:], belief
        arrays = (tensor.half().cpu().numpy().astype(_HALF, copy=False) for tensor in tensors)
        encoded = []
        for pieces, memory, new, *values in zip(stored, memories, added, *arrays, strict=True):
            of_steps, of_nodes, of_slots, of_intents, of_belief = values
            turns, intents = memory.speakers.turns, _intent_names(memory)
            slots = 1 + len(intents)
            head = Memory(memory.speakers, memory.burdens, of_belief.tobytes(), of_slots[:slots].tobytes())
            encoded.append(
                pieces
                | {_HEAD: _FORMAT + msgspec.msgpack.encode(head)}
                | {name: row.tobytes() for name, row in zip(intents, of_intents, strict=False)}
                | self._steps.written(of_steps, turns, new)
                | self._nodes.written(of_nodes, turns, new)
            )
        return encoded

    def _tensor(self, items: Sequence[bytes], *shape: int) -> Tensor:
        """(items, *shape). A short item ends in zeros."""
        size = torch.Size(shape).numel() * _HALF.itemsize
        values = np.frombuffer(bytearray().join([item.ljust(size, b"\0") for item in items]), _HALF)
        return torch.from_numpy(values.reshape(len(items), *shape)).to(self._device).float()

    def _migrated(self, stored: bytes) -> Pieces:
        """Format 1 was every tensor whole, with LYSM's keys and values in place of the emotion states."""
        turns, slots, latest, values = msgspec.msgpack.decode(stored)
        cosmic, cache, belief = self._network.emotion.start(1)
        shapes = [
            *(tensor.shape for tensor in cosmic),
            torch.Size([*cache.shape[:-1], 2 * cache.shape[-1]]),
            belief.shape,
            torch.Size([1, len(self._nodes.names), self._nodes.width]),
        ]
        sizes = [shape.numel() for shape in shapes]
        parts = self._tensor([values], sum(sizes))[0].split(sizes)
        *states, keys_values, belief, nodes = (part.view(to) for part, to in zip(parts, shapes, strict=True))
        emotion = EmotionState(
            CosmicState(*states), self._network.emotion.lysm.states_of(keys_values), belief
        )
        memory = Memory(Speakers(turns, slots, latest, without_role=list(slots)))
        return self.encode([{}], [memory], States(emotion, nodes, nodes[..., :0]), [turns])[0]


def _intent_names(memory: Memory) -> list[str]:
    """A piece for each slot in use, since only the speaker's intent changes."""
    return [f"intent{slot + 1}" for slot in range(max(memory.speakers.slots.values(), default=0))]


def _last(count: int, rows: Tensor) -> Tensor:
    """(batch, any, width) -> (batch, count, width), with zeros first where rows are lacking."""
    return torch.nn.functional.pad(rows[:, -count:], (0, 0, max(count - rows.shape[1], 0), 0))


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
