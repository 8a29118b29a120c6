"""Settings that several commands share. Each is an option and an environment variable."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click
import platformdirs

Command = TypeVar("Command", bound=Callable[..., Any])


def setting(name: str, **attributes: Any) -> Callable[[Command], Command]:
    """The option `--some-name`, also read from MOODWIRE_SOME_NAME."""
    variable = "MOODWIRE_" + name.upper().replace("-", "_")
    return click.option(f"--{name}", envvar=variable, show_envvar=True, **attributes)


model_option = setting(
    "model",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A model bundle, instead of the default one.",
)
device_option = setting("device", default="auto", help="auto, cpu, cuda or cuda:N.")
rules_option = setting(
    "rules", type=click.Path(path_type=Path), metavar="FILE", help="Alert rules, instead of the default ones."
)
data_dir_option = setting(
    "data-dir",
    type=click.Path(path_type=Path, file_okay=False),
    default=lambda: platformdirs.user_data_path("moodwire"),
    show_default="the user's data folder",
    help="Where `serve` keeps its SQLite file and token.",
)
