"""Reads a rules file, and refuses it with the name of the rule and the field at fault."""

import difflib
import tomllib
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import yaml

from agent.engine.rules.checking import RuleSet
from agent.engine.rules.rule import SEVERITIES, Rule, Seconds
from agent.engine.rules.state import MAX_RULES
from agent.errors import UserError

DEFAULT_RULES = Path(__file__).with_name("default.toml")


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
_LISTS = ("roles", "emotions", "causes", "recovery_from")
_CONDITIONS = ("emotions", "causes", "min_valence", "max_valence", "valence_drop")
_NEEDS = {"threshold": "emotions", "cause_threshold": "causes", "of_last": "count"}


class InvalidRules(UserError):
    pass


class _File(msgspec.Struct, forbid_unknown_fields=True):
    rules: list[dict[str, Any]]
    mask_quotes: bool = True


def load_rules(path: Path | None, emotions: Sequence[str], causes: Sequence[str]) -> RuleSet:
    """Read the rules for a bundle with these labels. With no path, the default rules."""
    file = _read(path or DEFAULT_RULES)
    entries = file.rules if path else [_fit(entry, emotions) for entry in file.rules]
    names = [entry.get("name") for entry in entries]
    rules = []
    for number, entry in enumerate(entries, 1):
        try:
            rule = _rule(entry)
            _check_labels(rule, emotions, causes)
            _check_names(rule, names)
        except ValueError as error:
            which = f"`{entry['name']}`" if entry.get("name") else f"number {number}"
            raise InvalidRules(f"{path}: rule {which}: {error}") from None
        rules.append(rule)
    return RuleSet(rules, file.mask_quotes)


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


def _rule(entry: dict[str, Any]) -> Rule:
    for field in entry:
        if field not in Rule.__struct_fields__:
            raise ValueError(f"`{field}` is not a field; {_choices(field, Rule.__struct_fields__)}")
    if entry.get("severity", "info") not in SEVERITIES:
        raise ValueError(f"`severity` must be one of {', '.join(SEVERITIES)}")
    entry = {
        key: [value] if key in _LISTS and isinstance(value, str) else value for key, value in entry.items()
    }
    try:
        rule = msgspec.convert(entry, Rule, dec_hook=lambda _, value: Seconds.parse(value))
    except msgspec.ValidationError as error:
        reason, _, field = str(error).partition(" - at `$.")
        raise ValueError(f"`{field}: {reason}" if field else reason) from None

    for field, needed in _NEEDS.items():
        if field in entry and not entry.get(needed):
            raise ValueError(f"`{field}` means nothing without `{needed}`")
    if all(getattr(rule, field) in (None, ()) for field in _CONDITIONS) and (
        "roles" not in entry or rule.recovery_from
    ):
        raise ValueError(f"it would match every message; give it one of `{'`, `'.join(_CONDITIONS)}`")
    if rule.count > rule.window:
        raise ValueError(f"`count` ({rule.count}) is more than `of_last` ({rule.of_last})")
    if rule.causes and "user" not in rule.roles:
        raise ValueError("`causes` needs `user` among the `roles`: only users' messages have a cause")
    if rule.min_valence is not None and rule.max_valence is not None and rule.min_valence > rule.max_valence:
        raise ValueError("`min_valence` is more than `max_valence`")
    return rule


def _check_labels(rule: Rule, emotions: Sequence[str], causes: Sequence[str]) -> None:
    for field, known in (("emotions", emotions), ("causes", causes)):
        for label in getattr(rule, field):
            if label not in known:
                raise ValueError(f"`{field}`: the model has no `{label}`; {_choices(label, known)}")


def _check_names(rule: Rule, names: list[Any]) -> None:
    if names.count(rule.name) > 1:
        raise ValueError("`name` is used by another rule too")
    for name in rule.recovery_from:
        if name == rule.name or name not in names:
            raise ValueError(f"`recovery_from`: no other rule is named `{name}`")


def _choices(wrong: str, known: Sequence[str]) -> str:
    close = difflib.get_close_matches(wrong, known, n=1, cutoff=0.7)
    return f"did you mean `{close[0]}`?" if close else f"choose from {', '.join(known)}"
