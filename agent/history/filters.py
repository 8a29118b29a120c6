"""Narrowing a list by tags and reasons."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from agent.engine.messages import Tags, has_tags


class Filter(NamedTuple):
    """Every tag must have one of its values, and one of the reasons must be there."""

    tags: Mapping[str, Collection[str]] = {}
    reasons: frozenset[str] = frozenset()

    def passes(self, tags: Tags, reasons: Iterable[str]) -> bool:
        return has_tags(tags, self.tags) and not (self.reasons and self.reasons.isdisjoint(reasons))


ALL = Filter()
