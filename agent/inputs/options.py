"""What the user has said about an input, where it cannot speak for itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None
    encoding: str | None = None
    dates: str | None = None  # dmy, mdy, ymd or ignore
    timezone: tzinfo = UTC
    columns: Mapping[str, str] = field(default_factory=dict)  # field: a column's name or path, or "none"
    tags: Mapping[str, str] | None = None  # tag: name or path, beside the usual ones. Empty: no tags at all
    fill_down: bool = False
    agents: frozenset[str] = frozenset()  # in lower case
    bots: frozenset[str] = frozenset()
    merge: bool = False
