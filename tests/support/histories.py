"""Chosen results on a history, without a model. A running `serve` shows them within a second."""

import contextlib
import time
from collections import Counter

from msgspec.structs import replace

from agent.engine.analysis import Alert, Analysis, Cause, Emotion, Evidence, Incident, Quote
from agent.engine.events import events_of
from agent.engine.messages import Message
from agent.history.database import FILE_NAME, connect
from agent.history.writing import record_events, record_inputs

VALENCES = {
    "neutral": 0,
    "joy": 0.8,
    "surprise": 0.1,
    "anger": -0.8,
    "sadness": -0.6,
    "disgust": -0.7,
    "fear": -0.5,
}


def scripted_alert(analysis, severity, quote, incident=None, reason=None):
    message, emotion = analysis.message, analysis.emotion.emotion
    return Alert(
        message_id=message.message_id,
        speaker=message.speaker,
        speaker_id=message.person_id,
        role=message.role,
        turn=analysis.turn,
        rule=reason or f"{severity}-rule",
        risk=analysis.emotion.risk,
        incident=incident,
        severity=severity,
        summary=f"{message.speaker} shows {emotion}.",
        emotion=emotion,
        cause=analysis.cause and analysis.cause.cause,
        evidence=[Quote(message.message_id, 1.0, message.speaker, quote)],
        time=message.timestamp,
    )


class Script:
    """`Script().say("c1", "Charged twice!", "anger", cause="billing", alert="critical").write(data_dir)`

    Message ids are m1, m2... in each conversation. `alert` is a severity; it quotes its own message,
    and opens its speaker's incident or, if it is `info`, ends it. `reason` is the rule's name.
    """

    def __init__(self):
        self.messages, self.events, self._turns = [], [], Counter()
        self._incidents, self._tags = {}, {}

    def say(
        self,
        conversation_id,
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
        tags=(),
        reason=None,
        topics=(),
    ):
        self._turns[conversation_id] += 1
        turn, at = self._turns[conversation_id], at or time.time()
        message = Message(conversation_id, f"m{turn}", speaker, text, role, tags=dict(tags))
        self._tags[conversation_id] = self._tags.get(conversation_id, {}) | dict(tags)
        scores = {label: 0.88 if label == emotion else 0.02 for label in VALENCES}
        evidence = [Evidence(f"m{turn}", 0.7), Evidence(f"m{turn - 1}", 0.3)][:turn]
        analysis = Analysis(
            message,
            turn,
            "scripted",
            Emotion(emotion, 0.88, scores, VALENCES[emotion], False, dict(signals), risk),
            Cause(cause, 0.9, {cause: 0.9}, emotion, evidence, dict(topics)) if role == "user" else None,
            tags=self._tags[conversation_id],
        )
        incident = alert and self.incident(message, alert, reason or f"{alert}-rule")
        alerts = [scripted_alert(analysis, alert, text[:160], incident, reason)] if alert else []
        self.messages.append((message, at))
        self.events += [(event, at) for event in events_of(analysis, alerts)]
        return self

    def incident(self, message, severity, reason):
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

    def record(self, db, destinations=()):
        """Put what was said since the last time on an open history."""
        record_inputs(db, self.messages)
        record_events(db, self.events, lambda _alert: destinations)
        self.messages, self.events = [], []
        return self

    def write(self, data_dir):
        data_dir.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(connect(data_dir / FILE_NAME)) as db, db:
            db.execute("BEGIN IMMEDIATE")
            return self.record(db)
