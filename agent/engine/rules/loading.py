"""Reads a rules file, and refuses it with the name of the rule and the field at fault."""

import tomllib
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import msgspec
import yaml

from agent.engine.messages import tag_value
from agent.engine.rules.checking import RuleSet
from agent.engine.rules.conditions import Conditions
from agent.engine.rules.rule import SEVERITIES, Rule, Seconds
from agent.errors import UserError, choices

MAX_RULES = 64


class _Yaml(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """With its dash left out, a rule would silently replace the one above it."""
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise ValueError(f"line {key.start_mark.line + 1}: `{key.value}` is given twice in one rule")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


_read_yaml = partial(yaml.load, Loader=_Yaml)
_PARSERS: dict[str, Callable[[str], Any]] = {
    ".toml": tomllib.loads,
    ".yaml": _read_yaml,
    ".yml": _read_yaml,
}
_LISTS = ("roles", "emotions", "causes", "signals", "topics", "phrases", "recovery_from")
_NESTED = ("any_of", "unless")
_KEYWORDS = ("severity", "roles", "among", "about", "cooldown_per")
_NEEDS = {
    "threshold": ("emotions",),
    "cause_threshold": ("causes",),
    "signal_threshold": ("signals",),
    "of_last": ("count", "speakers"),
}
_CONDITIONS = [field for field in Conditions.__struct_fields__ if field not in _NEEDS]
_EXCLUDES = {"speakers": ("count", "waiting", "recovery_from"), "waiting": ("recovery_from",)}


class InvalidRules(UserError):
    pass


class Labels(Protocol):
    """What a bundle can tell apart."""

    @property
    def emotions(self) -> Sequence[str]: ...
    @property
    def causes(self) -> Sequence[str]: ...
    @property
    def signals(self) -> Sequence[str]: ...


class _File(msgspec.Struct, forbid_unknown_fields=True):
    rules: list[dict[str, Any]]
    mask_quotes: bool = True
    merge_alerts: bool = False


def default_rules(model: Labels) -> Path:
    return Path(__file__).with_name("default.toml" if model.signals else "default-emotions.toml")


def load_rules(path: Path | None, model: Labels, topics: Sequence[str] = ()) -> RuleSet:
    """Read the rules for a bundle, and the names of the user's topics. With no path, the default rules."""
    labels = {"emotions": model.emotions, "causes": model.causes, "signals": model.signals, "topics": topics}
    source = path or default_rules(model)
    file = _read(source)
    entries = file.rules if path else [_fit(entry, model.emotions) for entry in file.rules]
    names = [entry.get("name") for entry in entries]
    rules = []
    for number, entry in enumerate(entries, 1):
        try:
            rule = _rule(entry, labels)
            _check_names(rule, names)
        except ValueError as error:
            which = f"`{entry['name']}`" if entry.get("name") else f"number {number}"
            raise InvalidRules(f"{source}: rule {which}: {error}") from None
        rules.append(rule)
    return RuleSet(rules, file.mask_quotes, file.merge_alerts)


def _read(path: Path) -> _File:
    if not (parse := _PARSERS.get(path.suffix.lower())):
        raise InvalidRules(f"{path}: a rules file must end in .toml, .yaml or .yml")
    try:
        file = msgspec.convert(parse(path.read_text(encoding="utf-8-sig")) or {}, _File)
    except OSError as error:
        raise InvalidRules(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InvalidRules(f"{path}: the file is not UTF-8 text") from None
    except (ValueError, msgspec.ValidationError, yaml.YAMLError) as error:
        raise InvalidRules(f"{path}: {' '.join(str(error).split())}") from None
    if len(file.rules) > MAX_RULES:
        raise InvalidRules(f"{path}: {len(file.rules)} rules are more than the limit of {MAX_RULES}")
    return file


def _fit(entry: dict[str, Any], emotions: Collection[str]) -> dict[str, Any]:
    """Every bundle reports valence, so a default rule watches that if the bundle lacks its emotions."""
    if all(label in emotions for label in entry.get("emotions", ())):
        return entry
    others = {field: value for field, value in entry.items() if field not in ("emotions", "threshold")}
    return {**others, "max_valence": -entry["threshold"]}


def _rule(entry: dict[str, Any], labels: Mapping[str, Sequence[str]]) -> Rule:
    entry = _tidy(entry, Rule.__struct_fields__, labels)
    if entry.get("severity", "info") not in SEVERITIES:
        raise ValueError(f"`severity` must be one of {', '.join(SEVERITIES)}")
    try:
        rule = msgspec.convert(entry, Rule, dec_hook=lambda _, value: Seconds.parse(value))
    except msgspec.ValidationError as error:
        reason, _, field = str(error).partition(" - at `$.")
        raise ValueError(f"`{field}: {reason}" if field else reason) from None

    for part in rule.parts:
        _check_conditions(part, rule, labels, may_be_empty=part is rule and _stands_alone(entry))
    for field, others in _EXCLUDES.items():
        if clash := next((other for other in others if entry.get(field) and entry.get(other)), None):
            raise ValueError(f"`{field}` and `{clash}` do not go together")
    if (least := rule.speakers or rule.count) > rule.window:
        field = "speakers" if rule.speakers else "count"
        raise ValueError(f"`{field}` ({least}) is more than `of_last` ({rule.window})")
    if rule.about == "target" and not rule.speakers:
        raise ValueError('`about = "target"` means nothing without `speakers`')
    if rule.waiting is not None and (rule.waiting < 1 or "agent" in rule.roles):
        raise ValueError("`waiting` is the time until an agent answers: at least 1s, and not for agents")
    return rule


def _stands_alone(entry: dict[str, Any]) -> bool:
    """Whether a rule with no condition still says what its author wants."""
    return not entry.get("recovery_from") and any(
        field in entry for field in ("roles", "waiting", "speakers")
    )


def _tidy(
    entry: dict[str, Any], fields: Sequence[str], labels: Mapping[str, Sequence[str]]
) -> dict[str, Any]:
    """Take one value for a list of one, and keywords and labels in any letter case."""
    tidied: dict[str, Any] = {}
    for field, value in entry.items():
        if field not in fields:
            raise ValueError(f"`{field}` is not a field; {choices(str(field), fields)}")
        if field in _NEEDS and not any(map(entry.get, _NEEDS[field])):
            raise ValueError(f"`{field}` means nothing without `{_NEEDS[field][0]}`")
        if (field in _LISTS and isinstance(value, str)) or (field in _NESTED and isinstance(value, dict)):
            value = [value]
        if isinstance(value, list):
            tidied[field] = [_tidy_value(field, each, labels) for each in value]
        else:
            tidied[field] = _tidy_value(field, value, labels)
    return tidied


def _tidy_value(field: str, value: object, labels: Mapping[str, Sequence[str]]) -> object:
    if field in _NESTED and isinstance(value, dict):
        return _tidy(value, Conditions.__struct_fields__, labels)
    if field == "tags" and isinstance(value, dict):
        lists = {name: wanted if isinstance(wanted, list) else [wanted] for name, wanted in value.items()}
        return {
            name: [tag_value(v) if isinstance(v, int) else v for v in each] for name, each in lists.items()
        }
    if not isinstance(value, str):
        return value
    if field in _KEYWORDS:
        return "bot" if value.lower() == "assistant" else value.lower()
    if field not in labels or value in labels[field]:
        return value
    known = labels[field]
    if label := next((each for each in known if each.casefold() == value.casefold()), None):
        return label
    if field == "topics":
        raise ValueError(f"`topics`: `{value}` is not in the file given with --topics")
    advice = choices(value.casefold(), known) if known else f"it has no {field} at all"
    raise ValueError(f"`{field}`: the model has no `{value}`; {advice}")


def _check_conditions(
    part: Conditions, rule: Rule, labels: Mapping[str, Sequence[str]], may_be_empty: bool
) -> None:
    if not may_be_empty and all(getattr(part, field) in (None, (), {}) for field in _CONDITIONS):
        raise ValueError(f"it would match every message; give it one of `{'`, `'.join(_CONDITIONS)}`")
    for field in ("causes", "topics", "min_risk", "max_risk"):
        if getattr(part, field) in (None, ()):
            continue
        if "user" not in rule.roles:
            raise ValueError(f"`{field}` needs `user` among the `roles`: only users' messages have that")
        if field.endswith("risk") and not labels["signals"]:
            raise ValueError(f"`{field}`: the model has no signals, and so gives no risk")
    for scale in ("valence", "risk"):
        least, most = getattr(part, f"min_{scale}"), getattr(part, f"max_{scale}")
        if least is not None and most is not None and least > most:
            raise ValueError(f"`min_{scale}` is more than `max_{scale}`")


def _check_names(rule: Rule, names: list[Any]) -> None:
    if names.count(rule.name) > 1:
        raise ValueError("`name` is used by another rule too")
    for name in rule.recovery_from:
        if name == rule.name or name not in names:
            raise ValueError(f"`recovery_from`: no other rule is named `{name}`")
