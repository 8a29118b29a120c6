"""The figures before and after, in words."""

from training.learning.figures import Figures, gains


def comparison(before: Figures, after: Figures) -> str:
    """A table, and the thresholds that suit the new bundle."""
    rows = [("measure", "labels", "before", "after")]
    suggestions = []
    for name, figure in after.items():
        earlier = f"{before[name].value:.3f}" if name in before else "-"
        rows.append((name, f"{figure.labels:,}", earlier, f"{figure.value:.3f}"))
        if it := figure.threshold:
            rates = f"catches {it.caught:.0%}, and is right in {it.right:.0%}"
            suggestions.append(f"  {name.partition(',')[0]}: `{it.setting}` {rates}")
    table = [f"  {name:<22}{''.join(f'{cell:>8}' for cell in cells)}" for name, *cells in rows]
    thresholds = ["Thresholds that suit these labels:", *suggestions] if suggestions else []
    return "\n".join(["On conversations that were held back:", *table, *thresholds])


def harm(before: Figures, after: Figures) -> str:
    falls = [
        f"{name} from {before[name].value:.3f} to {after[name].value:.3f}"
        for name, gain in gains(before, after).items()
        if gain < 0
    ]
    return f"it lowers {' and '.join(falls)}" if falls else "it gains nothing"
