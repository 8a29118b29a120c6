"""Whether a worker is ready and whether it is alive, judged by real progress, and the pages that tell."""

import time
from collections.abc import Callable

import prometheus_client
import structlog
from aiohttp import web
from aiohttp.typedefs import Handler

from agent.errors import UserError
from agent.monitoring.outage import Outages, Unavailable

DEFAULT_PORT = 8485

log = structlog.get_logger()


class Health(Outages):
    """Waiting for a dependency is not a stall: a restart would not help, so it is only not ready."""

    def __init__(self, stall_seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__()
        self.waiting_for: set[str] = set()  # topics in whose group this worker has no place yet
        self.stall_seconds, self._clock = stall_seconds, clock
        self._last_progress = clock()

    def progressed(self) -> None:
        """A batch is done, or there is nothing to do."""
        self._last_progress = self._clock()

    def report(self, activity: object, outage: Unavailable | None) -> None:
        super().report(activity, outage)
        if outage and outage.is_external:
            self.progressed()

    def stall(self) -> str | None:
        idle = self._clock() - self._last_progress
        return f"no progress for {idle:.0f} s" if idle > self.stall_seconds else None

    def obstacle(self) -> str | None:
        waiting = f"waiting for partitions of {min(self.waiting_for)}" if self.waiting_for else None
        return self.stall() or self.first() or waiting


async def serve_health(health: Health, host: str, port: int | None) -> web.AppRunner:
    """Serve on the worker's own event loop, so that a blocked loop fails its probes too."""

    def verdict(problem: Callable[[], str | None]) -> Handler:
        async def page(_: web.Request) -> web.Response:
            reason = problem()
            return web.Response(text=f"{reason or 'ok'}\n", status=503 if reason else 200)

        return page

    async def metrics(_: web.Request) -> web.Response:
        headers = {"Content-Type": prometheus_client.CONTENT_TYPE_PLAIN_0_0_4}
        return web.Response(body=prometheus_client.generate_latest(), headers=headers)

    app = web.Application()
    app.router.add_get("/healthz", verdict(health.stall))
    app.router.add_get("/readyz", verdict(health.obstacle))
    app.router.add_get("/metrics", metrics)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    # With no port named, a second worker on the same machine takes any free one.
    for candidate in [DEFAULT_PORT, 0] if port is None else [port]:
        try:
            await web.TCPSite(runner, host, candidate).start()
        except OSError as error:
            failure = error.strerror
        else:
            log.info("serving health and metrics", host=host, port=runner.addresses[0][1])
            return runner
    await runner.cleanup()
    raise UserError(f"cannot serve health and metrics on {host}:{port or DEFAULT_PORT}: {failure}")
