"""What the component exports. Importing this is the build."""

import os
import sys
import typing
from types import SimpleNamespace

from componentize_py_types import Err
from wit_world import exports
from wit_world.imports import calls, types

from chattree_sdk import _json, output
from chattree_sdk._function import Function

from . import answering, building, failures, host_calls, http_clients, loading

if hasattr(exports, "Callbacks"):
    from .callbacks import Callbacks  # noqa: F401

# `chattree build` shows only what is between two of these.
_REPORT_MARK = "--- chattree ---"
# Python specialises code that has run a few times.
_REHEARSALS = 20


class Handler:
    def invoke(self, call: calls.Call) -> calls.Output:
        return answering.answer(
            lambda: loading.current().dispatch(call), output.to_host, calls.Output
        )


class Catalog:
    def describe(self) -> str:
        try:
            return _json.dumps(loading.current().describe())
        except BaseException as error:
            raise Err(types.Error_Failed(failures.report(error))) from None


def _rehearse() -> None:
    """Fills the interpreter's caches for what every call does, since a call starts from the build's."""
    function = Function(_echo)
    call = typing.cast(calls.Call, SimpleNamespace(trigger=calls.Trigger_Arguments('{"text":"a"}')))
    for _ in range(_REHEARSALS):
        answering.answer(lambda: function(call), output.to_host, calls.Output)


def _echo(text: str) -> str:
    return _json.dumps(text)


try:
    answering.install()
    host_calls.install()
    http_clients.install()
    building.add_own_files()
    loading.load()
    building.finish()
    _rehearse()
except BaseException as error:
    print(_REPORT_MARK, failures.report(error), _REPORT_MARK, sep="\n", file=sys.stderr)
    os._exit(1)
