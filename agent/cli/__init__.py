"""The `moodwire` command. Each subcommand is a module here with a click command of its own name."""

import importlib
import pkgutil
from typing import Any

import click

from agent.errors import UserError
from models.errors import ModelError

_TRAINING_EXTRA = {"matplotlib", "sklearn"}


class _Commands(click.Group):
    """Imports a subcommand only when it runs, so that `replay` never loads Faust or the web stack."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = (module.name for module in pkgutil.iter_modules(__path__))
        return sorted(name.replace("_", "-") for name in modules if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{name}"), name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (UserError, ModelError) as error:
            raise click.ClickException(str(error)) from None
        except ModuleNotFoundError as error:
            if (error.name or "").partition(".")[0] not in _TRAINING_EXTRA:
                raise
            raise click.ClickException(
                f"`moodwire {ctx.invoked_subcommand}` needs the `training` extra: "
                "in moodwire's folder, run pip install '.[training]'"
            ) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="moodwire")
def main() -> None:
    """Who feels what in live chat, why, and when to step in."""
