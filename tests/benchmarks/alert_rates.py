"""How often the default rules fire on real support chats, and which thresholds would do best.

    python tests/benchmarks/alert_rates.py MAIA_FOLDER [--model DIR]

The goal: an alert in 70% or more of the chats with three or more unhappy customer turns, and in 15% or
fewer of those with none. Thresholds are chosen on the Portuguese file alone, which is the larger.
"""

import argparse
import itertools
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from msgspec.structs import replace

from agent.engine.conversation import Conversation
from agent.engine.engine import Engine, conclude
from agent.engine.messages import Message
from agent.engine.rules import RuleSet, load_rules
from models.analyser import Analyser
from training.datasets import maia

CHOSEN_ON = "pt"
LEAST_CAUGHT, MOST_FALSE = 0.70, 0.15
UPSET = [(count, step / 40) for count in (2, 3) for step in range(4, 37)]
OUTBURST = [step / 20 for step in range(10, 20)] + [0.98]


class Chats(NamedTuple):
    analyses: list  # of each chat
    unhappy: set  # indexes of the chats with three or more unhappy customer turns
    calm: set

    def rates(self, alerted):
        return len(alerted & self.unhappy) / len(self.unhappy), len(alerted & self.calm) / len(self.calm)


def analyse(analyser, folder, language, english):
    dialogues = maia.chats(folder, language, english)
    counts = [sum(line.role == "user" and maia.is_unhappy(line) for line in chat) for chat in dialogues]
    analyses = []
    for first in range(0, len(dialogues), 16):
        messages = [
            Message(str(number), str(turn), line.speaker, line.text, line.role)
            for number, chat in enumerate(dialogues[first : first + 16])
            for turn, line in enumerate(chat)
        ]
        results = (outcome.analysis for outcome in Engine(analyser).process(messages, {}).outcomes)
        analyses += [list(itertools.islice(results, len(chat))) for chat in dialogues[first : first + 16]]
    unhappy = {index for index, count in enumerate(counts) if count >= 3}
    return Chats(analyses, unhappy, {index for index, count in enumerate(counts) if not count})


def alerts_in(chats, rules):
    """The number of alerts in each chat that has any. News of a recovery is not counted."""
    rule_set, counts = RuleSet(rules), {}
    for index in chats.unhappy | chats.calm:
        state = Conversation()
        fired = [alert for each in chats.analyses[index] for alert in conclude(each, state, rule_set).alerts]
        if count := sum(alert.severity != "info" for alert in fired):
            counts[index] = count
    return counts


def sweep(views, defaults):
    """Settings, best first: by their worst margin to either goal, in English or in the original.

    A chat has an alert if any rule alone would fire in it, so each rule is run once a setting.
    """
    upsets = {each: replace(defaults["upset"], count=each[0], threshold=each[1]) for each in UPSET}
    outbursts = {each: replace(defaults["outburst"], threshold=each) for each in OUTBURST}
    fired = {
        setting: [set(alerts_in(chats, [rule])) for chats in views]
        for setting, rule in (upsets | outbursts).items()
    }

    def margins(upset, outburst):
        rates = [chats.rates(a | b) for chats, a, b in zip(views, fired[upset], fired[outburst], strict=True)]
        return [margin for caught, false in rates for margin in (caught - LEAST_CAUGHT, MOST_FALSE - false)]

    worst = {(upset, outburst): min(margins(upset, outburst)) for upset in UPSET for outburst in OUTBURST}

    def merit(setting):
        """The file is small, so among equals prefer the quieter, then one whose neighbours do well too."""
        (count, threshold), outburst = setting
        near = [each for each in UPSET if each[0] == count and abs(each[1] - threshold) < 0.06]
        return worst[setting], outburst, fmean(worst[each, outburst] for each in near), threshold

    return [(worst[setting], *setting) for setting in sorted(worst, key=merit, reverse=True)]


def with_setting(defaults, upset, outburst):
    """`escalating` must never be the only rule to fire, or the sweep would not hold."""
    count, threshold = upset
    return {
        **defaults,
        "upset": replace(defaults["upset"], count=count, threshold=threshold),
        "outburst": replace(defaults["outburst"], threshold=outburst),
        "escalating": replace(
            defaults["escalating"], threshold=max(defaults["escalating"].threshold, threshold)
        ),
    }


def print_rates(title, all_chats, rules):
    settings = (
        f"{r.name}: count = {r.count}, threshold = {r.threshold}" for r in rules.values() if r.emotions
    )
    print(f"\n{title}\n  " + "\n  ".join(settings) + "\n")
    print("| file | text | unhappy chats alerted | calm chats alerted | alerts in an alerted chat | goal |")
    print("|---|---|---|---|---|---|")
    for (language, english), chats in all_chats.items():
        counts = alerts_in(chats, list(rules.values()))
        caught, false = chats.rates(set(counts))
        cells = [
            f"{language} ({'chosen on' if language == CHOSEN_ON else 'other'})",
            "English" if english else "original",
            f"{caught:.0%} ({len(chats.unhappy & set(counts))} of {len(chats.unhappy)})",
            f"{false:.0%} ({len(chats.calm & set(counts))} of {len(chats.calm)})",
            f"{sum(counts.values()) / max(len(counts), 1):.1f}",
            "met" if caught >= LEAST_CAUGHT and false <= MOST_FALSE else "missed",
        ]
        print(f"| {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("maia", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    analyser = Analyser.load(arguments.model)
    all_chats = {
        (language, english): analyse(analyser, arguments.maia, language, english)
        for language in maia.FILES
        for english in (True, False)
    }
    defaults = {rule.name: rule for rule in load_rules(None, analyser).rules}
    ranked = sweep([chats for (language, _), chats in all_chats.items() if language == CHOSEN_ON], defaults)

    print(f"Model {analyser.id}. The best settings on {CHOSEN_ON}:")
    for margin, (count, threshold), outburst in ranked[:8]:
        print(
            f"  upset {count} over {threshold:.3f}, outburst over {outburst:.2f}: worst margin {margin:+.1%}"
        )
    print_rates("agent/engine/rules/default.toml as it is", all_chats, defaults)
    print_rates("With the best setting", all_chats, with_setting(defaults, *ranked[0][1:]))


if __name__ == "__main__":
    main()
