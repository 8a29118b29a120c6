"""`moodwire serve`."""

import asyncio
import logging
import re
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import click

from agent.cli._connections import Connections, connection_options
from agent.cli._options import data_dir_option, device_option, model_option, rules_option, setting
from agent.errors import UserError

if TYPE_CHECKING:  # these are imported on use, to keep `moodwire --help` quick
    from agent.alerts.destination import Destination
    from agent.history.database import History
    from agent.inputs.platform import Account
    from agent.web.pipeline import Pipeline


def _names(text: str) -> frozenset[str]:
    return frozenset(text.replace(",", " ").split())


def _web_address(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s<>|#?]+", text):
        raise ValueError("write an address such as https://moodwire.example.com")
    return text.rstrip("/")


_LIST = {"type": _names, "default": "", "show_default": False, "metavar": "A,B"}
_SECRET = {"type": str.strip, "metavar": "SECRET"}  # one that was read from a file ends in a line break


@click.command()
@click.option("--demo", is_flag=True, help="Play the bundled sample chats into the dashboard.")
@setting("host", default="127.0.0.1", help="The address to listen on.")
@setting("port", type=click.IntRange(0, 65535), default=8484, help="0 takes a free one.")
@setting("token", **_SECRET, help="For the API and the dashboard. Without it, one is made and kept.")
@setting("public-url", type=_web_address, metavar="URL", help="Where people reach the dashboard, for links.")
@setting(
    "max-backlog", type=click.IntRange(1), default=10_000, help="Answer 429 while this many messages wait."
)
@data_dir_option
@model_option
@device_option
@rules_option
@setting("slack-signing-secret", **_SECRET, help="Turns on /hooks/slack.")
@setting("slack-bot-token", **_SECRET, help="xoxb-... with users:read, to show names beside ids.")
@setting("slack-agents", **_LIST, help="The member ids of your team.")
@setting("slack-ticket-channels", **_LIST, help="Ids of channels where each new post opens a conversation.")
@setting("telegram-secret", **_SECRET, help="Turns on /hooks/telegram.")
@setting("telegram-agents", **_LIST, help="The usernames or ids of your team.")
@setting("chatwoot-secret", **_SECRET, help="Turns on /hooks/chatwoot.")
@setting("slack-webhook-url", multiple=True, metavar="URL", help="Post alerts to Slack. May be repeated.")
@setting("webhook-url", multiple=True, metavar="URL", help="Post signed alerts here. May be repeated.")
@setting("webhook-secret", **_SECRET, help="whsec_... to sign with. Without it, one is made and kept.")
@connection_options()
def serve(connections: Connections, data_dir: Path, **options: Any) -> None:
    """Take live chat, show the dashboard and send alerts.

    Alone it runs the models itself. With --kafka and --redis it is the front of the workers.
    Give secrets as variables: other users of the machine can see options.
    """
    from agent.history.database import FILE_NAME, History
    from agent.history.expiry import Limits
    from agent.monitoring.logs import configure_logs
    from agent.serving import data_folder, server
    from agent.web.service import Service

    if bool(connections.kafka) != bool(connections.redis_url):
        raise UserError("give both --kafka and --redis to work with workers, or neither to work alone")
    configure_logs()
    with data_folder.holding(data_dir), server.claim_port(options["host"], options["port"]) as listener:
        token = options["token"] or data_folder.kept_secret(data_dir / "token", secrets.token_urlsafe)
        if not re.fullmatch(r"[!-~]+", token):
            raise UserError("the token must be ASCII without spaces, to fit in a header")
        sinks, accounts = _sinks(data_dir, options), _accounts(options)
        history = History(data_dir / FILE_NAME)
        pipeline = _pipeline(history, connections, data_dir, sinks, options)
        service = Service(history, pipeline, options["max_backlog"], token, accounts)
        limits = Limits(seconds=connections.state_ttl.total_seconds())

        def greet() -> None:
            click.echo(_greeting(listener.getsockname(), token, data_dir, list(accounts), sinks, options))

        asyncio.run(server.run(service, listener, sinks, limits, options["demo"], greet))


def _accounts(options: dict[str, Any]) -> dict[str, "Account"]:
    from agent.inputs.platform import Account
    from agent.inputs.slack.names import SlackNames

    accounts = {
        "slack": Account(
            options["slack_signing_secret"],
            options["slack_agents"],
            options["slack_ticket_channels"],
            SlackNames(options["slack_bot_token"]) if options["slack_bot_token"] else None,
        ),
        "telegram": Account(options["telegram_secret"], options["telegram_agents"]),
        "chatwoot": Account(options["chatwoot_secret"]),
    }
    return {name: account for name, account in accounts.items() if account.secret}


def _sinks(data_dir: Path, options: dict[str, Any]) -> list["Destination"]:
    from agent.alerts.slack import slack_destination
    from agent.alerts.webhook import new_secret, webhook_destination
    from agent.serving.data_folder import kept_secret

    sinks = [
        slack_destination(url, options["public_url"]) for url in dict.fromkeys(options["slack_webhook_url"])
    ]
    for url in dict.fromkeys(options["webhook_url"]):
        secret = options["webhook_secret"] or kept_secret(data_dir / "webhook-secret", new_secret)
        sinks.append(webhook_destination(url, secret))
    return sinks


def _pipeline(
    history: "History",
    connections: Connections,
    data_dir: Path,
    sinks: Sequence["Destination"],
    options: dict[str, Any],
) -> "Pipeline":
    names = [sink.name for sink in sinks]
    if connections.kafka:
        from agent.serving.kafka_pipeline import KafkaPipeline

        # In an outage it writes sixty lines a second; our own lines give the reason.
        logging.getLogger("aiokafka").propagate = False
        logging.getLogger("aiokafka").addHandler(logging.NullHandler())
        if options["rules"] or options["model"]:
            click.echo("With Kafka, the workers' model and rules apply, not those given here.", err=True)
        kept_seconds = connections.state_ttl.total_seconds()
        return KafkaPipeline(history, connections.redis_store(), names, connections.kafka, kept_seconds)

    click.echo("Loading the model...", err=True)
    from agent.engine.engine import Engine
    from agent.engine.rules import load_rules
    from agent.serving.local_pipeline import LocalPipeline
    from models.analyser import Analyser

    analyser = Analyser.load(options["model"], options["device"])
    engine = Engine(analyser, load_rules(options["rules"], analyser))
    return LocalPipeline(history, connections.store(data_dir), names, engine)


def _greeting(
    address: tuple[Any, ...],
    token: str,
    data_dir: Path,
    platforms: Sequence[str],
    sinks: Sequence["Destination"],
    options: dict[str, Any],
) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address[0], address[0])
    url = f"http://[{host}]:{address[1]}" if ":" in host else f"http://{host}:{address[1]}"
    # A token that was given is the operator's secret, and stays out of whatever collects this output.
    link = "/ (with the token that you set)" if options["token"] else f"/#token={quote(token, safe='')}"
    facts = {
        "Sign in": (options["public_url"] or url) + link,
        "Platforms": ", ".join(f"/hooks/{name}" for name in platforms) or "none",
        "Alerts to": ", ".join(["the dashboard", *(sink.name for sink in sinks)]),
        "Data": str(data_dir),
    }
    if options["webhook_url"] and not options["webhook_secret"]:
        facts["Signed by"] = f"the secret in {data_dir / 'webhook-secret'}"
    return "\n".join(
        [f"moodwire is listening on {url}", *(f"  {name:<10} {fact}" for name, fact in facts.items())]
    )
