"""The two figures of the LYSM paper."""

import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from matplotlib.figure import Figure

from models.network import Network
from training.emotion import whole_dialogues
from training.papers.trials import Trials

_SHOWN_LINES = 12


@torch.no_grad()
def draw_attention(trials: Trials, network: Network, path: Path) -> None:
    """The dialogue is chosen by its labels alone: the first with the most emotions in its opening lines."""
    openings = (dialogue[:_SHOWN_LINES] for dialogue in trials.dialogues)
    lines = max(openings, key=lambda lines: len({line.main_emotion for line in lines if line.emotion}))
    script = [(row, line.speaker) for row, line in enumerate(lines)]
    turns, _, _ = whole_dialogues(network, trials.run.encode([lines]), [script])
    attention = network.emotion.lysm(network.emotion.cosmic(turns)[1])[1][0].cpu()

    figure = Figure(figsize=(9, 1.6 + 0.3 * len(lines)), layout="constrained")
    panels = figure.subplots(1, len(attention), sharey=True)
    future = torch.ones(len(lines), len(lines), dtype=torch.bool).triu(1)
    for head, (panel, weights) in enumerate(zip(panels, attention, strict=True), 1):
        image = panel.imshow(weights.masked_fill(future, torch.nan).numpy(), cmap="Blues", vmin=0, vmax=1)
        panel.set(title=f"Head {head}", xlabel="attends to line")
        panel.set_xticks(range(len(lines)), map(str, range(1, len(lines) + 1)))
    # No text, so that the picture may be shared where the data may not.
    captions = [
        f"{line.speaker} ({line.main_emotion if line.emotion else 'unlabelled'})  {number}"
        for number, line in enumerate(lines, 1)
    ]
    panels[0].set_yticks(range(len(lines)), captions, parse_math=False)  # a name may have dollar signs
    figure.colorbar(image, ax=panels, label="attention", shrink=0.8)
    figure.savefig(path, dpi=90, bbox_inches="tight")


def draw_lengths(
    groups: Sequence[str], scores: Mapping[str, Sequence[Sequence[float]]], metric: str, path: Path
) -> None:
    """`scores` has, for each model and group, a score a seed."""
    figure = Figure(figsize=(6, 3.4), layout="constrained")
    panel = figure.subplots()
    for model, of_groups in scores.items():
        means = [100 * statistics.mean(seeds) for seeds in of_groups]
        spreads = [100 * statistics.stdev(seeds) if len(seeds) > 1 else 0 for seeds in of_groups]
        panel.errorbar(groups, means, spreads, marker="o", label=model)
    panel.set(xlabel="lines in the conversation", ylabel=metric)
    panel.legend()
    figure.savefig(path, dpi=100)
