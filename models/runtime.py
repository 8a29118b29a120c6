"""Choosing the device, and the form of the encoder that is fastest on it."""

import re
from collections.abc import Mapping, Sequence
from typing import Protocol

import torch
from torch import Tensor

from models.base import BaseEncoder
from models.errors import ModelError


class Encodes(Protocol):
    def encode(self, ids: Sequence[Sequence[int]]) -> Tensor:
        """The utterance vectors of tokenised texts, (texts, width), on the encoder's device."""


def choose_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d{1,2})?", name):
        raise ModelError(f"unknown device {name!r}: use auto, cpu, cuda or cuda:N")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise ModelError(f"the device {name} is not available: torch sees {torch.cuda.device_count()} GPUs")
    return device


def serving_encoder(base: BaseEncoder, adapters: Mapping[str, Tensor], device: torch.device) -> Encodes:
    # Each branch imports its own runtime: transformers alone would add seconds to a CPU start.
    if device.type == "cpu":
        from models.int8 import Int8Encoder

        return Int8Encoder(base, adapters)

    from models.encoder import Encoder

    encoder = Encoder.load(base)
    encoder.merge(adapters)
    return encoder.to(device, torch.float16).eval()
