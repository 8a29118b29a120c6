"""How often the default rules alert, on conversations that need it and on those that do not."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import fmean

import msgspec

from agent.engine.analysis import Alert, Analysis
from agent.engine.conversation import Conversation
from agent.engine.engine import Engine, conclude
from agent.engine.messages import Message, Role
from agent.engine.rules import RuleSet
from training import datasets
from training.datasets import maia, multidogo, ubuntu_irc
from training.dialogues import Dialogue, Line, Split
from training.evaluation.accuracy import Figures
from training.evaluation.cases import Case
from training.evaluation.systems import Served

Chat = list[Analysis]

_CONVERSATIONS_A_BATCH = 64
_HALF_A_DAY = 12 * 60  # in minutes; some logs have a 12-hour clock


def support_chats(served: Served, rules: RuleSet, data: Path) -> Figures:
    for english, text in ((False, "original language"), (True, "in English")):
        for name in maia.FILES:
            with datasets.reading("maia", data) as folder:
                chats = maia.chats(folder, name, english)
            for verdict in ("unhappy", "calm"):
                chosen = analysed(served, [chat for chat in chats if maia.verdict(chat) == verdict])
                yield f"MAIA {name}, {text}, {len(chosen)} {verdict} chats, alerted", alerted(chosen, rules)


def calm_chats(served: Served, rules: RuleSet, data: Path) -> Figures:
    with datasets.reading("multidogo", data) as folder:
        chats = multidogo.chats(folder, "test", calm_only=True)
    yield f"MultiDoGO, {len(chats)} calm chats, alerted", alerted(analysed(served, chats), rules)


def channels(served: Served, rules: RuleSet, data: Path) -> Figures:
    yield "IRC, alerts in 1,000 lines", in_a_thousand(irc_logs(served, data, "test"), rules)


def irc_logs(served: Served, data: Path, split: Split) -> list[Chat]:
    """Every speaker is watched as a user, the channel's bot too."""
    with datasets.reading("ubuntu-irc", data) as folder:
        logs = ubuntu_irc.logs(folder, split)
    start = datetime(2026, 1, 1, tzinfo=UTC)
    times = [
        [start + timedelta(minutes=(minute - log[0][0]) % _HALF_A_DAY) for minute, _ in log] for log in logs
    ]
    return analysed(served, [[line for _, line in log] for log in logs], times)


def step_in(served: Served, rules: RuleSet, cases: Sequence[Case]) -> Figures:
    chats = analysed(served, [case.dialogue for case in cases])
    results = [passes(case, raised(chat, rules)) for case, chat in zip(cases, chats, strict=True)]
    yield f"{len(cases)} step-in cases passed", fmean(results)


def passes(case: Case, alerts: Sequence[Alert]) -> bool:
    if not case.alerts:
        return not alerts
    return all(sum(who in ("*", a.speaker) for a in alerts) >= least for who, least in case.alerts.items())


def analysed(
    served: Served, dialogues: Sequence[Dialogue], times: Sequence[Sequence[datetime]] = ()
) -> list[Chat]:
    """All that the models find, so that any rules can be tried on it."""
    served.encode_all(dialogues)
    chats: list[Chat] = [[] for _ in dialogues]
    for first in range(0, len(dialogues), _CONVERSATIONS_A_BATCH):
        messages = [
            Message(
                str(n), str(turn), line.speaker, line.text, _role(line), times[n][turn] if times else None
            )
            for n, dialogue in enumerate(dialogues[first : first + _CONVERSATIONS_A_BATCH], first)
            for turn, line in enumerate(dialogue)
        ]
        for outcome in Engine(served.analyser).process(messages, {}).outcomes:
            chats[int(outcome.analysis.message.conversation_id)].append(outcome.analysis)
    return chats


def raised(chat: Chat, rules: RuleSet) -> list[Alert]:
    """Those that ask for a person: news of a recovery does not."""
    state = Conversation()
    return [a for each in chat for a in conclude(each, state, rules).alerts if a.severity != "info"]


def alerted(chats: Sequence[Chat], rules: RuleSet) -> float:
    return fmean(bool(raised(chat, rules)) for chat in chats)


def in_a_thousand(chats: Sequence[Chat], rules: RuleSet) -> float:
    return 1000 * sum(len(raised(chat, rules)) for chat in chats) / sum(map(len, chats))


def _role(line: Line) -> Role:
    role: Role = msgspec.convert(line.role, Role)
    return role
