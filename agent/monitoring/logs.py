"""Logs go to standard error: readable on a terminal, JSON Lines elsewhere. Never log a text or a secret."""

import logging
import sys
import traceback
from pathlib import Path

import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

LEVELS = ("debug", "info", "warning", "error")
_FRAMES_SHOWN = 6
_QUIET_SECONDS = 10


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
    handler.addFilter(_FewerRepeats())
    floor = max(logging.WARNING, logging.getLevelNamesMapping()[level.upper()])
    logging.basicConfig(handlers=[handler], level=floor, force=True)


def where_raised(error: BaseException) -> str:
    """The innermost frames of a traceback, without the exception's text."""
    frames = traceback.extract_tb(error.__traceback__)[-_FRAMES_SHOWN:]
    return " > ".join(f"{Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames)


class _FewerRepeats(logging.Filter):
    """While a broker is away, aiokafka says so many times a second. Errors with a traceback all pass."""

    def __init__(self) -> None:
        super().__init__()
        self._last_shown: dict[tuple[str, int], float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.exc_info or not record.name.startswith("aiokafka"):
            return True
        place = (record.pathname, record.lineno)
        if abs(record.created - self._last_shown.get(place, 0)) < _QUIET_SECONDS:
            return False
        self._last_shown[place] = record.created
        return True


def _without_exception_text(_logger: WrappedLogger, _method: str, line: EventDict) -> EventDict:
    info = line.pop("exc_info", None)
    error = sys.exception() if info is True else info[1] if isinstance(info, tuple) else info
    if isinstance(error, BaseException):
        line.update(error=type(error).__name__, at=where_raised(error))
    return line
