"""One alert rule, as a rules file states it."""

import re
from collections.abc import Sequence
from statistics import fmean
from typing import Annotated, Literal, Self, get_args

import msgspec
from msgspec import Meta

from agent.engine.analysis import Analysis
from agent.engine.messages import Role

Severity = Literal["info", "warning", "critical"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # least urgent first
BASELINE_MESSAGES = 3

_Name = Annotated[str, Meta(min_length=1, max_length=64)]
_Probability = Annotated[float, Meta(gt=0, le=1)]
_Valence = Annotated[float, Meta(ge=-1, le=1)]
_Count = Annotated[int, Meta(ge=1, le=50)]
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


class Seconds(float):
    @classmethod
    def parse(cls, value: object) -> Self:
        """A bare number other than 0 is refused: its author may have meant minutes, or messages."""
        if str(value) == "0":
            return cls(0)
        if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd])", str(value))):
            raise ValueError(f'Expected a time such as "90s", "30m", "2h" or "1d", got {value!r}')
        return cls(float(found[1]) * _UNIT_SECONDS[found[2]])


class Rule(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: _Name
    severity: Severity = "warning"
    advice: Annotated[str, Meta(max_length=200)] = ""

    # A message matches when it meets all of these.
    roles: Annotated[tuple[Role, ...], Meta(min_length=1)] = ("user",)
    emotions: tuple[str, ...] = ()
    threshold: _Probability = 0.5
    causes: tuple[str, ...] = ()
    cause_threshold: _Probability = 0.5
    min_valence: _Valence | None = None
    max_valence: _Valence | None = None
    valence_drop: Annotated[float, Meta(gt=0, le=2)] | None = None

    # The rule fires on a matching message when enough of the speaker's latest ones match.
    count: _Count = 1
    of_last: _Count | None = None
    within: Seconds | None = None
    recovery_from: tuple[_Name, ...] = ()

    cooldown: Seconds = Seconds(3600)
    cooldown_per: Literal["conversation", "speaker"] = "conversation"
    group: _Name | None = None

    @property
    def window(self) -> int:
        return self.of_last or self.count

    @property
    def conditions(self) -> tuple[object, ...]:
        """All that `matches` depends on."""
        emotion, cause = (self.emotions, self.threshold), (self.causes, self.cause_threshold)
        return self.roles, emotion, cause, self.min_valence, self.max_valence, self.valence_drop

    def matches(self, analysis: Analysis, earlier_valences: Sequence[float]) -> bool:
        """`earlier_valences` are those of the same speaker's messages, oldest first."""
        emotion, cause = analysis.emotion, analysis.cause
        return (
            analysis.message.role in self.roles
            and (not self.emotions or _share(emotion.scores, self.emotions) >= self.threshold)
            and (
                not self.causes or _share(cause.scores if cause else {}, self.causes) >= self.cause_threshold
            )
            and (self.min_valence is None or emotion.valence >= self.min_valence)
            and (self.max_valence is None or emotion.valence <= self.max_valence)
            and (self.valence_drop is None or _drop(earlier_valences, emotion.valence) >= self.valence_drop)
        )

    def silences(self, other: "Rule") -> bool:
        """Whether an alert of this rule starts `other`'s cooldown. An escalation always gets through."""
        as_urgent = SEVERITIES.index(self.severity) >= SEVERITIES.index(other.severity)
        return self.name == other.name or (self.group is not None and self.group == other.group and as_urgent)


def baseline(earlier_valences: Sequence[float]) -> float:
    return fmean(earlier_valences[-BASELINE_MESSAGES:])


def _drop(earlier_valences: Sequence[float], valence: float) -> float:
    return round(baseline(earlier_valences) - valence, 6) if earlier_valences else 0.0


def _share(scores: dict[str, float], labels: Sequence[str]) -> float:
    # Rounded, so that 0.7 + 0.1 reaches a threshold of 0.8.
    return round(sum(scores.get(label, 0.0) for label in set(labels)), 6)
