"""Chosen results for a report, without a model."""

from collections import Counter, defaultdict
from contextlib import closing
from datetime import UTC, datetime, timedelta

from agent.engine.analysis import Analysis, Cause, Emotion, Evidence
from agent.engine.engine import Outcome
from agent.engine.messages import Message
from agent.replay import report
from agent.replay.finished import Conversations
from tests.support.histories import VALENCES, Script, scripted_alert

START = datetime(2026, 1, 5, 10, tzinfo=UTC)


class Chats:
    """`Chats().say("c1", "Charged twice!", "anger", cause="billing", alert="critical")` is an Outcome.

    The keywords are those of `Script.say`, except that `at` is a datetime, and that `signals` and
    `topics` are names.
    """

    def __init__(self, valences=VALENCES):
        self._valences, self._turns, self._script = valences, Counter(), Script()
        self._tags = defaultdict(dict)

    def say(
        self,
        chat,
        text,
        emotion="neutral",
        *,
        speaker="ana",
        role="user",
        cause="none",
        alert=None,
        at=None,
        risk=None,
        signals=(),
        topics=(),
        tags=(),
        reason=None,
        message_id=None,
    ):
        self._turns[chat] += 1
        self._tags[chat] = self._tags[chat] | dict(tags)
        turn, found = self._turns[chat], lambda names: dict.fromkeys(names, 0.9)
        weights = [Evidence(f"m{turn - age}", weight) for age, weight in enumerate((0.7, 0.25, 0.05)[:turn])]
        message = Message(chat, message_id or f"m{turn}", speaker, text, role, at)
        analysis = Analysis(
            message,
            turn,
            "scripted",
            Emotion(emotion, 0.88, {emotion: 0.88}, self._valences[emotion], False, found(signals), risk),
            Cause(cause, 0.9, {cause: 0.9}, emotion, weights, found(topics))
            if role == "user" and cause
            else None,
            tags=self._tags[chat],
        )
        if not alert:
            return Outcome(analysis, [], [])
        incident = self._script.incident(message, alert, reason or f"{alert}-rule")
        return Outcome(analysis, [scripted_alert(analysis, alert, "a quote", incident, reason)], [])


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


def finished(outcomes):
    conversations = Conversations()
    conversations.add(outcomes)
    return closing(conversations)


def write_report(path, outcomes, sources=("chats.csv",), **about):
    with finished(outcomes) as conversations:
        report.write_report(path, conversations, sources, **about)
    return path
