"""The encoder on a CPU: int8 weights in ONNX Runtime."""

import hashlib
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
import platformdirs
import torch
from filelock import FileLock
from numpy.typing import NDArray
from torch import Tensor

from models.base import BaseEncoder
from models.bundle import half_precision
from models.errors import ModelError
from models.tokens import by_length, pad

_GRAPH_VERSION = 2  # raise it with any change to int8_graph.py, so that cached graphs are built again
_TOKEN_BUDGET = 256


class Int8Encoder:
    def __init__(self, base: BaseEncoder, adapters: Mapping[str, Tensor]) -> None:
        self._token_vectors = base.token_vectors.float().numpy()
        # Each thread takes whole groups of texts. Splitting every operator between threads gains little.
        self._threads = torch.get_num_threads()
        self._pool = ThreadPoolExecutor(self._threads, thread_name_prefix="encoder")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        if not any(map(torch.cpu.get_capabilities().get, ("avx512_vnni", "avx_vnni"))):
            # Older x86 processors overflow on signed weights. Unsigned ones give equal results, slowly.
            options.add_session_config_entry("session.x64quantprecision", "1")
        self._session = onnxruntime.InferenceSession(
            _graph(base, adapters), options, ["CPUExecutionProvider"]
        )

    def encode(self, ids: Sequence[Sequence[int]]) -> Tensor:
        vectors = np.empty((len(ids), self._token_vectors.shape[1]), np.float32)
        budget = min(
            _TOKEN_BUDGET, sum(map(len, ids)) // self._threads
        )  # so that a small batch is shared too
        groups = list(by_length(ids, budget))[::-1]
        each = self._pool.map if len(groups) > 1 else map
        encoded = each(self._encode_group, ([ids[index] for index in group] for group in groups))
        for group, of_group in zip(groups, encoded, strict=True):
            vectors[group] = of_group
        return torch.from_numpy(vectors)

    def _encode_group(self, ids: Sequence[Sequence[int]]) -> NDArray[np.float32]:
        padded, mask = pad(ids)
        rows, positions = mask.nonzero()
        lengths = mask.sum(1)
        inputs = {
            "tokens": self._token_vectors[padded[mask]],
            "positions": positions,
            "to_grid": mask.cumsum().reshape(mask.shape) - 1,
            "from_grid": np.stack([rows, positions], 1),
            "padding": np.where(mask, 0, -np.inf).astype(np.float32)[:, None, None],
        }
        (tokens,) = self._session.run(None, inputs)
        means: NDArray[np.float32] = np.add.reduceat(tokens, lengths.cumsum() - lengths) / lengths[:, None]
        return means


def _graph(base: BaseEncoder, adapters: Mapping[str, Tensor]) -> Path:
    """The graph's file, built on first use and then kept in the user's cache folder."""
    weights = (base.folder / "model.safetensors").resolve()
    status = weights.stat()
    written = int(status.st_mtime)  # container images keep whole seconds only
    source = f"{_GRAPH_VERSION} {weights} {status.st_size} {written}".encode() + half_precision(
        dict(adapters)
    )
    path = platformdirs.user_cache_path("moodwire") / f"{hashlib.sha256(source).hexdigest()[:32]}.onnx"
    if path.exists():
        return path
    from models.int8_graph import build_graph

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.parent / "lock"):
            if not path.exists():
                draft = path.with_suffix(".draft")
                draft.write_bytes(build_graph(base, adapters))
                draft.replace(path)
    except OSError as error:
        raise ModelError(f"cannot write to {path.parent}: {error.strerror}; set XDG_CACHE_HOME") from None
    return path
