"""Carrying a bundle's weights over to a network with other labels."""

from collections.abc import Sequence

import torch
from torch import Tensor

from models.bundle import Bundle
from models.config import BundleConfig
from models.network import Network

Names = Sequence[object]  # what each place along a weight's axis stands for


def carry_over(start: Bundle, network: Network, config: BundleConfig) -> None:
    """Whatever belongs to a label follows it by name. A new label's weights start from zero."""
    old, new = start.network.state_dict(), network.state_dict()
    old_axes, new_axes = _axes(start.config, old), _axes(config, new)
    for name in new.keys() & old.keys():
        weight = old[name]
        for axis, names in old_axes.get(name, {}).items():
            weight = _reordered(weight, axis, names, new_axes[name][axis])
        new[name] = weight
    network.load_state_dict(new)


def _axes(config: BundleConfig, weights: dict[str, Tensor]) -> dict[str, dict[int, Names]]:
    """The axes that depend on the labels."""
    emotions = [("emotion", label) for label in config.emotions]
    causes = [("cause", label) for label in config.causes]
    heads = {
        "features.own.linear": emotions + causes,
        "emotion.correct": emotions,
        "ecrc.emotion": emotions,
        "ecrc.cause": causes,
    }
    axes: dict[str, dict[int, Names]] = {"emotion.crf.transitions": {0: emotions, 1: emotions}}
    axes["ecrc.stated.lasting"] = {0: emotions, 1: causes}
    axes |= {f"{head}.{part}": {0: names} for head, names in heads.items() for part in ("weight", "bias")}
    # Among their inputs are the encoder's own verdicts, which follow the vector, and in a node the role too.
    for name, before in (
        ("emotion.project.weight", config.width),
        ("ecrc.first.linear.weight", 1 + (config.architecture.node_sentence_width or config.width)),
    ):
        if name in weights:
            after = weights[name].shape[1] - before - len(emotions + causes)
            axes[name] = {1: [*range(before), *emotions, *causes, *range(-after, 0)]}
    return axes


def _reordered(weight: Tensor, axis: int, old: Names, new: Names) -> Tensor:
    place = {name: index for index, name in enumerate(old)}
    with_zeros = torch.cat([weight, torch.zeros_like(weight.narrow(axis, 0, 1))], axis)
    return with_zeros.index_select(axis, torch.tensor([place.get(name, len(old)) for name in new]))
