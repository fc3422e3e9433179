"""Makes the host's raw functions raise the SDK's errors, and checks what goes to the host.

The bindings end the whole instance at a value of the wrong type, where Python would raise.
"""

import dataclasses
import functools
import inspect
import sys
import typing
from collections.abc import Callable
from typing import Any

from componentize_py_types import Err
from wit_world.imports import types

from chattree_sdk import errors

is_loading = True
"""The author's modules are being imported. In a build, there is no host then."""

KINDS: dict[type[errors.Error], Callable[[str], types.Error]] = {
    errors.InvalidArgument: types.Error_InvalidArgument,
    errors.NotFound: types.Error_NotFound,
    errors.LimitExceeded: types.Error_LimitExceeded,
    errors.Blocked: types.Error_Blocked,
    errors.Timeout: types.Error_Timeout,
    errors.Unsupported: types.Error_Unsupported,
    errors.Error: types.Error_Failed,
}

_hints_of: Callable[[Any], dict[str, Any]] = functools.cache(typing.get_type_hints)


def install() -> None:
    for name, module in sys.modules.copy().items():
        if name.startswith("wit_world.imports."):
            for key, value in vars(module).copy().items():
                if inspect.isfunction(value) and value.__module__ == name:
                    setattr(module, key, _guarded(f"{name.rpartition('.')[2]}.{key}", value))
                elif dataclasses.is_dataclass(value):
                    _hints_of(value)


def _guarded(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    signature, hints = inspect.signature(function), _hints_of(function)

    @functools.wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        if is_loading:
            raise RuntimeError(
                f"{name} cannot be called while a module is imported; call it in a tool"
            )
        for key, value in signature.bind(*arguments, **named).arguments.items():
            check(value, hints[key], f"`{key}` of {name}")
        try:
            return function(*arguments, **named)
        except Err as error:
            cause = error.value
        if isinstance(cause, types.Error_PermissionDenied):
            raise errors.PermissionDenied(cause.value)
        raise next(kind for kind, case in KINDS.items() if case is type(cause))(cause.value)

    return call


def check(value: Any, hint: Any, what: str) -> None:
    """Raises unless the bindings can pass `value` as the type that `hint` names."""
    members = typing.get_args(hint)
    if typing.get_origin(hint) is list and isinstance(value, list):
        for item in value:
            check(item, members[0], what)
        return
    if typing.get_origin(hint) is typing.Union:
        matching = (it for it in members if isinstance(value, typing.get_origin(it) or it))
        return check(value, next(matching, members[0]), what)
    kind = typing.get_origin(hint) or hint
    if not isinstance(value, int | float if kind is float else kind):
        raise TypeError(f"{what} must be a {kind.__name__}, and is {repr(value)[:100]}")
    if isinstance(value, str) and not value.isascii():
        value.encode()  # A lone surrogate raises.
    elif dataclasses.is_dataclass(value):
        for key, member in _hints_of(kind).items():
            check(getattr(value, key), member, what)
