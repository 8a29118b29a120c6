"""Stage 2: each text's utterance vector, computed once."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from models.runtime import Encodes
from training import checkpoints
from training.progress import tracked

_CHUNK = 2048


class VectorCache:
    """An encoder that remembers its results, and with a folder, across runs."""

    def __init__(self, encoder: Encodes, folder: Path | None = None) -> None:
        self._encoder, self._folder = encoder, folder
        self._known: dict[tuple[int, ...], Tensor] = {}
        for path in folder.glob("vectors-*.pt") if folder else ():
            if chunk := checkpoints.load(path):
                self._known.update(zip(chunk["ids"], chunk["vectors"], strict=True))

    def encode(self, ids: Sequence[Sequence[int]]) -> Tensor:
        """On the CPU, whatever the encoder's device."""
        keys = [tuple(row) for row in ids]
        missing = [key for key in dict.fromkeys(keys) if key not in self._known]
        for start in tracked(range(0, len(missing), _CHUNK), "Encoding"):
            chunk = missing[start : start + _CHUNK]
            vectors = self._encoder.encode(chunk).cpu()
            if self._folder:
                checkpoints.save(
                    {"ids": chunk, "vectors": vectors}, self._folder / f"vectors-{len(self._known)}.pt"
                )
            self._known.update(zip(chunk, vectors, strict=True))
        return torch.stack([self._known[key] for key in keys])
