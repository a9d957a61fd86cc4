"""Logs as JSON lines, which hold no key, position or track id.

An exception's message is where those would slip in: a `KeyError` quotes its key, Polars a cell and
PostgreSQL a whole row. So an exception is logged by its kind and its place, without its message.
"""

import logging
import re
import sys
import threading
import traceback
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

import psycopg
import structlog
from structlog.typing import EventDict

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
job_id: ContextVar[str | None] = ContextVar("job_id", default=None)

MAX_REPEATS_A_SECOND = 20

_QUOTED = re.compile(r"%\(\w+\)\w|%\w|[(<].*")
_DIAGNOSTICS = ("sqlstate", "table_name", "column_name", "constraint_name", "source_function")
_SPEAK_ONLY_OF_THE_BROKER = ("redis.", "kombu.")


def configure(process: str, level: str, packages: Sequence[str]) -> None:
    """`level` is for our own `packages`. Below warnings, libraries log URLs and statements."""
    handler = logging.StreamHandler()
    handler.setFormatter(formatter(process))
    handler.addFilter(Repeats())
    logging.basicConfig(handlers=[handler], level=max(logging.WARNING, _number(level)), force=True)
    for name in packages:
        logging.getLogger(name).setLevel(_number(level))
    logging.lastResort = handler  # Celery's pool cuts its logger off from the root.
    logging.captureWarnings(True)
    sys.excepthook = lambda _kind, error, _traceback: _log_uncaught(error)
    threading.excepthook = lambda uncaught: _log_uncaught(uncaught.exc_value)


def _number(level: str) -> int:
    return logging.getLevelNamesMapping()[level.upper()]


def _log_uncaught(error: BaseException | None) -> None:
    logging.getLogger(__name__).critical("Nothing caught this.", exc_info=error)


def formatter(process: str) -> logging.Formatter:
    def line(_logger: object, _method: str, event: EventDict) -> EventDict:
        record: logging.LogRecord = event["_record"]
        error = event["exc_info"][1] if "exc_info" in event else None
        fields = {
            "time": event["timestamp"],
            "level": record.levelname.lower(),
            "process": process,
            "logger": record.name,
            "message": _message(record, event["positional_args"], has_error=error is not None),
            "request_id": request_id.get(),
            "job_id": job_id.get(),
            **getattr(record, "fields", {}),
            "exceptions": [_described(each) for each in _chain(error, set())] if error else None,
        }
        return {name: value for name, value in fields.items() if value is not None}

    stamp = structlog.processors.TimeStamper("iso")
    return structlog.stdlib.ProcessorFormatter(
        processors=[stamp, line, structlog.processors.JSONRenderer()], pass_foreign_args=True
    )


class Repeats(logging.Filter):
    """In an outage, thousands of requests a second have the same thing to say."""

    def __init__(self) -> None:
        self._second = 0
        self._said: Counter[tuple[str, int]] = Counter()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno not in (logging.INFO, logging.WARNING):
            return True
        if int(record.created) != self._second:
            self._second, self._said = int(record.created), Counter()
        self._said[record.pathname, record.lineno] += 1
        return self._said[record.pathname, record.lineno] <= MAX_REPEATS_A_SECOND


def _message(record: logging.LogRecord, args: Any, has_error: bool) -> str:
    text = str(_without_message(record.msg))
    if has_error and not record.name.startswith("tarry"):
        # Celery and asyncio quote the exception, or a call's arguments, as plain text.
        return _QUOTED.sub("…", text.partition("\n")[0])
    if isinstance(args, Mapping):
        return text % {name: _without_message(each) for name, each in args.items()}
    return text % tuple(map(_without_message, args)) if args else text


def _without_message(value: object) -> object:
    if not isinstance(value, BaseException):
        return value
    return ": ".join(filter(None, (_kind(value), _harmless_message(value))))


def _kind(error: BaseException) -> str:
    return f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")


def _harmless_message(error: BaseException) -> str | None:
    if _kind(error).startswith(_SPEAK_ONLY_OF_THE_BROKER) or isinstance(error, ImportError):
        return str(error)
    return error.strerror if isinstance(error, OSError) else None


def _chain(error: BaseException, seen: set[int]) -> Iterator[BaseException]:
    """The error, then all that led to it."""
    seen.add(id(error))
    yield error
    members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
    for cause in (*members, error.__cause__ or error.__context__):
        if cause is not None and id(cause) not in seen:
            yield from _chain(cause, seen)


def _described(error: BaseException) -> dict[str, Any]:
    described: dict[str, Any] = {"type": _kind(error), "message": _harmless_message(error)}
    if isinstance(error, psycopg.Error):
        described |= {name: getattr(error.diag, name) for name in _DIAGNOSTICS}
    described["frames"] = [
        f"{frame.f_globals.get('__name__')}:{line} {frame.f_code.co_qualname}"
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    return {name: value for name, value in described.items() if value}
