"""`moodwire serve`."""

import asyncio
import re
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import click

from agent.alerts.destination import DestinationSettings
from agent.alerts.routes import Routes
from agent.cli._alerts import RouteSettings, route_options
from agent.cli._connections import Connections, connection_options
from agent.cli._options import EngineSettings, data_dir_option, settings_of, settings_of_each
from agent.errors import UserError
from agent.inputs.platform import Account, PlatformSettings
from agent.inputs.platforms import PLATFORMS
from agent.serving.data_folder import DataFolder
from agent.serving.settings import ServerSettings

if TYPE_CHECKING:  # these are imported on use, to keep `moodwire --help` quick
    from agent.history.database import History
    from agent.web.pipeline import Pipeline


@click.command()
@click.option("--demo", is_flag=True, help="Play the bundled sample chats into the dashboard.")
@settings_of("settings", ServerSettings)
@data_dir_option
@settings_of("engine", EngineSettings)
@settings_of_each("platforms", {name: platform.settings for name, platform in PLATFORMS.items()})
@route_options
@connection_options()
def serve(
    demo: bool,
    settings: ServerSettings,
    data_dir: Path,
    engine: EngineSettings,
    platforms: Mapping[str, PlatformSettings],
    routing: RouteSettings,
    destinations: Mapping[str, DestinationSettings],
    connections: Connections,
) -> None:
    """Take live chat, show the dashboard and send alerts.

    Alone it runs the models itself. With --kafka and --redis it is the front of the workers.
    Give secrets as variables: other users of the machine can see options.
    """
    from agent.history.database import FILE_NAME, History
    from agent.history.expiry import Limits
    from agent.monitoring.logs import configure_logs
    from agent.serving import server
    from agent.web.service import Service

    if bool(connections.kafka) != bool(connections.redis_url):
        raise UserError("give both --kafka and --redis to work with workers, or neither to work alone")
    configure_logs()
    with DataFolder(data_dir) as folder, server.claim_port(settings.host, settings.port) as listener:
        token = settings.token or folder.kept_secret("token", secrets.token_urlsafe)
        if not re.fullmatch(r"[!-~]+", token):
            raise UserError("the token must be ASCII without spaces, to fit in a header")
        accounts = {name: account for name, each in platforms.items() if (account := each.account())}
        routes = routing.load(destinations, folder, accounts)
        history = History(data_dir / FILE_NAME)
        pipeline = _pipeline(history, routes, connections, engine)
        service = Service(
            history,
            pipeline,
            settings.max_backlog,
            token,
            accounts,
            list(routes.destinations),
            max_wait=settings.max_wait,
        )
        limits = Limits(seconds=connections.state_ttl.total_seconds())

        def greet() -> None:
            url = _url(*listener.getsockname()[:2])
            # A token that was given is the operator's secret, and stays out of whatever collects this output.
            link = "/ (with the token that you set)" if settings.token else f"/#token={quote(token, safe='')}"
            facts = {
                "Sign in": (routing.public_url or url) + link,
                "Platforms": ", ".join(_ways_in(accounts)) or "none",
                "Alerts to": ", ".join(["the dashboard", *map(str, routes.routes)]),
                "Data": str(folder.path),
                "Secrets": ", ".join(map(str, folder.secret_files)),
            }
            lines = (f"  {name:<10} {fact}" for name, fact in facts.items() if fact)
            click.echo("\n".join([f"moodwire is listening on {url}", *lines]))

        asyncio.run(server.run(service, listener, list(routes.destinations.values()), limits, demo, greet))


def _pipeline(
    history: "History", routes: Routes, connections: Connections, engine: EngineSettings
) -> "Pipeline":
    if connections.kafka:
        from agent.serving.kafka_pipeline import KafkaPipeline

        if engine != EngineSettings(device=engine.device):
            click.echo(
                "With Kafka, the workers' model, rules and topics apply, not those given here.", err=True
            )
        kept_seconds = connections.state_ttl.total_seconds()
        return KafkaPipeline(history, routes, connections.redis_store(), connections.kafka, kept_seconds)

    click.echo("Loading the model...", err=True)
    from agent.serving.local_pipeline import LocalPipeline

    loaded = engine.load()
    rules = [*(rule.name for rule in loaded.rules.rules), "handled"] if loaded.rules else []
    topics = loaded.topics.names if loaded.topics else ()
    for line in routes.unknown_names({"rules": rules, "causes": loaded.analyser.causes, "topics": topics}):
        click.echo(f"Warning: {line}", err=True)
    return LocalPipeline(history, routes, loaded)


def _ways_in(accounts: Mapping[str, Account]) -> Iterator[str]:
    for name, account in accounts.items():
        if account.client:
            yield f"connecting to {name}"
        if account.secret:
            yield f"/hooks/{name}"


def _url(host: str, port: int) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
