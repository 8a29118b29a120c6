"""The model card's table: every measure, for a bundle and for what it is compared with."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from agent.engine.rules import load_rules
from training.corpus import Corpus
from training.evaluation import accuracy, alerts, baselines, robustness, signals, topics
from training.evaluation.accuracy import Figures
from training.evaluation.cases import Case
from training.evaluation.systems import Served, System
from training.progress import say
from training.recipe import read_recipe

Measure = Callable[[System, Path], Figures]

_SIGNALS: list[Measure] = [
    signals.struggling,
    signals.leaving,
    signals.hostile,
    signals.risk,
    signals.written,
]
_RANKING: list[Measure] = [accuracy.unhappy_customers, accuracy.anger]
_LABELLING: list[Measure] = [
    accuracy.seven_emotions,
    accuracy.stressors,
    accuracy.leading_causes,
    accuracy.no_cause,
    robustness.history,
    robustness.names,
    robustness.pasted_text,
]


def measure(
    served: Served, data: Path, cases: Sequence[Case], with_baselines: bool
) -> dict[str, dict[str, float]]:
    """Figures by measure, then by system."""
    systems: dict[str, System] = {"moodwire": served.whole, "encoder alone": served.own_heads}
    ours, behaviours = set(systems), [case for case in cases if case.emotion or case.cause]
    if with_baselines:
        systems |= {
            "TF-IDF": baselines.tf_idf(Corpus.load(read_recipe("default"), data)),
            "VADER": baselines.vader(),
        }
    table: dict[str, dict[str, float]] = defaultdict(dict)
    for column, system in systems.items():
        is_ours, gives_labels = column in ours, column != "VADER"
        runs = _alerts(served, data, cases) if column == "moodwire" else []
        runs += [run(system, data) for run in _SIGNALS if is_ours and served.analyser.signals]
        runs += [run(system, data) for run in _RANKING + (_LABELLING if gives_labels else [])]
        if behaviours and gives_labels:
            runs.append(robustness.behaviour(system, behaviours))
        if column == "moodwire":
            runs.append(robustness.evidence(served, data))
            runs.append(topics.own_topics(served.analyser, data))
        for name, figure in (item for run in runs for item in run):
            say(f"{column}: {name}: {figure:.3f}")
            table[name][column] = float(figure)
    return table


def _alerts(served: Served, data: Path, cases: Sequence[Case]) -> list[Figures]:
    rules, step_in = load_rules(None, served.analyser), [case for case in cases if case.alerts is not None]
    runs = [run(served, rules, data) for run in (alerts.support_chats, alerts.calm_chats, alerts.channels)]
    return [alerts.step_in(served, rules, step_in), *runs] if step_in else runs


def as_markdown(table: dict[str, dict[str, float]]) -> str:
    columns = list(dict.fromkeys(column for row in table.values() for column in row))
    rows = [["measure", *columns], ["---"] * (len(columns) + 1)]
    rows += [[name, *(f"{row[c]:.3f}" if c in row else "" for c in columns)] for name, row in table.items()]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
