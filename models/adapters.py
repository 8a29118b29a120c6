"""Folding low-rank adapters into the weights that they adapt."""

from collections.abc import Mapping

from torch import Tensor


def merged(name: str, weight: Tensor, adapters: Mapping[str, Tensor]) -> Tensor:
    layer = name.removesuffix(".weight")
    if f"{layer}.up" not in adapters:
        return weight
    update = adapters[f"{layer}.up"].float() @ adapters[f"{layer}.down"].float()
    return (weight.float() + update).to(weight.dtype)
