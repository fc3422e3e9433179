"""Runs asyncio with timers alone: the sandbox has no sockets to wait on, and no threads."""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable
from typing import Any


class _Sleeper:
    """Stands in for a selector."""

    def select(self, timeout: float | None) -> list[object]:
        if timeout is None:
            raise RuntimeError("every task is waiting, and nothing can wake one")
        if timeout > 0:
            time.sleep(timeout)
        return []


class _Loop(asyncio.BaseEventLoop):
    _selector = _Sleeper()

    def _process_events(self, events: object) -> None:
        pass

    def _write_to_self(self) -> None:
        pass

    def run_in_executor(self, executor: Any, func: Callable[..., Any], *args: Any) -> Any:  # type: ignore[override]
        """Runs it here and now, so that `asyncio.to_thread` works."""
        future = self.create_future()
        try:
            future.set_result(func(*args))
        except Exception as error:
            future.set_exception(error)
        return future


def install() -> None:
    for module in (asyncio, asyncio.events):
        vars(module)["new_event_loop"] = _Loop


# One loop for all of an extension's callbacks, which may share locks and clients.
_loop = _Loop()


def result_of(value: object | Awaitable[object]) -> Any:
    return _loop.run_until_complete(value) if inspect.isawaitable(value) else value
