"""Turns an exception into the plugin's error, and into a traceback for its author."""

import sys
import traceback
from collections.abc import Iterator

from wit_world.imports import types

from chattree_sdk import errors

from . import building
from .host_calls import KINDS
from .memory_files import PLUGIN

_OWN_FRAMES = (
    "/chattree_runtime/",
    "/chattree_sdk/",
    "/asyncio/",
    "/json/encoder.py",
    "/importlib/",
    "<frozen importlib",
)


def to_host(error: BaseException) -> types.Error:
    # Libraries and authors wrap errors, and the user should still be offered the grant.
    for cause in _causes(error, with_context=False):
        if isinstance(cause, errors.PermissionDenied):
            return types.Error_PermissionDenied(cause.denial)
    for kind, case in KINDS.items():
        if isinstance(error, kind):
            return case(_encodable(str(error)))
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    said = ": ".join(filter(None, [type(error).__name__, str(error)]))
    return types.Error_Failed(_encodable("; ".join([said, *_remedies(error)])))


def report(error: BaseException) -> str:
    """The traceback, without the frames of the SDK."""
    whole = traceback.TracebackException.from_exception(error)
    parts: list[traceback.TracebackException | None] = [whole]
    while parts:
        if part := parts.pop():
            part.stack[:] = [
                it for it in part.stack if not any(own in it.filename for own in _OWN_FRAMES)
            ]
            parts += [part.__cause__, part.__context__, *(part.exceptions or ())]
    text = "".join(whole.format()).replace(f'File "{PLUGIN}/', 'File "')
    return _encodable("\n".join([text.rstrip(), *_remedies(error)]))


def _causes(error: BaseException, *, with_context: bool) -> Iterator[BaseException]:
    seen, pending = set(), [error]
    while pending:
        if id(error := pending.pop()) not in seen:
            seen.add(id(error))
            yield error
            context = error.__context__ if with_context else None
            pending += [it for it in (context, error.__cause__) if it is not None]
            pending += error.exceptions if isinstance(error, BaseExceptionGroup) else ()


def _remedies(error: BaseException) -> Iterator[str]:
    for cause in _causes(error, with_context=True):
        if not isinstance(cause, ImportError) or not (name := cause.name):
            continue
        is_missing = isinstance(cause, ModuleNotFoundError)
        # `from a import b` fails alike whether `a` or `a.b` is the native one.
        names = (name, f"{name}.{getattr(cause, 'name_from', None)}")
        if native := next(filter(building.is_native, names), None):
            yield f"{native} is a native module, which cannot run here; use a pure Python package"
        elif is_missing and name in building.left_out:
            yield f"{name} was left out; name it in an import statement, and run `chattree build`"
        elif is_missing and name.partition(".")[0] in sys.stdlib_module_names:
            yield f"Python has no module {name} in WebAssembly; do without it"
        elif is_missing:
            yield f"{name} is not in the plugin; install it into .venv, and run `chattree build`"


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
