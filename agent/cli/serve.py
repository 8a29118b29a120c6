"""`moodwire serve`."""

import asyncio
import logging
import re
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

import click

from agent.alerts.destination import Context, DestinationSettings
from agent.alerts.destinations import DESTINATIONS
from agent.cli._connections import Connections, connection_options
from agent.cli._options import EngineSettings, data_dir_option, settings_of, settings_of_each
from agent.errors import UserError
from agent.inputs.platform import PlatformSettings
from agent.inputs.platforms import PLATFORMS
from agent.serving.data_folder import DataFolder
from agent.serving.settings import ServerSettings

if TYPE_CHECKING:  # these are imported on use, to keep `moodwire --help` quick
    from agent.history.database import History
    from agent.history.deliveries import Router
    from agent.web.pipeline import Pipeline
    from agent.web.service import Service


@click.command()
@click.option("--demo", is_flag=True, help="Play the bundled sample chats into the dashboard.")
@settings_of("settings", ServerSettings)
@data_dir_option
@settings_of("engine", EngineSettings)
@settings_of_each("platforms", {name: platform.settings for name, platform in PLATFORMS.items()})
@settings_of_each("alerts", DESTINATIONS)
@connection_options()
def serve(
    demo: bool,
    settings: ServerSettings,
    data_dir: Path,
    engine: EngineSettings,
    platforms: Mapping[str, PlatformSettings],
    alerts: Mapping[str, DestinationSettings],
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
        context = Context(settings.public_url, folder.kept_secret)
        destinations = {it.name: it for each in alerts.values() for it in each.destinations(context)}
        history = History(data_dir / FILE_NAME)
        pipeline = _pipeline(history, lambda _alert: destinations, connections, engine)
        service = Service(history, pipeline, settings.max_backlog, token, accounts, list(destinations))
        limits = Limits(seconds=connections.state_ttl.total_seconds())

        def greet() -> None:
            host, port, *_ = listener.getsockname()
            click.echo(_greeting(host, port, settings, service, folder))

        asyncio.run(server.run(service, listener, list(destinations.values()), limits, demo, greet))


def _pipeline(
    history: "History", router: "Router", connections: Connections, engine: EngineSettings
) -> "Pipeline":
    if connections.kafka:
        from agent.serving.kafka_pipeline import KafkaPipeline

        # In an outage it writes sixty lines a second; our own lines give the reason.
        logging.getLogger("aiokafka").propagate = False
        logging.getLogger("aiokafka").addHandler(logging.NullHandler())
        if engine != EngineSettings(device=engine.device):
            click.echo("With Kafka, the workers' model and rules apply, not those given here.", err=True)
        kept_seconds = connections.state_ttl.total_seconds()
        return KafkaPipeline(history, router, connections.redis_store(), connections.kafka, kept_seconds)

    click.echo("Loading the model...", err=True)
    from agent.serving.local_pipeline import LocalPipeline

    return LocalPipeline(history, router, engine.load())


def _greeting(host: str, port: int, settings: ServerSettings, service: "Service", folder: DataFolder) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    # A token that was given is the operator's secret, and stays out of whatever collects this output.
    link = "/ (with the token that you set)" if settings.token else f"/#token={quote(service.token, safe='')}"
    facts = {
        "Sign in": (settings.public_url or url) + link,
        "Platforms": ", ".join(f"/hooks/{name}" for name in service.accounts) or "none",
        "Alerts to": ", ".join(["the dashboard", *service.destinations]),
        "Data": str(folder.path),
        "Secrets": ", ".join(map(str, folder.secret_files)),
    }
    lines = (f"  {name:<10} {fact}" for name, fact in facts.items() if fact)
    return "\n".join([f"moodwire is listening on {url}", *lines])
