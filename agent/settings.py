"""Settings as dataclasses. The field `some_name` is the option `--some-name` and MOODWIRE_SOME_NAME."""

import re
from dataclasses import field
from typing import Any

import click


def option(default: Any, help: str, **attributes: Any) -> Any:
    """`attributes` are those of `click.option`. Values stay out of the `repr`, since many are secrets."""
    return field(default=default, repr=False, metadata={"help": help, **attributes})


def secret(help: str) -> Any:
    return option(None, help, type=str.strip, metavar="SECRET")  # one from a file ends in a line break


def token(help: str) -> Any:
    """A secret that is sent in a header or a URL."""
    return option(None, help, type=_token, metavar="SECRET")


def address(default: str | None, help: str) -> Any:
    return option(default, help, type=_web_address, metavar="URL")


def names(help: str) -> Any:
    return option(frozenset(), help, type=_names, metavar="A,B", show_default=False)


def urls(help: str) -> Any:
    return option((), f"{help} May be repeated.", multiple=True, metavar="URL", show_default=False)


def _names(text: str | frozenset[str]) -> frozenset[str]:
    return frozenset(text.replace(",", " ").split()) if isinstance(text, str) else text


def _token(text: str) -> str:
    if not re.fullmatch(r"[!-~]*", text.strip()):
        raise click.BadParameter("give the token alone: it is ASCII without spaces")
    return text.strip()


def _web_address(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s<>|#?]+", text):
        raise ValueError("write an address such as https://example.com")
    return text.rstrip("/")
