"""Who in a conversation needs someone, and why: the one summary of the dashboard, the report and the CSV."""

from array import array
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from agent.engine.analysis import Incident
from agent.engine.moods import Mood
from agent.engine.rules.matching import SURE_OF_CAUSE
from agent.engine.rules.rule import urgency
from agent.history.shapes import LEVELS, IncidentBrief, Level, Person, Said

WATCH_FROM_RISK = 0.35
_PREVIEW_CHARACTERS = 140
_NEEDS_LISTED = 12

_Key = tuple[str, str]  # a role and an id


class Company(NamedTuple):
    people: list[Person]  # each with an incident or to be watched, in order of need; and always a user
    is_group: bool

    @property
    def level(self) -> Level:
        return self.people[0].level if self.people else "calm"

    @property
    def ended_unhappy(self) -> bool:
        return any(it.role == "user" and it.last_mood == "unhappy" for it in self.people)

    @property
    def turned_around(self) -> bool:
        helped = [it for it in self.people if it.role == "user" and it.incident]
        is_mended = all(it.ended == "recovered" or it.last_mood == "pleased" for it in helped)
        return bool(helped) and is_mended and not self.ended_unhappy


def brief_of(step: Incident, message_id: str) -> IncidentBrief:
    """An incident as the alert on this message left it."""
    fields = {name: getattr(step, name) for name in IncidentBrief.__struct_fields__ if name != "message_id"}
    return IncidentBrief(**fields, message_id=message_id)


def summarise(
    messages: Iterable[Said],
    incidents: Sequence[IncidentBrief],
    handled: Container[str] = (),
    looking_back: bool = False,
) -> Company:
    """Messages and incidents come oldest first. `handled` holds the ids of messages that were dealt with.

    A live conversation is summed up by how it stands. `looking_back` sums one up by its worst moment,
    so a person's gravest incident counts although it has ended, and their last says how it ended for them.
    """
    chosen: dict[_Key, IncidentBrief] = {}
    for incident in sorted(incidents, key=lambda it: not it.ended):
        earlier = chosen.get(key := (incident.role, incident.person_id))
        if looking_back and earlier and urgency(earlier.severity) > urgency(incident.severity):
            incident = replace(earlier, ended=incident.ended)
        chosen[key] = incident
    # Someone's incident stays in view when they have long been silent.
    writers = {key: _Writer(it, looking_back) for key, it in chosen.items() if looking_back or not it.ended}
    for message in messages:
        key = message.role, message.speaker_id
        writer = writers.pop(key, None) or _Writer(chosen.get(key), looking_back)
        writer.read(message, message.message_id in handled)
        writers[key] = writer  # the latest to write comes last

    users = sum(role == "user" for role, _ in writers)
    people = [it.person() for (role, _), it in writers.items() if role == "user" or it.incident or not users]
    people.sort(key=lambda it: (-LEVELS.index(it.level), it.need))
    people.reverse()
    notable = [it for it in people if it.incident or it.level != "calm"]
    # A rule may watch agents, but the conversation stays its user's.
    if not any(it.role == "user" for it in notable):
        notable += [it for it in people if it.role == "user"][:1]
    return Company(notable or people[:1], is_group=users > 1)


class _Writer:
    """What is kept of one person's messages, since a recording may hold more of them than memory does."""

    def __init__(self, incident: IncidentBrief | None, looking_back: bool) -> None:
        self.incident, self._looking_back = incident, looking_back
        self._in_force = incident if incident and (looking_back or not incident.ended) else None
        self._needs = array("d")
        self._moods: list[Mood] = []  # of the last two messages that were not dealt with
        self._last: Said | None = None
        self._shown: Said | None = None
        self._felt: Said | None = None
        self._cause: Said | None = None
        self._is_past_alert = self._is_handled = False

    def read(self, message: Said, is_handled: bool) -> None:
        self._last = message
        self._is_handled = is_handled or (self._is_handled and message.mood != "unhappy")
        if message.emotion:
            self._needs.append(message.need)
            self._moods = [] if is_handled else [*self._moods[-1:], message.mood]
        if not (self._looking_back and self._is_past_alert):
            self._shown = message if message.text else self._shown
            self._felt = message if message.emotion else self._felt
        # "Thanks" and "hello?" have no cause, and neither they nor a guess change what it is about.
        weight, held = _weight_of_cause(message), _weight_of_cause(self._cause)
        if weight > held or (weight == held and message.cause and not self._is_past_alert):
            self._cause = message
        if self._in_force and message.message_id == self._in_force.message_id:
            self._is_past_alert = True

    def person(self) -> Person:
        incident, last, shown = self.incident, self._last, self._shown or self._last
        emotion = self._felt and self._felt.emotion
        risk = self._risk()
        last_mood: Mood = next((mood for mood in reversed(self._moods) if mood != "neutral"), "neutral")
        if last:
            name, person_id, role = last.speaker, last.speaker_id, last.role
        else:
            assert incident
            name, person_id, role = incident.person, incident.person_id, incident.role
        level: Level = "calm"
        if self._in_force:
            level = "critical" if self._in_force.severity == "critical" else "warning"
        elif role == "user" and not self._is_handled:
            # Risk lingers, so after an incident it says nothing new.
            is_at_risk = not incident and last_mood != "pleased" and (risk or 0) >= WATCH_FROM_RISK
            level = "watch" if last_mood == "unhappy" or is_at_risk else "calm"
        has_need = self._needs and (self._in_force or (role == "user" and not self._is_handled))
        opening = self._in_force or shown
        return Person(
            name=name,
            id=person_id,
            role=role,
            level=level,
            incident=incident.id if incident else None,
            ended=incident.ended if incident and level != "watch" else None,
            reasons=self._in_force.reasons if self._in_force else (),
            message_id=opening.message_id if opening else None,
            preview=" ".join(shown.text.split())[:_PREVIEW_CHARACTERS] if shown else "",
            emotion=emotion.emotion if emotion else None,
            valence=emotion.valence if emotion else None,
            cause=self._cause.cause.cause if self._cause and self._cause.cause else None,
            cause_message_id=self._cause.message_id
            if self._cause and _weight_of_cause(self._cause)
            else None,
            risk=risk,
            need=self._need() if has_need else 0.0,
            needs=[round(need, 2) for need in self._needs[-_NEEDS_LISTED:]],
            last_mood=last_mood,
        )

    def _need(self) -> float:
        return max(self._needs) if self._looking_back else self._needs[-1]

    def _risk(self) -> float | None:
        emotion = self._felt and self._felt.emotion
        return self._need() if emotion and emotion.risk is not None else None


def _weight_of_cause(message: Said | None) -> int:
    """0 without a cause, 1 for a guess, and 2 where an alert would name it."""
    if not message or not message.cause or message.cause.cause == "none":
        return 0
    return 2 if message.cause.confidence >= SURE_OF_CAUSE else 1
