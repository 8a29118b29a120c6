"""Chosen results for a report, without a model."""

from collections import Counter
from datetime import UTC, datetime, timedelta

from agent.engine.analysis import Analysis, Cause, Emotion, Evidence
from agent.engine.engine import Outcome
from agent.engine.messages import Message
from agent.ui.report import Report
from tests.support.histories import VALENCES, scripted_alert

START = datetime(2026, 1, 5, 10, tzinfo=UTC)


class Chats:
    """`Chats().say("c1", "Charged twice!", "anger", cause="billing", alert="critical")` is an Outcome.

    Message ids are m1, m2... in each conversation. `alert` is a severity, and names its rule too.
    """

    def __init__(self, valences=VALENCES):
        self._valences, self._turns = valences, Counter()

    def say(
        self, chat, text, emotion="neutral", *, speaker="ana", role="user", cause="none", alert=None, at=None
    ):
        self._turns[chat] += 1
        turn = self._turns[chat]
        weights = [Evidence(f"m{turn - age}", weight) for age, weight in enumerate((0.7, 0.25, 0.05)[:turn])]
        analysis = Analysis(
            Message(chat, f"m{turn}", speaker, text, role, at),
            turn,
            "scripted",
            Emotion(emotion, 0.88, {emotion: 0.88}, self._valences[emotion], truncated=False),
            Cause(cause, 0.9, {cause: 0.9}, emotion, weights) if role == "user" and cause else None,
        )
        return Outcome(analysis, [scripted_alert(analysis, alert, "a quote")] if alert else [], [])


def many(messages, per_conversation=10):
    """Ten minutes apart, with the emotions in turn and an alert on every thousandth."""
    chats, emotions = Chats(), list(VALENCES)
    for index in range(messages):
        yield chats.say(
            f"chat-{index // per_conversation}",
            f"This is message {index}, about as long as one that a customer writes.",
            emotions[index % len(emotions)],
            speaker=f"person-{index % 9}",
            cause=("billing", "delivery", "none")[index % 3],
            alert="warning" if index % 1000 == 999 else None,
            at=START + timedelta(minutes=10 * index),
        )


def write_report(path, outcomes, sources=("chats.csv",), rules=None, notes=()):
    with Report(sources, rules) as report:
        for outcome in outcomes:
            report.add(outcome)
        report.write(path, notes)
    return path
