"""LYSM's tables: emotion F1 with ablations, F1 by conversation length, and attention."""

from collections.abc import Sequence
from pathlib import Path

from sklearn.metrics import f1_score

from training.dialogues import Dialogue, Line
from training.evaluation.systems import Served, System, Table
from training.papers import pictures
from training.papers.trials import Trials, markdown, spread

_FULL = "LYSM"
_ABLATIONS = {
    "COSMIC": {"lysm": False},
    "COSMIC without commonsense": {"lysm": False, "commonsense": False},
    "COSMIC + CRF": {"lysm": False, "crf": True},
    _FULL: {"lysm": True},
    "LYSM + CRF": {"lysm": True, "crf": True},
}
_LENGTHS = {"1-5": range(1, 6), "6-10": range(6, 11), "11-15": range(11, 16), "16+": range(16, 10**9)}
_NEUTRAL_WEIGHTS = [tenths / 10 for tenths in range(10, 0, -1)]

Predictions = list[list[str]]  # for each seed, a label a line


def table(trials: Trials, out: Path, ablations: bool = False, without_neutral: bool = False) -> str:
    def served(name: str, seed: int) -> Served:
        return trials.served(trials.run.fit_emotion, _ABLATIONS[name], seed)

    def labels_by(system: System) -> list[str]:
        weight = _neutral_weight(system, dev) if without_neutral else 1.0
        return _leaders(system(dialogues).emotions, weight)

    def scores(predictions: Predictions, rows: Sequence[int]) -> list[float]:
        return [_f1(trials.lines, labels, rows, without_neutral) for labels in predictions]

    first, dialogues = served(_FULL, trials.seeds[0]), trials.dialogues
    dev = [dialogue for part in trials.run.corpus.parts for dialogue in part.dev]
    predicted = {"encoder alone": [labels_by(first.own_heads)]}
    for name in _ABLATIONS if ablations else [_FULL]:
        predicted[name] = [labels_by(served(name, seed).whole) for seed in trials.seeds]

    labelled = [row for row, line in enumerate(trials.lines) if line.emotion]
    length = [len(dialogue) for dialogue in dialogues for _ in dialogue]
    groups = {name: [row for row in labelled if length[row] in span] for name, span in _LENGTHS.items()}
    groups = {name: rows for name, rows in groups.items() if rows}
    by_length = {
        model: [scores(predicted[model], rows) for rows in groups.values()]
        for model in ("encoder alone", _FULL)
    }
    metric = "micro F1 without neutral" if without_neutral else "weighted F1"
    pictures.draw_lengths(list(groups), by_length, metric, out / "length.png")
    pictures.draw_attention(trials, first.analyser.network, out / "attention.png")

    overall = [[name, spread(scores(labels, labelled))] for name, labels in predicted.items()]
    lengths = [
        [name, f"{len(rows):,}", *(spread(of_model[place]) for of_model in by_length.values())]
        for place, (name, rows) in enumerate(groups.items())
    ]
    return "\n".join(
        [
            markdown(["model", metric], overall),
            markdown(["conversation length", "lines", *by_length], lengths),
        ]
    )


def _neutral_weight(system: System, dev: Sequence[Dialogue]) -> float:
    """A score that ignores `neutral` gains from naming it less often than it is likeliest."""
    lines, emotions = [line for dialogue in dev for line in dialogue], system(dev).emotions
    rows = [row for row, line in enumerate(lines) if line.emotion]
    return max(_NEUTRAL_WEIGHTS, key=lambda weight: _f1(lines, _leaders(emotions, weight), rows, True))


def _leaders(emotions: Table, neutral_weight: float) -> list[str]:
    weights = [neutral_weight if label == "neutral" else 1.0 for label in emotions.labels]
    return Table(emotions.labels, emotions.rows * weights).leaders


def _f1(lines: Sequence[Line], predicted: Sequence[str], rows: Sequence[int], without_neutral: bool) -> float:
    truth, said = [lines[row].main_emotion for row in rows], [predicted[row] for row in rows]
    if without_neutral:
        felt = sorted({*truth, *said} - {"neutral"})
        return float(f1_score(truth, said, labels=felt, average="micro", zero_division=0))
    return float(f1_score(truth, said, average="weighted"))
