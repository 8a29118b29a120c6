"""Chosen results for a report, without a model."""

from collections import Counter, defaultdict
from contextlib import closing
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from agent.engine.analysis import Alert, Analysis, Cause, Emotion, Evidence, Incident, Quote
from agent.engine.engine import Outcome
from agent.engine.messages import Message
from agent.replay import report
from agent.replay.finished import Conversations

START = datetime(2026, 1, 5, 10, tzinfo=UTC)
VALENCES = {
    "neutral": 0,
    "joy": 0.8,
    "surprise": 0.1,
    "anger": -0.8,
    "sadness": -0.6,
    "disgust": -0.7,
    "fear": -0.5,
}


class Chats:
    """`Chats().say("c1", "Charged twice!", "anger", cause="billing", alert="critical")` is an Outcome.

    Message ids are m1, m2... in each conversation, and `at` is the timestamp. `alert` is a severity; it
    quotes its own message, and opens its speaker's incident or, if it is `info`, ends it. `reason` is the
    rule's name. `signals` and `topics` are names, or names with their probabilities.
    """

    def __init__(self, valences=VALENCES):
        self._valences, self._turns, self._tags, self._incidents = valences, Counter(), defaultdict(dict), {}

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
        turn, has_cause = self._turns[chat], role == "user" and cause
        message = Message(chat, message_id or f"m{turn}", speaker, text, role, at, tags=dict(tags))
        scores = {label: 0.88 if label == emotion else 0.02 for label in self._valences}
        weights = [Evidence(f"m{turn - age}", weight) for age, weight in enumerate((0.7, 0.25, 0.05)[:turn])]
        analysis = Analysis(
            message,
            turn,
            "scripted",
            Emotion(emotion, 0.88, scores, self._valences[emotion], False, _scored(signals), risk),
            Cause(cause, 0.9, {cause: 0.9}, emotion, weights, _scored(topics)) if has_cause else None,
            tags=self._tags[chat],
        )
        alerts = [self._alert(analysis, alert, reason or f"{alert}-rule")] if alert else []
        return Outcome(analysis, alerts, [])

    def _alert(self, analysis, severity, reason):
        message, emotion = analysis.message, analysis.emotion.emotion
        return Alert(
            message_id=message.message_id,
            speaker=message.speaker,
            speaker_id=message.person_id,
            role=message.role,
            turn=analysis.turn,
            rule=reason,
            risk=analysis.emotion.risk,
            incident=self._incident(message, severity, reason),
            severity=severity,
            summary=f"{message.speaker} shows {emotion}.",
            emotion=emotion,
            cause=analysis.cause and analysis.cause.cause,
            evidence=[Quote(message.message_id, 1.0, message.speaker, message.text[:160])],
            time=message.timestamp,
        )

    def _incident(self, message, severity, reason):
        person = (message.conversation_id, message.role, message.speaker)
        known = self._incidents.pop(person, None)
        if severity == "info":
            return known and replace(known, step="ended", ended="recovered")
        self._incidents[person] = Incident(
            id=known.id if known else f"{message.conversation_id}/{message.message_id}",
            step="worse" if known else "opened",
            person=message.speaker,
            person_id=message.person_id,
            role=message.role,
            severity=severity,
            reasons=tuple(dict.fromkeys([reason, *(known.reasons if known else ())])),
        )
        return self._incidents[person]


def _scored(names):
    return names if isinstance(names, dict) else dict.fromkeys(names, 0.9)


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
