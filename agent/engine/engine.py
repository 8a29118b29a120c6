"""The analysis: (inputs, their conversations' states) -> (events, new states). It does no I/O."""

import copy
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from agent.engine.analysis import Alert, Analysis, Cause, Emotion, Evidence
from agent.engine.controls import Control, Edit, Handled, Input, Reopen, Tick
from agent.engine.conversation import Conversation, Recent, id_of
from agent.engine.events import Event, alert_events, events_of
from agent.engine.messages import Message
from agent.engine.rules import RuleSet

if TYPE_CHECKING:
    from models.analyser import Analyser, Reading
    from models.topics import Topics

_DECIMALS = 4
_NEW = Conversation()


class Outcome(NamedTuple):
    """What came of a message. Alerts that fell due before it come first."""

    analysis: Analysis
    alerts: list[Alert]
    events: list[Event]

    @property
    def input(self) -> Message:
        return self.analysis.message


class Effect(NamedTuple):
    """What came of a control."""

    input: Control
    alerts: list[Alert]
    events: list[Event]


class Result(NamedTuple):
    applied: list[Outcome | Effect]  # in the order of the inputs; none for a blank or repeated one
    conversations: dict[str, Conversation]  # only those that changed

    @property
    def outcomes(self) -> list[Outcome]:
        return [each for each in self.applied if isinstance(each, Outcome)]


class _Utterance(NamedTuple):
    speaker: str
    role: str
    text: str


class Engine:
    def __init__(
        self, analyser: "Analyser", rules: RuleSet | None = None, topics: "Topics | None" = None
    ) -> None:
        self.analyser = analyser
        self.rules = rules
        self.topics = topics

    def process(self, inputs: Sequence[Input], conversations: Mapping[str, Conversation]) -> Result:
        """Apply each new input once. `conversations` is left as it is, so a batch can be retried."""
        fresh = _fresh(inputs, conversations)
        states = {
            key: copy.copy(conversations.get(key) or Conversation())
            for key in dict.fromkeys(item.conversation_id for item in fresh)
        }
        readings = self._read([item for item in fresh if isinstance(item, Message)], states)

        applied: list[Outcome | Effect] = []
        for item in fresh:
            state = states[item.conversation_id]
            if isinstance(item, Message):
                analysis = self._analysis(item, readings[item.conversation_id].pop(), state)
                applied.append(conclude(analysis, state, self.rules))
            else:
                applied.append(obey(item, state, self.rules))
        changed = {key: state for key, state in states.items() if state != conversations.get(key, _NEW)}
        return Result(applied, changed)

    def _read(
        self, messages: Sequence[Message], states: Mapping[str, Conversation]
    ) -> dict[str, list["Reading"]]:
        """Each conversation's readings, the last first."""
        dialogues: dict[str, list[_Utterance]] = defaultdict(list)
        for message in messages:
            dialogues[message.conversation_id].append(_utterance(message))
        speaking = [states[key] for key in dialogues]
        self._rebuild([state for state in speaking if state.model != self.analyser.id])
        readings, memories = self.analyser.advance(
            list(dialogues.values()), [state.memory for state in speaking]
        )
        for state, memory in zip(speaking, memories, strict=True):
            state.memory = memory
        return {key: of_dialogue[::-1] for key, of_dialogue in zip(dialogues, readings, strict=True)}

    def _rebuild(self, states: Sequence[Conversation]) -> None:
        """Another bundle's vectors mean nothing to this one, so read the recent messages again."""
        dialogues = [[_utterance(kept) for kept in state.recent] for state in states]
        _, memories = self.analyser.advance(dialogues, [b""] * len(states))
        for state, memory in zip(states, memories, strict=True):
            state.model, state.memory = self.analyser.id, memory

    def _analysis(self, message: Message, reading: "Reading", state: Conversation) -> Analysis:
        emotion = Emotion(
            *_leader(reading.emotions),
            valence=round(reading.valence, _DECIMALS),
            truncated=reading.truncated,
            signals=_rounded(reading.signals),
            risk=None if reading.risk is None else round(reading.risk, _DECIMALS),
        )
        cause = None
        if window := reading.window:
            newest_first = [message.message_id, *(earlier.message_id for earlier in reversed(state.recent))]
            evidence = [
                Evidence(message_id, round(weight, _DECIMALS))
                for message_id, weight in zip(newest_first, reversed(window.evidence), strict=False)
            ]
            evidence.sort(key=lambda item: -item.weight)
            topics = _rounded(self.topics.match(reading.topic)) if self.topics else {}
            cause = Cause(*_leader(window.causes), window.emotion, evidence, topics)
        return Analysis(message, state.turn + 1, self.analyser.id, emotion, cause, reading.focus)


def conclude(analysis: Analysis, conversation: Conversation, rules: RuleSet | None) -> Outcome:
    """Record an analysis in its conversation and run the rules: all that follows the models."""
    message, key = analysis.message, analysis.message.conversation_id
    # What a tick would have found, had one come, and with the same bytes.
    overdue = rules.pass_time(key, conversation, message.timestamp) if rules and message.timestamp else []
    earlier_events = alert_events(overdue, key, conversation.model, conversation.tags)
    conversation.remember(analysis)
    conversation.model = analysis.model
    analysis = replace(analysis, tags=conversation.tags)
    alerts, waits = rules.check(analysis, conversation) if rules else ([], [])
    return Outcome(analysis, overdue + alerts, earlier_events + events_of(analysis, alerts, waits))


def obey(control: Control, conversation: Conversation, rules: RuleSet | None) -> Effect:
    alerts: list[Alert] = []
    match control:
        case Tick() if rules and conversation.recent and conversation.recent[-1].message_id == control.after:
            alerts = rules.pass_time(control.conversation_id, conversation, control.until)
        case Handled() if rules:
            alerts = rules.mark_handled(control, conversation)
        case Reopen() if rules:
            rules.reopen(control, conversation)
        case Edit():
            conversation.rewrite(control.message_id, control.text)
    if not isinstance(control, Tick):
        conversation.see(id_of(control))
    events = alert_events(alerts, control.conversation_id, conversation.model, conversation.tags)
    return Effect(control, alerts, events)


def _fresh(inputs: Sequence[Input], conversations: Mapping[str, Conversation]) -> list[Input]:
    fresh: dict[tuple[str, str], Input] = {}
    for item in inputs:
        is_blank = isinstance(item, Message) and item.is_blank
        if not is_blank and not conversations.get(item.conversation_id, _NEW).has_applied(item):
            fresh.setdefault((item.conversation_id, id_of(item)), item)
    return list(fresh.values())


def _utterance(message: Message | Recent) -> _Utterance:
    return _Utterance(message.person_id, message.role, message.text)


def _leader(scores: dict[str, float]) -> tuple[str, float, dict[str, float]]:
    label = max(scores, key=scores.__getitem__)
    rounded = _rounded(scores)
    return label, rounded[label], rounded


def _rounded(scores: dict[str, float]) -> dict[str, float]:
    return {name: round(score, _DECIMALS) for name, score in scores.items()}
