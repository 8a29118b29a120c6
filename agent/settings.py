"""Settings as dataclasses. The field `some_name` is the option `--some-name` and MOODWIRE_SOME_NAME."""

from dataclasses import field
from typing import Any


def option(default: Any, help: str, **attributes: Any) -> Any:
    """`attributes` are those of `click.option`. Values stay out of the `repr`, since many are secrets."""
    return field(default=default, repr=False, metadata={"help": help, **attributes})


def secret(help: str) -> Any:
    return option(None, help, type=str.strip, metavar="SECRET")  # one from a file ends in a line break


def names(help: str) -> Any:
    return option(frozenset(), help, type=_names, metavar="A,B", show_default=False)


def urls(help: str) -> Any:
    return option((), f"{help} May be repeated.", multiple=True, metavar="URL", show_default=False)


def _names(text: str | frozenset[str]) -> frozenset[str]:
    return frozenset(text.replace(",", " ").split()) if isinstance(text, str) else text
