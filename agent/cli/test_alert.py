"""`moodwire test-alert`."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from agent.alerts.destination import DestinationSettings
from agent.alerts.routes import Route
from agent.alerts.trial import try_route
from agent.cli._alerts import RouteSettings, route_options
from agent.cli._options import data_dir_option
from agent.errors import UserError, choices
from agent.serving.data_folder import DataFolder


@click.command("test-alert")
@click.argument("names", nargs=-1, metavar="[ROUTE]...")
@click.option(
    "--conversation", default="test", help="A Chatwoot route needs a real one, such as chatwoot:1:42."
)
@route_options
@data_dir_option
def test_alert(
    names: Sequence[str],
    conversation: str,
    routing: RouteSettings,
    destinations: Mapping[str, DestinationSettings],
    data_dir: Path,
) -> None:
    """Send a test alert down the named routes, or down all.

    It takes the settings of `serve`, which need not be running. The URLs that get every
    alert are the routes `slack` and `webhook`.
    """
    routes = routing.load(destinations, DataFolder(data_dir), {}).routes
    if not (known := list(dict.fromkeys(route.name for route in routes))):
        raise UserError("there is no route: give --routes, --slack-webhook-url or --webhook-url")
    for name in names:
        if name not in known:
            raise UserError(f"no route is named `{name}`; {choices(name, known)}")
    if not asyncio.run(_try([route for route in routes if not names or route.name in names], conversation)):
        raise SystemExit(1)


async def _try(routes: Sequence[Route], conversation_id: str) -> bool:
    failures = await asyncio.gather(*(try_route(route, conversation_id) for route in routes))
    for route, failure in zip(routes, failures, strict=True):
        click.echo(f"{route}: {f'failed: {failure}' if failure else 'delivered'}")
    return not any(failures)
