"""The analysis: (messages, their conversations' states) -> (events, new states). It does no I/O."""

import copy
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from agent.engine.analysis import Alert, Analysis, Cause, Emotion, Evidence
from agent.engine.conversation import Conversation
from agent.engine.events import Event, events_of
from agent.engine.messages import Message

if TYPE_CHECKING:
    from models.analyser import Analyser, Reading

_DECIMALS = 4


class AlertRules(Protocol):
    def check(self, analysis: Analysis, conversation: Conversation) -> list[Alert]:
        """The alerts that this message fires. It is already the last of `conversation.recent`.

        What the rules need later goes into `conversation.rules`.
        """


class Outcome(NamedTuple):
    analysis: Analysis
    alerts: list[Alert]
    events: list[Event]


class Result(NamedTuple):
    outcomes: list[Outcome]  # in the order of the messages; none for a blank or repeated one
    conversations: dict[str, Conversation]  # only those that changed


class Engine:
    def __init__(self, analyser: "Analyser", rules: AlertRules | None = None) -> None:
        self.analyser = analyser
        self.rules = rules

    def process(self, messages: Sequence[Message], conversations: Mapping[str, Conversation]) -> Result:
        """Apply each new message once. `conversations` is left as it is, so a batch can be retried."""
        fresh = _fresh(messages, conversations)
        dialogues: dict[str, list[Message]] = defaultdict(list)
        for message in fresh:
            dialogues[message.conversation_id].append(message)
        changed = {key: copy.copy(conversations.get(key) or Conversation()) for key in dialogues}
        self._rebuild([state for state in changed.values() if state.model != self.analyser.id])

        readings, memories = self.analyser.advance(
            list(dialogues.values()), [state.memory for state in changed.values()]
        )
        for state, memory in zip(changed.values(), memories, strict=True):
            state.memory = memory
        pending = {key: iter(of_dialogue) for key, of_dialogue in zip(dialogues, readings, strict=True)}

        outcomes = []
        for message in fresh:
            state = changed[message.conversation_id]
            analysis = self._analysis(message, next(pending[message.conversation_id]), state)
            outcomes.append(conclude(analysis, state, self.rules))
        return Result(outcomes, changed)

    def _rebuild(self, states: Sequence[Conversation]) -> None:
        """Another bundle's vectors mean nothing to this one, so read the recent messages again."""
        _, memories = self.analyser.advance([state.recent for state in states], [b""] * len(states))
        for state, memory in zip(states, memories, strict=True):
            state.model, state.memory = self.analyser.id, memory

    def _analysis(self, message: Message, reading: "Reading", state: Conversation) -> Analysis:
        emotion = Emotion(
            *_leader(reading.emotions), valence=round(reading.valence, _DECIMALS), truncated=reading.truncated
        )
        cause = None
        if window := reading.window:
            newest_first = [message.message_id, *(earlier.message_id for earlier in reversed(state.recent))]
            evidence = [
                Evidence(message_id, round(weight, _DECIMALS))
                for message_id, weight in zip(newest_first, reversed(window.evidence), strict=False)
            ]
            evidence.sort(key=lambda item: -item.weight)
            cause = Cause(*_leader(window.causes), emotion=window.emotion, evidence=evidence)
        return Analysis(message, state.turn + 1, self.analyser.id, emotion, cause)


def conclude(analysis: Analysis, conversation: Conversation, rules: AlertRules | None) -> Outcome:
    """Record an analysis in its conversation and run the rules: all that follows the models."""
    conversation.remember(analysis)
    alerts = rules.check(analysis, conversation) if rules else []
    return Outcome(analysis, alerts, events_of(analysis, alerts))


def _fresh(messages: Sequence[Message], conversations: Mapping[str, Conversation]) -> list[Message]:
    fresh: dict[tuple[str, str], Message] = {}
    for message in messages:
        known = conversations.get(message.conversation_id)
        if not message.is_blank and not (known and known.has_seen(message.message_id)):
            fresh.setdefault((message.conversation_id, message.message_id), message)
    return list(fresh.values())


def _leader(scores: dict[str, float]) -> tuple[str, float, dict[str, float]]:
    label = max(scores, key=scores.__getitem__)
    rounded = {name: round(score, _DECIMALS) for name, score in scores.items()}
    return label, rounded[label], rounded
