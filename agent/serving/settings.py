"""The settings of `serve` itself. Platforms and destinations declare their own."""

from dataclasses import dataclass

import click

from agent.settings import option, secret


@dataclass(frozen=True)
class ServerSettings:
    host: str = option("127.0.0.1", "The address to listen on.")
    port: int = option(8484, "0 takes a free one.", type=click.IntRange(0, 65535))
    token: str | None = secret("For the API and the dashboard. Without it, one is made and kept.")
    max_backlog: int = option(10_000, "Answer 429 while this many messages wait.", type=click.IntRange(1))
    max_wait: float = option(
        10, "The seconds after which ?wait=true is answered with 202.", type=click.FloatRange(0, 300)
    )
