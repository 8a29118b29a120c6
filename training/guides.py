"""Other encoders that one in tuning learns from: its own untuned self, or a larger bundle's."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor

from models.base import BaseEncoder
from models.bundle import Bundle
from models.config import BundleConfig, EncoderConfig
from models.runtime import serving_encoder
from models.tokens import Tokeniser
from training import checkpoints
from training.dialogues import TrainingError
from training.vectors import VectorCache


class Guide:
    """The base encoder. It knows topics, which tuning on a few labels would make an encoder forget."""

    def __init__(self, config: EncoderConfig, work: Path, device: torch.device) -> None:
        self._config, self._base, self._device = config, BaseEncoder(config), device
        self._adapters: Mapping[str, Tensor] = {}
        self._folder = work / checkpoints.name_for([config.name, config.revision])
        self.width = self._base.width

    def topics(self, texts: Sequence[str]) -> Tensor:
        return self._vectors(texts)

    def verdicts(self, texts: Sequence[str]) -> Tensor | None:
        """As `OwnHeads.verdicts`, if it knows the labels."""
        return None

    def _vectors(self, texts: Sequence[str]) -> Tensor:
        return self._cache.encode([item.ids for item in self._tokeniser(texts)])

    @cached_property
    def _tokeniser(self) -> Tokeniser:
        return Tokeniser(self._base, self._config.max_tokens)

    @cached_property
    def _cache(self) -> VectorCache:
        checkpoints.make_private(self._folder)
        return VectorCache(serving_encoder(self._base, self._adapters, self._device), self._folder)


class Teacher(Guide):
    """A trained bundle, which labels every line for a smaller encoder (Hinton et al. 2015)."""

    def __init__(self, bundle: Bundle, student: BundleConfig, work: Path, device: torch.device) -> None:
        if any(getattr(bundle.config, kind) != getattr(student, kind) for kind in _LABELS):
            raise TrainingError("a recipe with a `teacher` must have the teacher's labels, in their order")
        super().__init__(bundle.config.encoder, work, device)
        self._adapters, self._features = bundle.adapters, bundle.network.features
        self._folder = work / checkpoints.name_for(bundle.id)
        self.width = self._features.topics(self._features.centre).shape[-1]

    @torch.no_grad()
    def topics(self, texts: Sequence[str]) -> Tensor:
        return self._features.topics(self._vectors(texts))

    @torch.no_grad()
    def verdicts(self, texts: Sequence[str]) -> Tensor:
        return self._features.own.verdicts(self._vectors(texts))


_LABELS = ("emotions", "causes", "signals")
