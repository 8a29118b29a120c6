"""Routes: an alert goes to every destination whose conditions it meets, and to each of them once."""

import os
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec

from agent.alerts.destination import AlertData, Context, Destination, DestinationSettings, Parcel
from agent.engine.analysis import Severity
from agent.engine.events import Event
from agent.engine.messages import has_tags
from agent.engine.rules.rule import SEVERITIES
from agent.errors import UserError, choices

_VARIABLE = re.compile(r"\$\{(\w+)\}|^\$(\w+)")
_LISTS = ("rules", "causes", "topics")

_Names = Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]


class Conditions(msgspec.Struct, frozen=True):
    """All must hold. A list asks for any one of its names."""

    tags: dict[str, str | _Names] = {}
    rules: _Names = ()
    causes: _Names = ()
    topics: _Names = ()
    min_severity: Severity = "info"

    def are_met_by(self, alert: AlertData) -> bool:
        found: dict[str, set[str | None]] = {
            "rules": {alert.rule, *alert.also},
            "causes": {alert.cause},
            "topics": {*alert.topics},
        }
        return (
            SEVERITIES.index(alert.severity) >= SEVERITIES.index(self.min_severity)
            and has_tags(alert.tags, self.tags)
            and all(not getattr(self, it) or not found[it].isdisjoint(getattr(self, it)) for it in _LISTS)
        )


class Route(NamedTuple):
    name: str
    destination: Destination
    conditions: Conditions = Conditions()

    def __str__(self) -> str:
        name = self.destination.name
        return name if self.name == self.destination.kind else f"{self.name} ({name})"


class Routes:
    def __init__(self, routes: Sequence[Route]) -> None:
        self.routes = routes
        self._names = [route.destination.name for route in routes]
        self.destinations = dict(zip(self._names, (route.destination for route in routes), strict=True))

    def __call__(self, event: Event) -> set[str]:
        """The names of the destinations that this alert goes to."""
        alert = Parcel.of(event.json).alert
        return {
            name
            for name, route in zip(self._names, self.routes, strict=True)
            if route.conditions.are_met_by(alert) and route.destination.accepts(alert)
        }

    def unknown_names(self, known: Mapping[str, Collection[str]]) -> Iterator[str]:
        """A line for each name that no alert can have, given the known `rules`, `causes` and `topics`."""
        for route in {route.name: route for route in self.routes}.values():
            for field, names in known.items():
                for name in getattr(route.conditions, field):
                    if name not in names:
                        hint = choices(name, list(names)) if names else "there are none"
                        yield f"route `{route.name}`: no alert has `{name}` among its {field}; {hint}"


class _File(msgspec.Struct, forbid_unknown_fields=True):
    routes: list[dict[str, Any]]


def load_routes(path: Path | None, kinds: Mapping[str, DestinationSettings], context: Context) -> Routes:
    """The file's routes, after those of the options that ask for every alert, named by their kind."""
    routes = [
        Route(kind, settings.destination(url, context, {}))
        for kind, settings in kinds.items()
        for url in settings.urls
    ]
    entries = _read(path) if path else []
    for number, entry in enumerate(entries, 1):
        try:
            routes += _routes(entry, kinds, context)
            if [other.get("name") for other in entries].count(entry["name"]) > 1:
                raise ValueError("`name` is used by another route too")
        except (ValueError, UserError) as error:
            which = f"`{entry['name']}`" if entry.get("name") else f"number {number}"
            raise UserError(f"{path}: route {which}: {error}") from None
    return Routes(routes)


def _read(path: Path) -> list[dict[str, Any]]:
    try:
        return msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), _File).routes
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UserError(f"{path}: the file is not UTF-8 text") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path}: the file is not TOML: {error}") from None
    except msgspec.ValidationError as error:
        raise UserError(f"{path}: start each route with [[routes]] ({error})") from None


def _routes(entry: dict[str, Any], kinds: Mapping[str, DestinationSettings], context: Context) -> list[Route]:
    named = {kind: settings for kind, settings in kinds.items() if kind in entry}
    own = [field for settings in named.values() for field in settings.route_fields]
    texts = ["name", *kinds, *own]
    for field, value in entry.items():
        if field not in (known := [*texts, *Conditions.__struct_fields__]):
            raise ValueError(f"`{field}` is not a field; {choices(field, known)}")
        if field in texts and not isinstance(value, str):
            raise ValueError(f"`{field}` must be a text in quotes")
    if not entry.get("name"):
        raise ValueError("give it a `name`")
    if not named:
        raise ValueError(f"give it a URL as one of `{'`, `'.join(kinds)}`")
    if entry.get("min_severity", "info") not in SEVERITIES:
        raise ValueError(f"`min_severity` must be one of {', '.join(SEVERITIES)}")
    lists = {field: [entry[field]] for field in _LISTS if isinstance(entry.get(field), str)}
    conditions = msgspec.convert(entry | lists, Conditions)
    fields = {field: entry[field] for field in own if field in entry}
    return [
        Route(entry["name"], settings.destination(_expanded(entry[kind]), context, fields), conditions)
        for kind, settings in named.items()
    ]


def _expanded(url: str) -> str:
    def value(found: re.Match[str]) -> str:
        if not (text := os.environ.get(name := found[1] or found[2], "").strip()):
            raise ValueError(f"the variable {name} is not set")
        return text

    return _VARIABLE.sub(value, url)
