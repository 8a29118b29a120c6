"""A table's column names, or the paths of a JSON record's values, to look names up in."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from agent.inputs.fields import usual_names
from agent.inputs.people import plain


class Header:
    """Names are looked up beside the text first, and then in each object around it.

    Beside `payload.after.body`, the name `author` finds `payload.after.author`, or else `payload.author`.
    """

    def __init__(self, names: Sequence[str], levels: Sequence[str] = ("",)) -> None:
        self.names, self._innermost = names, levels[0]
        self._levels: list[dict[str, list[int]]] = []
        for level in levels:
            places = defaultdict(list)
            for place, name in enumerate(names):
                if name.startswith(level):
                    places[plain(name.removeprefix(level))].append(place)
            self._levels.append(dict(places))

    def find(self, usual: Iterable[str]) -> Iterator[int]:
        """The places of these plain names, best first."""
        for places in self._levels:
            for name in filter(places.__contains__, usual):
                yield from places[name]

    def first(self, usual: Iterable[str]) -> int | None:
        return next(self.find(usual), None)

    def has(self, usual: Iterable[str]) -> bool:
        return self.first(usual) is not None

    def named(self, name: str, endings: Sequence[str] = ()) -> int | None:
        """A name or path that the user gave. It may leave out the envelope, or name an object."""
        if name in self.names:
            return self.names.index(name)
        wanted = [plain(name) + ending for ending in ("", *endings)]
        if (place := self.first(wanted)) is not None:
            return place
        outer, _, rest = name.partition(".")
        return self.named(rest, endings) if rest and plain(outer) in usual_names.WRAPPERS else None

    def around(self, place: int) -> "Header":
        parts = self.names[place].split(".")[:-1][:8]
        return Header(
            self.names, ["".join(f"{part}." for part in parts[:n]) for n in range(len(parts), -1, -1)]
        )

    def innermost(self) -> "Header":
        return Header(self.names, [self._innermost])

    def envelopes(self) -> list["Header"]:
        """The record itself, then each object in it that may be the message."""
        levels = {"": None}
        for name in self.names:
            level = ""
            for part in name.split(".")[:-1][:8]:
                if plain(part) not in usual_names.WRAPPERS:
                    break
                levels[level := f"{level}{part}."] = None
        return [
            Header(self.names, [level]) for level in sorted(levels, key=lambda each: each.count("."))[:12]
        ]

    def is_one_of(self, place: int | None, usual: Iterable[str]) -> bool:
        return place in set(self.find(usual))

    def person_at(self, place: int) -> str:
        """The stem of a person's columns: `updater` for `Updater name`."""
        name = plain(self.names[place])
        endings = sorted(
            (end for kind in usual_names.IDENTITY_ENDINGS for end in kind), key=len, reverse=True
        )
        return next((name.removesuffix(end) for end in endings if name.endswith(end) and name != end), name)
