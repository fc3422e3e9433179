"""The export of an extension: passes each of the host's callbacks to its handler."""

import inspect
import typing
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from componentize_py_types import Err
from wit_world import exports
from wit_world.imports import calls, hooks

from chattree_sdk import output
from chattree_sdk.extension import Extension

from . import event_loop, loading
from .answering import answer

_CONVERSIONS: dict[object, Callable[[Any], Any]] = {
    calls.Output: output.to_host,
    hooks.Decision: lambda decision: decision or hooks.Decision_Allow(),
    str: lambda text: text or "",
    type(None): lambda _: None,
}


def _extension() -> Extension:
    plugin = loading.current()
    # A plain `Plugin` can be resident too, and has nothing to register.
    return plugin if isinstance(plugin, Extension) else Extension()


def _run_all(functions: Callable[[], list[Callable[[], object]]]) -> None:
    answer(lambda: [event_loop.result_of(run()) for run in functions()], lambda _: None, type(None))


class Callbacks:
    def activate(self) -> None:
        _run_all(lambda: _extension().activation)

    def deactivate(self) -> None:
        # It has no way to fail, and the log has the traceback.
        with suppress(Err):
            _run_all(lambda: _extension().deactivation)


def _callback(name: str, hint: object) -> Callable[..., object]:
    def call(_: Callbacks, handler: int, *arguments: object) -> object:
        def run() -> object:
            target = _extension().handlers[handler]
            return getattr(target, name, target)(*arguments)

        return answer(run, _CONVERSIONS.get(hint, lambda result: result), hint)

    return call


for _name, _declared in vars(exports.Callbacks).items():
    if inspect.isfunction(_declared) and not hasattr(Callbacks, _name):
        setattr(Callbacks, _name, _callback(_name, typing.get_type_hints(_declared)["return"]))
