"""The export of an extension: passes each of the host's callbacks to its handler."""

import inspect
import typing
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from componentize_py_types import Err
from wit_world import exports
from wit_world.imports import hooks, widgets

from chattree_sdk import output
from chattree_sdk.extension import Extension

from . import event_loop, loading
from .answering import answer


def _spans(line: Any) -> Any:
    """A line of a widget may be a string, a span, or a list of those."""
    spans = line if isinstance(line, list) else [line]
    return [
        widgets.Span(it, widgets.SpanStyle.NORMAL) if isinstance(it, str) else it for it in spans
    ]


# What a handler returns, as its callback's result.
_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "call_tool": output.to_host,
    "on_hook": lambda decision: decision or hooks.Decision_Allow(),
    "enrich": lambda text: text or "",
    "render_widget": _spans,
    "render_overlay": lambda lines: [_spans(line) for line in lines],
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

        unchanged = (lambda _: None) if hint is type(None) else (lambda result: result)
        return answer(run, _CONVERSIONS.get(name, unchanged), hint)

    return call


for _name, _declared in vars(exports.Callbacks).items():
    if inspect.isfunction(_declared) and not hasattr(Callbacks, _name):
        setattr(Callbacks, _name, _callback(_name, typing.get_type_hints(_declared)["return"]))
