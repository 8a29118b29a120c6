"""The first rows of a file, which show what a column holds where its name does not."""

import functools
from collections.abc import Mapping, Sequence

from agent.inputs.fields import usual_names
from agent.inputs.fields.header import Header
from agent.inputs.fields.values import as_name
from agent.inputs.people import known_role
from agent.inputs.times.spelling import is_time_of_day, looks_like_a_time

SAMPLE_ROWS = 200


class Sample:
    def __init__(self, rows: Sequence[Mapping[str, object]] = ()) -> None:
        self._rows = rows
        self._names = {name for row in rows for name in row}
        self._cells = functools.cache(self._read_cells)
        self._roles = functools.cache(self._read_roles)

    @functools.cached_property
    def has_texts(self) -> bool:
        """Whether some row has what is usually a message's text."""
        return any(each.has(usual_names.TEXT) for each in Header(list(self._names)).envelopes())

    def cells(self, name: str) -> list[str]:
        return self._cells(name) if name in self._names else []

    def labels(self, name: str) -> list[str]:
        """Each value once."""
        return list(dict.fromkeys(filter(None, self.cells(name))))

    def roles(self, name: str) -> set[object]:
        """What its values stand for. None is for those that are no role."""
        return self._roles(name) if name in self._names else set()

    def holds_times(self, name: str) -> bool:
        first = self.labels(name)[:3]
        return bool(first) and all(is_time_of_day(cell) or looks_like_a_time(cell) for cell in first)

    def repeats(self, name: str) -> bool:
        return len(self.labels(name)) < sum(map(bool, self.cells(name)))

    def agree(self, name: str, other: str) -> bool:
        """Whether some row has one value in both."""
        pairs = zip(self.cells(name), self.cells(other), strict=False)
        return any(one and one.casefold() == two.casefold() for one, two in pairs)

    def __bool__(self) -> bool:
        return bool(self._rows)

    def _read_cells(self, name: str) -> list[str]:
        return [as_name(row.get(name))[:200] for row in self._rows]

    def _read_roles(self, name: str) -> set[object]:
        return {known_role(label) for label in self.labels(name)[:20]}
