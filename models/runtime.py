"""Choosing the device, and the form of the encoder that is fastest on it."""

import contextlib
import logging
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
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
        name = "cuda" if torch.cuda.is_available() and _works("cuda") else "cpu"
    if not re.fullmatch(r"cpu|cuda(:\d{1,2})?", name):
        raise ModelError(f"unknown device {name!r}: use auto, cpu, cuda or cuda:N")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise ModelError(f"the device {name} is not available: torch sees {torch.cuda.device_count()} GPUs")
    return device


def _works(device: str) -> bool:
    """Torch also sees cards that are too old for its build, or whose memory is taken."""
    try:
        with warnings.catch_warnings(action="ignore"):  # it says the same in many lines
            square = torch.ones(8, 8, dtype=torch.float16, device=device)
            (square @ square).sum().item()
    except (RuntimeError, AssertionError) as error:
        reason = str(error).strip().partition("\n")[0]
        logging.getLogger(__name__).warning("using the CPU, because the GPU does not work: %s", reason)
        return False
    return True


@contextlib.contextmanager
def one_torch_thread() -> Iterator[None]:
    """For the small models. Torch's idle threads spin, and take the cores from the encoder and from I/O."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def serving_encoder(base: BaseEncoder, adapters: Mapping[str, Tensor], device: torch.device) -> Encodes:
    # Each branch imports its own runtime: transformers alone would add seconds to a CPU start.
    if device.type == "cpu":
        from models.int8 import Int8Encoder

        return Int8Encoder(base, adapters)

    from models.encoder import Encoder

    encoder = Encoder.load(base)
    encoder.merge(adapters)
    return encoder.to(device, torch.float16).eval()
