"""The settings that say where alerts go, which `serve` and `test-alert` share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from agent.alerts.destination import Context, DestinationSettings
from agent.alerts.destinations import DESTINATIONS
from agent.alerts.routes import Routes, load_routes
from agent.cli._options import settings_of, settings_of_each
from agent.inputs.platform import Account
from agent.serving.data_folder import DataFolder
from agent.settings import address, option


@dataclass(frozen=True)
class RouteSettings:
    routes: Path | None = option(
        None, "Which alerts go where, in TOML.", type=click.Path(path_type=Path), metavar="FILE"
    )
    public_url: str | None = address(None, "Where people reach the dashboard, for links.")

    def load(
        self,
        destinations: Mapping[str, DestinationSettings],
        folder: DataFolder,
        accounts: Mapping[str, Account],
    ) -> Routes:
        return load_routes(self.routes, destinations, Context(self.public_url, folder.kept_secret, accounts))


def route_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The command gets `routing` and `destinations`."""
    return settings_of("routing", RouteSettings)(settings_of_each("destinations", DESTINATIONS)(command))
