"""ECRC's table: the graph's ablations, and two baselines on the same windows."""

from pathlib import Path

from training.papers import baselines
from training.papers.trials import Trials, markdown, spread
from training.papers.windows import Labels, Window, f1_scores, windows_of

_ABLATIONS = {
    "sentence vectors only": {"node_features": False, "edge_weights": False},
    "with node features": {"node_features": True, "edge_weights": False},
    "with edge weights (full ECRC)": {"node_features": True, "edge_weights": True},
}


def table(trials: Trials, out: Path) -> str:
    run = trials.run
    train = windows_of([dialogue for part in run.corpus.parts for dialogue in part.for_context()])
    dev = windows_of([dialogue for part in run.corpus.parts for dialogue in part.dev])
    scored = windows_of(trials.dialogues)
    graphs = {
        name: [_by_graph(trials, switches, seed, scored) for seed in trials.seeds]
        for name, switches in _ABLATIONS.items()
    }
    predicted = {
        "TF-IDF": [baselines.tf_idf(train, dev, scored)],
        "Bi-LSTM": [baselines.bi_lstm(run, train, dev, scored, seed) for seed in trials.seeds],
        **graphs,
    }
    rows = [
        [name, *map(spread, zip(*(f1_scores(scored, labels) for labels in of_seeds), strict=True))]
        for name, of_seeds in predicted.items()
    ]
    return markdown(["model", "emotion, weighted F1", "cause, weighted F1"], rows)


def _by_graph(trials: Trials, switches: dict[str, bool], seed: int, scored: list[Window]) -> Labels:
    served = trials.served(trials.run.fit_cause, switches, seed)
    readings = [reading for of_dialogue in served.read(trials.dialogues) for reading in of_dialogue]
    found = [reading for window in scored if (reading := readings[window.row].window)]
    return Labels([w.emotion for w in found], [max(w.causes, key=w.causes.__getitem__) for w in found])
