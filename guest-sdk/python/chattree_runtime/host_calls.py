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

Checker = Callable[[Any, str], None]


def install() -> None:
    for name, module in sys.modules.copy().items():
        if name.startswith("wit_world.imports."):
            for key, value in vars(module).copy().items():
                if inspect.isfunction(value) and value.__module__ == name:
                    setattr(module, key, _guarded(f"{name.rpartition('.')[2]}.{key}", value))
                elif dataclasses.is_dataclass(value):
                    _checker(typing.cast(type, value))


def _guarded(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    signature, hints = inspect.signature(function), typing.get_type_hints(function)
    keys = tuple(signature.parameters)
    for key in keys:
        _checker(hints[key])

    @functools.wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        if is_loading:
            raise RuntimeError(
                f"{name} cannot be called while a module is imported; call it in a tool"
            )
        if named or len(arguments) != len(keys):
            arguments = signature.bind(*arguments, **named).args
        for key, value in zip(keys, arguments, strict=True):
            check(value, hints[key], f"`{key}` of {name}")
        try:
            return function(*arguments)
        except Err as error:
            cause = error.value
        if isinstance(cause, types.Error_PermissionDenied):
            raise errors.PermissionDenied(cause.value)
        raise next(kind for kind, case in KINDS.items() if case is type(cause))(cause.value)

    return call


def check(value: Any, hint: Any, what: str) -> None:
    """Raises unless the bindings can pass `value` as the type that `hint` names."""
    _checker(hint)(value, what)


# Reading a hint takes longer than a host call, so the build reads them all.
@functools.cache
def _checker(hint: Any) -> Checker:
    kind, members = typing.get_origin(hint) or hint, typing.get_args(hint)
    if kind is typing.Union:
        return _union_checker([(typing.get_origin(it) or it, _checker(it)) for it in members])
    accepted = int | float if kind is float else kind
    check_item = _checker(members[0]) if kind is list else None
    hints = typing.get_type_hints(kind) if dataclasses.is_dataclass(kind) else {}
    fields = [(key, _checker(member)) for key, member in hints.items()]

    def check_value(value: Any, what: str) -> None:
        if not isinstance(value, accepted):
            raise TypeError(f"{what} must be a {kind.__name__}, and is {repr(value)[:100]}")
        if isinstance(value, str) and not value.isascii():
            value.encode()  # A lone surrogate raises.
        if check_item:
            for item in value:
                check_item(item, what)
        for key, check_field in fields:
            check_field(getattr(value, key), what)

    return check_value


def _union_checker(cases: list[tuple[type, Checker]]) -> Checker:
    def check_case(value: Any, what: str) -> None:
        for kind, check_value in cases:
            if isinstance(value, kind):
                return check_value(value, what)
        cases[0][1](value, what)

    return check_case
