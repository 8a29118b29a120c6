"""The encoder on a CPU: oneDNN's int8 matrix products, as torch ships them, and our kernels between."""

import platform
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from models import int8_kernels as kernels
from models.adapters import merged
from models.base import BaseEncoder
from models.errors import ModelError
from models.int8_kernels import LEVELS, ZERO, Bytes, Floats

_GROUP_TOKENS = 1024
_FEWEST_SHARED_TOKENS = 16  # with fewer for each thread, reading the weights takes longer than using them

Product = Callable[[Bytes], Floats]


class _Linear(NamedTuple):
    product: Product  # of quantised tokens, still without their scales and the bias
    bias: Floats


class _Norm(NamedTuple):
    gain: Floats
    shift: Floats
    epsilon: float


class _Layer(NamedTuple):
    queries_keys_values: _Linear
    attended: _Linear
    attention_norm: _Norm
    widen: _Linear
    narrow: _Linear
    output_norm: _Norm


class Int8Encoder:
    """A BERT-family encoder: the mean of the last layer's token vectors."""

    def __init__(self, base: BaseEncoder, adapters: Mapping[str, Tensor]) -> None:
        settings = base.settings
        if settings["hidden_act"] != "gelu":
            raise ModelError(f"the base encoder's activation must be gelu, not {settings['hidden_act']}")
        self._threads = torch.get_num_threads()
        self._pool = ThreadPoolExecutor(self._threads, "encoder", torch.set_num_threads, (1,))
        weights = _Weights(base, adapters)
        self._token_vectors = base.token_vectors
        # RoBERTa counts positions from just after its padding token's id.
        first = 0 if base.family == "bert" else settings["pad_token_id"] + 1
        self._positions = weights.read("embeddings.position_embeddings.weight")[first:]
        self._token_type = weights.read("embeddings.token_type_embeddings.weight")[0]
        self._embedding_norm = weights.norm("embeddings")
        names = (f"encoder.layer.{number}" for number in range(settings["num_hidden_layers"]))
        self._layers = list(self._pool.map(weights.layer, names))
        heads = settings["num_attention_heads"]
        self._attend = kernels.attention(heads, base.width // heads)
        self.encode([[0]])  # compiles the kernels now, not for the first message

    def encode(self, ids: Sequence[Sequence[int]]) -> Tensor:
        """Each thread takes whole texts.

        Threads that share a product wait for each other, and beside any busy process that takes far longer.
        """
        if not ids:
            return torch.empty(0, len(self._token_type))
        ends = np.cumsum([len(text) for text in ids])
        threads = min(self._threads, -(-ends[-1] // _FEWEST_SHARED_TOKENS))
        count = threads * -(-ends[-1] // (threads * _GROUP_TOKENS))
        bounds = np.unique(np.searchsorted(ends, np.linspace(0, ends[-1], count + 1), "right"))
        groups = [ids[start:end] for start, end in pairwise(bounds)]
        return torch.from_numpy(np.concatenate(list(self._pool.map(self._encode_group, groups))))

    def _encode_group(self, ids: Sequence[Sequence[int]]) -> Floats:
        lengths = np.array([len(text) for text in ids])
        ends = lengths.cumsum()
        hidden = self._token_vectors[torch.from_numpy(np.fromiter(chain(*ids), np.int64))].float().numpy()
        positions = np.concatenate([self._positions[:length] for length in lengths])
        scales, rows = np.ones(len(hidden), np.float32), _rounded_up(len(hidden))
        narrow = np.zeros((rows, hidden.shape[1]), np.uint8)
        wide = np.zeros((rows, len(self._layers[0].widen.bias)), np.uint8)

        kernels.add_and_norm(positions, self._token_type, hidden, *self._embedding_norm, narrow, scales)
        for project, attended, attention_norm, widen, shrink, output_norm in self._layers:
            self._attend(project.product(narrow), project.bias, ends, narrow, scales)
            kernels.add_and_norm(
                attended.product(narrow), attended.bias, hidden, *attention_norm, narrow, scales
            )
            kernels.gelu(widen.product(narrow), widen.bias, wide, scales)
            kernels.add_and_norm(shrink.product(wide), shrink.bias, hidden, *output_norm, narrow, scales)
        return np.stack([text.mean(0) for text in np.split(hidden, ends[:-1])])


class _Weights:
    def __init__(self, base: BaseEncoder, adapters: Mapping[str, Tensor]) -> None:
        # A mapping of its own: the pages that are read here leave memory once they are quantised.
        self._weights, self._adapters = base.read_weights(), adapters
        self._epsilon = float(base.settings["layer_norm_eps"])

    def layer(self, name: str) -> _Layer:
        return _Layer(
            self.linear(*(f"{name}.attention.self.{part}" for part in ("query", "key", "value"))),
            self.linear(f"{name}.attention.output.dense"),
            self.norm(f"{name}.attention.output"),
            self.linear(f"{name}.intermediate.dense"),
            self.linear(f"{name}.output.dense"),
            self.norm(f"{name}.output"),
        )

    def linear(self, *names: str) -> _Linear:
        return _Linear(
            _product(self.read(*(f"{name}.weight" for name in names)), _weight_levels()),
            self.read(*(f"{name}.bias" for name in names)),
        )

    def norm(self, name: str) -> _Norm:
        return _Norm(
            self.read(f"{name}.LayerNorm.weight"), self.read(f"{name}.LayerNorm.bias"), self._epsilon
        )

    def read(self, *names: str) -> Floats:
        """A copy of these weights, one below the other."""
        parts = [merged(name, self._weights[name].float(), self._adapters) for name in names]
        return torch.cat(parts).detach().numpy()


def _product(weight: Floats, levels: int) -> Product:
    """weight: (outputs, inputs). Each output has a scale of its own."""
    quantised, steps = np.empty(weight.shape, np.uint8), np.empty(len(weight), np.float32)
    kernels.quantise(weight, levels, quantised, steps)
    signed = (quantised ^ ZERO).view(np.int8)
    values, scales = torch.from_numpy(signed), torch.from_numpy(steps)
    if not _has_onednn():
        rounded = (values * scales[:, None]).T
        return lambda tokens: ((torch.from_numpy(tokens).float() - ZERO) @ rounded).numpy()

    packed = torch.ops.onednn.qlinear_prepack(values, [_GROUP_TOKENS, weight.shape[1]])
    no_zeros, multiply = (
        torch.zeros(len(weight), dtype=torch.long),
        torch.ops.onednn.qlinear_pointwise.default,
    )
    # oneDNN would take longer to subtract the tokens' zero itself.
    offset = torch.from_numpy(signed.sum(1, np.int32)) * -ZERO * scales
    unscaled, no_activation = (1.0, 0), ("none", (), "")
    settings = *unscaled, packed, scales, no_zeros, offset, *unscaled, torch.float32, *no_activation
    return lambda tokens: multiply(torch.from_numpy(tokens), *settings).numpy()


def _rounded_up(rows: int) -> int:
    """oneDNN compiles each product anew for each number of rows, and keeps half a megabyte of it."""
    step = 4 if rows < 64 else 16 if rows < 256 else 32
    return -(-rows // step) * step


def _has_onednn() -> bool:
    return platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()


@cache
def _weight_levels() -> int:
    """Processors without VNNI add pairs of products in 16 bits. There, weights give up their eighth bit."""
    size = 256
    tokens, weight = np.full((size, size), ZERO + LEVELS, np.uint8), np.ones((size, size), np.float32)
    is_exact = np.allclose(_product(weight, LEVELS)(tokens), size * LEVELS, rtol=1e-3)
    return LEVELS if is_exact else (LEVELS + 1) // 2
