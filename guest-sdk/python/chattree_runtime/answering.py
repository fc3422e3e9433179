"""Runs the author's code for the host, and sends what it logs to the plugin's log."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

from componentize_py_types import Err
from wit_world.imports import core

from chattree_sdk import PermissionDenied

from . import event_loop, failures, host_calls

T = TypeVar("T")


def answer(run: Callable[[], object], convert: Callable[[Any], T], hint: object) -> T:
    """Whatever goes wrong, the host gets an error and not a trap. `hint` is the type that it expects."""
    try:
        result = convert(event_loop.result_of(run()))
        host_calls.check(result, hint, "the result")
        return result
    except BaseException as error:
        failure = failures.to_host(error)
        if not isinstance(error, PermissionDenied):
            _log(core.LogLevel.ERROR, failures.report(error))
    raise Err(failure)


class _HostLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if not host_calls.is_loading:
            level = min(max(record.levelno // 10 - 1, 0), core.LogLevel.ERROR.value)
            _log(core.LogLevel(level), self.format(record))


def _log(level: core.LogLevel, text: str) -> None:
    for line in text.splitlines():
        core.log(level, line, [])


def install() -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[_HostLog()])
