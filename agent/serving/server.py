"""Running it all: the HTTP server and the tasks behind it start, stop and fail together."""

import asyncio
import contextlib
import signal
import socket
import time
from collections.abc import Callable, Coroutine, Iterator, Sequence
from typing import Any

import structlog
import uvicorn

from agent.alerts.delivery import Sender
from agent.alerts.destination import Destination
from agent.errors import UserError
from agent.history import timers
from agent.history.expiry import Limits, expire
from agent.monitoring.logs import where_raised
from agent.monitoring.outage import Unavailable, until_available
from agent.serving.connections import PlatformConnection
from agent.serving.demo import Demo
from agent.web.app import HEADERS, create_app
from agent.web.service import Service

_SECONDS_TO_DRAIN = 5
_SECONDS_BETWEEN_SWEEPS = 30
_SECONDS_BETWEEN_TICKS = 0.5

log = structlog.get_logger()


def claim_port(host: str, port: int) -> socket.socket:
    """Bound before the model loads, to fail early. It refuses connections until the server listens."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        raise UserError(
            f"cannot listen on {host}:{port} ({error}); choose another --port or --host"
        ) from None
    return listener


class _Server(uvicorn.Server):
    def __init__(self, service: Service, on_ready: Callable[[], None]) -> None:
        config = uvicorn.Config(
            create_app(service),
            log_config=None,
            access_log=False,  # URLs hold conversation ids, and Chatwoot's secret
            lifespan="off",
            ws="none",
            server_header=False,
            headers=list(HEADERS.items()),
            timeout_keep_alive=75,  # longer than a proxy's, or it would reuse a connection as we close it
            timeout_graceful_shutdown=_SECONDS_TO_DRAIN,
        )
        super().__init__(config)
        self._service, self._on_ready = service, on_ready

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn's own raises the signal again on its way out, before our clean-up has run."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self.handle_exit)
        yield

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        try:
            await super().startup(sockets)
        except OSError as error:  # someone took the port between our bind and our listen
            raise UserError(f"cannot listen: {error}; choose another --port") from None
        self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._service.is_stopping = True
        self._service.history.wake()
        await super().shutdown(sockets)


async def run(
    service: Service,
    listener: socket.socket,
    destinations: Sequence[Destination],
    limits: Limits,
    demo: bool,
    on_ready: Callable[[], None],
) -> None:
    history, pipeline = service.history, service.pipeline
    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback(history.close)
        stack.push_async_callback(pipeline.close)
        await _sweep(service, limits)
        await pipeline.start()
        jobs = [
            pipeline.run(),
            _keep_sweeping(service, limits),
            _keep_time(service),
            *(Sender(destination, history).run() for destination in destinations),
            *(
                PlatformConnection(service, name).run(account.client)
                for name, account in service.accounts.items()
                if account.client
            ),
        ]
        if demo:
            player = Demo(pipeline)
            stack.push_async_callback(player.clear)
            jobs.append(player.play())
        await _serve_beside(_Server(service, on_ready), listener, jobs)


async def _serve_beside(
    server: _Server, listener: socket.socket, jobs: Sequence[Coroutine[Any, Any, None]]
) -> None:
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(_loudly(job)) for job in jobs]
            await server.serve([listener])
            for task in tasks:
                task.cancel()
    except ExceptionGroup as failures:
        error: Exception = failures
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, UserError):
            raise error from None
        # An exception's text may quote a message.
        raise UserError(f"stopped by a fault: {type(error).__name__} at {where_raised(error)}") from None


async def _loudly(job: Coroutine[Any, Any, None]) -> None:
    """aiokafka can let an inner task's cancellation escape, which a task group would take in silence."""
    try:
        await job
    except asyncio.CancelledError as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise RuntimeError("cancelled from within").with_traceback(error.__traceback__) from None


async def _keep_time(service: Service) -> None:
    async def send_ticks() -> None:
        while ticks := await service.history.read(timers.due, time.time(), service.unheard_platforms):
            await service.pipeline.submit(list(ticks.values()))
            await service.history.write(timers.remove, ticks)  # after a kill they go again, to no effect

    while True:
        await until_available(send_ticks)
        await asyncio.sleep(_SECONDS_BETWEEN_TICKS)


async def _keep_sweeping(service: Service, limits: Limits) -> None:
    while True:
        await asyncio.sleep(min(_SECONDS_BETWEEN_SWEEPS, limits.seconds / 2))
        try:
            await _sweep(service, limits)
        except Unavailable as error:
            log.warning("could not drop what has expired", reason=str(error))


async def _sweep(service: Service, limits: Limits) -> None:
    expired = await service.history.write(expire, limits, time.time())
    if expired.deliveries or expired.unanalysed:
        log.error("dropped what waited too long", deliveries=expired.deliveries, messages=expired.unanalysed)
    await service.history.scrub()  # also what a kill, or the file's size, had left for later
