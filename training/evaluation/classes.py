"""Per-class figures and a confusion matrix, for any bundle on any labelled data."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure
from sklearn.metrics import ConfusionMatrixDisplay, classification_report, f1_score

from training.dialogues import Dialogue, TrainingError
from training.evaluation.systems import System


class Verdicts(NamedTuple):
    task: str
    truth: list[str]
    predicted: list[str]

    def report(self) -> str:
        text = f"{self.task}\n{classification_report(self.truth, self.predicted, digits=4, zero_division=0)}"
        if felt := sorted({*self.truth, *self.predicted} - {"neutral"}) if "neutral" in self.truth else None:
            score = f1_score(self.truth, self.predicted, labels=felt, average="micro")
            text += f"micro F1 without neutral: {score:.4f}\n"
        return text

    def draw(self, path: Path) -> None:
        side = 3 + 0.5 * len({*self.truth, *self.predicted})
        figure = Figure(figsize=(side, side), layout="constrained")
        ConfusionMatrixDisplay.from_predictions(
            self.truth,
            self.predicted,
            ax=figure.subplots(),
            cmap="Blues",
            colorbar=False,
            xticks_rotation="vertical",
        )
        figure.savefig(path, dpi=110)


def judge(system: System, dialogues: Sequence[Dialogue]) -> Iterator[Verdicts]:
    """Where several labels are as right, the one predicted counts."""
    lines = [line for dialogue in dialogues for line in dialogue]
    if not any(line.emotion or line.cause for line in lines):
        raise TrainingError("this split of the data has no labelled messages")
    scores = system(dialogues)
    emotions = [
        {e for e, share in line.emotion.items() if share == max(line.emotion.values())} for line in lines
    ]
    causes = [set(line.cause) if line.role == "user" else set() for line in lines]
    for task, table, allowed in (("emotion", scores.emotions, emotions), ("cause", scores.causes, causes)):
        if table.labels and any(allowed):
            pairs = [(right, leader) for right, leader in zip(allowed, table.leaders, strict=True) if right]
            truth = [leader if leader in right else min(right) for right, leader in pairs]
            yield Verdicts(task, truth, [leader for _, leader in pairs])
