"""What the rules keep of one conversation: no text, and nothing of people who are calm."""

import hashlib

import msgspec

from agent.engine.analysis import Severity
from agent.engine.messages import Role
from agent.engine.rules.clock import Clock

VERSION = 2
MAX_BYTES = 15_000
LOOK_BACK = 200  # messages


class Mark(msgspec.Struct, array_like=True, gc=False):
    """A message that a later one may be counted or compared with."""

    turn: int
    time: int
    number: int  # among its writer's messages
    valence: int  # in ten-thousandths
    emotion: str
    matched: list[int]  # rules' fingerprints


class Firing(msgspec.Struct, array_like=True, gc=False):
    """The latest alert of one rule about one person."""

    turn: int
    time: int
    severity: Severity


class Subject(msgspec.Struct, array_like=True, gc=False):
    """What an alert says of the message that it points at."""

    message_id: str
    turn: int
    emotion: str
    cause: str | None = None
    topics: tuple[str, ...] = ()
    risk: float | None = None


class Countdown(msgspec.Struct, array_like=True, gc=False):
    """A message that a rule with `waiting` matched, and that no agent has answered."""

    turn: int
    due: int  # in the conversation's time
    timestamp: int  # the same moment, by the message's clock
    latest_turn: int = 0  # of the messages that matched


class Shelf(msgspec.Struct, array_like=True):
    """What "handled" last took from a person, in case it is undone."""

    incident: str
    reported_risk: float | None
    firings: dict[str, Firing]
    countdowns: dict[str, Countdown]  # until the next message, which may answer them


class Person(msgspec.Struct, array_like=True):
    role: Role
    id: str
    name: str
    messages: int = 0
    marks: list[Mark] = []
    firings: dict[str, Firing] = {}  # by rule; those above `info` are the open incident's reasons
    countdowns: dict[str, Countdown] = {}  # by rule
    incident: str = ""  # its id, while one is open
    reported_risk: float | None = None  # at the incident's latest alert
    subject: Subject | None = None  # for an alert that no message fires
    shelf: Shelf | None = None


class RuleState(msgspec.Struct, array_like=True):
    version: int = VERSION
    clock: Clock = msgspec.field(default_factory=Clock)
    is_group: bool = False  # whether two users have written
    bot_repeats: int = 0
    people: list[Person] = []  # the latest to matter comes last

    def person(self, role: Role, person_id: str, name: str) -> Person:
        found = next((each for each in self.people if each.id == person_id and each.role == role), None)
        found = found or self._nameless(role, name) or Person(role, person_id, name)
        if name != person_id or not found.name:  # see `best_name`
            found.name = name
        found.role, found.id = role, person_id
        self.people = [*(each for each in self.people if each is not found), found]
        return found

    def _nameless(self, role: Role, name: str) -> Person | None:
        """Version 1 knew people by a digest alone."""
        nameless = (each for each in self.people if not each.name)
        return next((each for each in nameless if each.id == str(digest([role, name]))), None)


decode_state = msgspec.msgpack.Decoder(RuleState).decode


def encode_state(state: RuleState) -> bytes:
    """When it is full, whoever has been silent longest goes, though their incident is open.

    That may repeat an alert. To keep old incidents in place of today's matches and waits would lose new ones.
    """
    state.people = [it for it in state.people if it.marks or it.firings or it.countdowns or it.shelf]
    while len(encoded := msgspec.msgpack.encode(state)) > MAX_BYTES and len(state.people) > 1:
        del state.people[0]
    return encoded


def digest(value: object) -> int:
    return int.from_bytes(hashlib.blake2b(msgspec.json.encode(value), digest_size=8).digest())


def incident_id(conversation_id: str, message_id: str, person: Person) -> str:
    return f"{digest([conversation_id, message_id, person.role, person.id]):016x}"
