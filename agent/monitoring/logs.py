"""Logs go to standard error: readable on a terminal, JSON Lines elsewhere. Never log a text or a secret."""

import logging
import sys
import time
import traceback
from pathlib import Path

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

LEVELS = ("debug", "info", "warning", "error")
_FRAMES_SHOWN = 6
_QUIET_SECONDS = 60
_last_warned: dict[tuple[str, ...], float] = {}


def configure_logs(level: str = "info") -> None:
    """Libraries log warnings and worse only, because their debug lines hold whole records."""
    shared: list[Processor] = [
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        _without_exception_text,
    ]
    renderer = structlog.dev.ConsoleRenderer() if sys.stderr.isatty() else structlog.processors.JSONRenderer()
    structlog.configure(
        processors=[*shared, renderer],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processor=renderer, foreign_pre_chain=[structlog.stdlib.add_logger_name, *shared]
        )
    )
    floor = max(logging.WARNING, logging.getLevelNamesMapping()[level.upper()])
    logging.basicConfig(handlers=[handler], level=floor, force=True)


def warn_now_and_then(event: str, **facts: str) -> None:
    """At most once a minute for each `reason`, however many calls meet it."""
    now, line = time.monotonic(), (event, facts.get("reason", ""))
    for old in [it for it, warned in _last_warned.items() if now - warned > _QUIET_SECONDS]:
        del _last_warned[old]
    if line not in _last_warned:
        _last_warned[line] = now
        structlog.get_logger().warning(event, **facts)


def where_raised(error: BaseException) -> str:
    """The innermost frames of a traceback, without the exception's text."""
    frames = traceback.extract_tb(error.__traceback__)[-_FRAMES_SHOWN:]
    return " > ".join(f"{Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames)


def _without_exception_text(_logger: WrappedLogger, _method: str, line: EventDict) -> EventDict:
    info = line.pop("exc_info", None)
    error = sys.exception() if info is True else info[1] if isinstance(info, tuple) else info
    if isinstance(error, BaseException):
        line.update(error=type(error).__name__, at=where_raised(error))
    return line
