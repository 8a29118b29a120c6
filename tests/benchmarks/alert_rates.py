"""What each threshold of the default rules does on development data, which is how they are chosen.

    python -m tests.benchmarks.alert_rates DATA [--model DIR] [--rule NAME]

Thresholds do not carry over from one source to another, so each is read against several at once. MAIA's
German file is one of them, so its alert rates in `moodwire evaluate` are no test; all else there is held out.
"""

import argparse
from pathlib import Path
from statistics import fmean

from msgspec.structs import replace

from agent.engine.rules import RuleSet, load_rules
from models.analyser import Analyser
from training import datasets
from training.datasets import maia, multidogo, star
from training.evaluation import alerts
from training.evaluation.cases import STEP_IN_DEV, read_cases
from training.evaluation.systems import Served

THRESHOLDS = [step / 20 for step in range(4, 20)]


def written_chats(data):
    """Support chats with three or more struggling turns, and those that never needed anyone."""
    names = ("written", "written/signals", "written/context")
    chats = [chat for name in names for chat in datasets.load(name, data, "dev")]
    chats = [chat for chat in chats if chat[0].signals and any(line.role == "agent" for line in chat)]
    unhappy = [chat for chat in chats if sum(line.signals["struggling"] for line in chat) >= 3]
    return unhappy, [chat for chat in chats if max(line.risk or 0 for line in chat) < 0.3]


def german(data, english, verdict):
    return [chat for chat in maia.chats(data / "maia", "de", english) if maia.verdict(chat) == verdict]


def measures(served, data):
    """By name, a function from rules to a figure."""
    cases = read_cases(STEP_IN_DEV)
    of_cases = list(zip(cases, alerts.analysed(served, [case.dialogue for case in cases]), strict=True))
    logs, tasks = alerts.irc_logs(served, data, "dev"), star.dialogues(data / "star", "dev")
    unhappy, calm = written_chats(data)

    def passed(alerting):
        chosen = [(case, chat) for case, chat in of_cases if bool(case.alerts) == alerting]
        return lambda rules: fmean(alerts.passes(case, alerts.raised(chat, rules)) for case, chat in chosen)

    def alerted(dialogues):
        chats = alerts.analysed(served, dialogues)
        return lambda rules: alerts.alerted(chats, rules)

    return {
        "cases to alert": passed(True),
        "cases to leave": passed(False),
        "written unhappy": alerted(unhappy),
        "written calm": alerted(calm),
        **{
            f"MAIA de{', in English' * english}, {verdict}": alerted(german(data, english, verdict))
            for english in (False, True)
            for verdict in ("unhappy", "calm")
        },
        "STAR annoyed": alerted([lines for lines, annoyed in tasks if annoyed]),
        "STAR others": alerted([lines for lines, annoyed in tasks if not annoyed][::2]),
        "MultiDoGO": alerted(multidogo.chats(data / "multidogo", "dev", calm_only=True)),
        "IRC in 1,000": lambda rules: alerts.in_a_thousand(logs, rules),
    }


def sweep(default, name, figures):
    [rule] = [rule for rule in default.rules if rule.name == name]
    field = "min_risk" if rule.min_risk else "signal_threshold"
    print(f"\n{name}: {field} = {getattr(rule, field)}", *figures, sep=" | ")
    for threshold in THRESHOLDS:
        changed = [replace(rule, **{field: threshold}) if each is rule else each for each in default.rules]
        rules = RuleSet(changed, default.mask_quotes, default.merge_alerts)
        print(f"{threshold:.2f}", *(f"{figure(rules):.3f}" for figure in figures.values()), sep=" | ")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--rule", default="at-risk")
    arguments = parser.parse_args()
    analyser = Analyser.load(arguments.model, "cpu")
    sweep(load_rules(None, analyser), arguments.rule, measures(Served(analyser), arguments.data))
