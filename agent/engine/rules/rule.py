"""One alert rule, as a rules file states it."""

import zlib
from typing import Annotated, Literal, Self, get_args

import msgspec
from msgspec import Meta

from agent.engine.analysis import Severity
from agent.engine.durations import parse_duration
from agent.engine.messages import Role
from agent.engine.rules.conditions import Conditions, Probability

SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # least urgent first

_Name = Annotated[str, Meta(min_length=1, max_length=64)]
_Count = Annotated[int, Meta(ge=1, le=50)]


class Seconds(float):
    @classmethod
    def parse(cls, value: object) -> Self:
        """A bare number other than 0 is refused: its author may have meant minutes, or messages."""
        return cls(0 if str(value) == "0" else parse_duration(str(value)).total_seconds())

    @property
    def milliseconds(self) -> int:
        return round(self * 1000)


class Rule(Conditions, frozen=True, kw_only=True):
    name: _Name
    severity: Severity = "warning"
    says: Annotated[str, Meta(max_length=100)] = ""
    advice: Annotated[str, Meta(max_length=200)] = ""
    roles: Annotated[tuple[Role, ...], Meta(min_length=1)] = ("user",)

    # When a matching message fires the rule.
    count: _Count = 1
    speakers: Annotated[int, Meta(ge=2, le=50)] | None = None
    of_last: _Count | None = None
    within: Seconds | None = None
    waiting: Seconds | None = None

    # What that does to an incident.
    about: Literal["writer", "target"] = "writer"
    recovery_from: tuple[_Name, ...] = ()
    cooldown: Seconds = Seconds(3600)
    cooldown_per: Literal["conversation", "speaker"] = "speaker"
    group: _Name | None = None
    catch_all: bool = False
    worse_by: Probability | None = None

    @property
    def window(self) -> int:
        """How many messages it looks at: the speaker's, or with `speakers` the conversation's."""
        return self.of_last or (20 if self.speakers else self.count)

    @property
    def fingerprint(self) -> int:
        """Of all that a match depends on, so that earlier matches outlive other edits of the file."""
        conditions = Conditions(**{field: getattr(self, field) for field in Conditions.__struct_fields__})
        return zlib.crc32(msgspec.json.encode([self.roles, conditions]))


def urgency(severity: Severity) -> int:
    return SEVERITIES.index(severity)
