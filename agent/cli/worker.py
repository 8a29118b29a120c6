"""`moodwire worker`"""

import asyncio

import click
import structlog

from agent.cli._connections import Connections, connection_options
from agent.cli._foreign import FROM_TOPIC, WHEN, foreign_topic
from agent.cli._options import EngineSettings, setting, settings_of
from agent.cli._read_options import field_options
from agent.engine.engine import Engine
from agent.inputs.options import ReadOptions
from agent.monitoring.logs import LEVELS, configure_logs

log = structlog.get_logger()


@click.command()
@settings_of("engine_settings", EngineSettings)
@setting("from-topic", **FROM_TOPIC)
@setting("since", metavar="WHEN", help=f"Where a first start begins in it, instead of now: {WHEN}.")
@field_options
@connection_options()
@setting("health-host", default="127.0.0.1", help="Where /healthz, /readyz and /metrics listen.")
@setting("health-port", type=click.IntRange(0, 65535), help="Their port.  [default: 8485, or any if taken]")
@setting(
    "stall-seconds",
    type=click.IntRange(5),
    default=120,
    help="/healthz fails when records have waited this long with no batch done; after twice that, it exits.",
)
@setting("log-level", type=click.Choice(LEVELS, case_sensitive=False), default="info", help="What to log.")
def worker(
    connections: Connections,
    engine_settings: EngineSettings,
    from_topic: str | None,
    since: str | None,
    reading: ReadOptions,
    health_host: str,
    health_port: int | None,
    stall_seconds: int,
    log_level: str,
) -> None:
    """Analyse the messages on Kafka, with state in Redis.

    Start more workers to share the partitions. SIGTERM finishes the batches under way and leaves.
    """
    from agent.stream.health import Health, serve_health
    from agent.stream.relay import Plan, inspect
    from agent.stream.topics import ensure_topics
    from agent.stream.worker import Worker

    theirs = foreign_topic(from_topic, since, reading)
    if not theirs and reading != ReadOptions():
        raise click.UsageError("the options that name fields and roles need --from-topic")
    kafka, store = connections.require_kafka(), connections.redis_store()
    configure_logs(log_level)

    async def check() -> list[str]:
        await store.check()
        return [*await ensure_topics(kafka), *await store.risks()]

    async def work(engine: Engine, plan: Plan | None) -> None:
        health = Health(stall_seconds)
        pages = await serve_health(health, health_host, health_port)
        log.info("starting", model=engine.analyser.id, kafka=kafka.servers, prefix=kafka.prefix)
        try:
            await Worker(engine, store, kafka, health, plan).run()
        finally:
            await pages.cleanup()

    with asyncio.Runner() as runner:
        try:
            # These come first, because the model takes seconds to load.
            plan = runner.run(inspect(kafka, store, theirs)) if theirs else None
            risks = runner.run(check())
            engine = engine_settings.load()
            for risk in risks:
                log.warning(risk)
            runner.run(work(engine, plan))
        finally:
            runner.run(store.close())
