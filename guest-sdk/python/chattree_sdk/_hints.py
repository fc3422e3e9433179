"""Reads type hints: as a JSON Schema, and as the way from JSON to the value that they name."""

import dataclasses
import inspect
import types
import typing
from collections import abc
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, NotRequired, Required, Union
from uuid import UUID

from . import _docstring
from ._json import dumps
from .errors import InvalidArgument

Schema = dict[str, Any]

_PLAIN: dict[Any, str] = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    type(None): "null",
}
# Types that travel as strings, each with its `format` and its parser.
_WRITTEN: dict[Any, tuple[str | None, Callable[[str], object]]] = {
    datetime: ("date-time", datetime.fromisoformat),
    date: ("date", date.fromisoformat),
    time: ("time", time.fromisoformat),
    UUID: ("uuid", UUID),
    Decimal: (None, Decimal),
    Path: (None, Path),
}
_LISTS: dict[Any, Callable[[list[Any]], object]] = {
    list: list,
    tuple: tuple,
    set: set,
    frozenset: frozenset,
    abc.Sequence: list,
    abc.Iterable: list,
}


@dataclass(frozen=True)
class Field:
    """A function's parameter, or a member of a dataclass or a TypedDict."""

    name: str
    hint: Any
    is_required: bool
    description: str | None = None
    default: object = None


@cache
def fields_of(owner: Any) -> tuple[Field, ...]:
    hints = typing.get_type_hints(owner, include_extras=True)
    _, described = _docstring.parse(owner)
    if typing.is_typeddict(owner):
        # `__required_keys__` does not see these two in annotations that are strings.
        marks = {key: typing.get_origin(hint) for key, hint in hints.items()}
        required = {key for key in owner.__required_keys__ if marks[key] is not NotRequired}
        required |= {key for key, mark in marks.items() if mark is Required}
        return tuple(Field(key, hints[key], key in required, described.get(key)) for key in hints)
    fields = []
    for name, parameter in inspect.signature(owner).parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"{owner.__name__} takes `{parameter}`; give each argument a name")
        is_required = parameter.default is parameter.empty
        default = None if is_required else parameter.default
        notes = (default, *getattr(hints.get(name), "__metadata__", ()))
        if any(type(note).__name__ == "FieldInfo" for note in notes):
            example = 'Annotated[int, "In days", {"minimum": 1}]'
            raise TypeError(f"`{name}` has a pydantic Field, which is not read; write {example}")
        fields.append(Field(name, hints.get(name, Any), is_required, described.get(name), default))
    return tuple(fields)


def is_record(hint: Any) -> bool:
    return isinstance(hint, type) and (dataclasses.is_dataclass(hint) or typing.is_typeddict(hint))


def _split(hint: Any) -> tuple[Any, tuple[Any, ...]]:
    """A hint's origin and arguments, past whatever only names or marks another hint."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (Annotated, Required, NotRequired):
        return _split(arguments[0])
    for key in ("__supertype__", "__value__"):  # NewType, and the `type` statement
        if hasattr(hint, key):
            return _split(getattr(hint, key))
    return (Union if origin is types.UnionType else origin or hint or type(None)), arguments


def _is_fixed_tuple(origin: Any, arguments: tuple[Any, ...]) -> bool:
    return origin is tuple and bool(arguments) and ... not in arguments


def object_schema(fields: abc.Sequence[Field], within: tuple[Any, ...] = ()) -> Schema:
    properties = {}
    for field in fields:
        try:
            properties[field.name] = described = schema(field.hint, within)
        except TypeError as error:
            raise TypeError(f"`{field.name}`: {error}") from None
        if field.description:
            described.setdefault("description", field.description)
        if isinstance(field.default, str | int | float | Enum):
            described["default"] = getattr(field.default, "value", field.default)
    required = [field.name for field in fields if field.is_required]
    return {"type": "object", "properties": properties} | (
        {"required": required} if required else {}
    )


def schema(hint: Any, within: tuple[Any, ...] = ()) -> Schema:
    """`within` has the hints that enclose this one. One that recurs takes any value."""
    if hint in within:
        return {}
    result = _bare_schema(hint, (*within, hint))
    for note in getattr(hint, "__metadata__", ()):
        if isinstance(note, str | dict):
            result |= {"description": note} if isinstance(note, str) else note
    return result


def _bare_schema(hint: Any, within: tuple[Any, ...]) -> Schema:
    origin, arguments = _split(hint)
    if origin in (Any, object):
        return {}
    if origin in _PLAIN:
        return {"type": _PLAIN[origin]}
    if origin in _WRITTEN:
        form, _ = _WRITTEN[origin]
        return {"type": "string"} | ({"format": form} if form else {})
    if origin is Union:
        return {"anyOf": [schema(member, within) for member in arguments]}
    if choices := _choices(origin, arguments):
        values = [value for value, _ in choices]
        kinds = {_PLAIN.get(type(value)) for value in values}
        return ({"type": kinds.pop()} if len(kinds) == 1 else {}) | {"enum": values}
    if _is_fixed_tuple(origin, arguments):
        items, count = [schema(item, within) for item in arguments], len(arguments)
        return {"type": "array", "prefixItems": items, "minItems": count, "maxItems": count}
    if origin in _LISTS:
        return {"type": "array", "items": schema(arguments[0] if arguments else Any, within)}
    if origin in (dict, abc.Mapping):
        values_schema = schema(arguments[1] if arguments else Any, within)
        return {"type": "object", "additionalProperties": values_schema}
    if is_record(origin):
        return object_schema(fields_of(origin), within)
    name = getattr(origin, "__name__", origin)
    raise TypeError(f"{name} has no form in JSON; use a str, a number, a list or a dataclass")


def _choices(origin: Any, arguments: tuple[Any, ...]) -> list[tuple[object, object]]:
    """What a Literal or an Enum takes in JSON, each with its value in Python."""
    is_enum = isinstance(origin, type) and issubclass(origin, Enum)
    members = origin if is_enum else arguments if origin is Literal else ()
    return [(getattr(member, "value", member), member) for member in members]


def read_fields(fields: abc.Sequence[Field], given: dict[str, Any], at: str = "") -> dict[str, Any]:
    values = {}
    for field in fields:
        if field.name in given:
            values[field.name] = read(field.hint, given[field.name], at + field.name)
        elif field.is_required:
            raise InvalidArgument(f"`{at}{field.name}` is missing")
    return values


def read(hint: Any, value: Any, at: str) -> Any:
    """`value` as the type that `hint` names. `at` names its place for the error."""
    origin, arguments = _split(hint)
    if origin in (Any, object) or (origin is type(value) and origin not in (list, dict)):
        return value
    if origin in (bool, int, float) and type(value) in (int, float):
        # SQL has 0 and 1 for booleans, and JSON does not tell 1 from 1.0.
        if origin is float or origin(value) == value:
            return origin(value)
    elif origin in _WRITTEN and type(value) in (str, int, float):
        try:
            return _WRITTEN[origin][1](str(value))
        except (ValueError, ArithmeticError):
            pass
    elif origin is Union:
        return _read_union(arguments, value, at)
    elif _is_fixed_tuple(origin, arguments):
        if isinstance(value, list) and len(value) == len(arguments):
            return tuple(read(arguments[i], item, f"{at}[{i}]") for i, item in enumerate(value))
    elif origin in _LISTS and isinstance(value, list):
        inner = arguments[0] if arguments else Any
        return _LISTS[origin]([read(inner, item, f"{at}[{i}]") for i, item in enumerate(value)])
    elif origin in (dict, abc.Mapping) and isinstance(value, dict):
        keys, inner = arguments or (Any, Any)
        return {
            _read_key(keys, key, at): read(inner, it, f"{at}.{key}") for key, it in value.items()
        }
    elif is_record(origin) and isinstance(value, dict):
        return origin(**read_fields(fields_of(origin), value, f"{at}."))
    for written, member in _choices(origin, arguments):
        if written == value:
            return member
    raise InvalidArgument(
        f"`{at}` is {repr(value)[:100]}, and must fit {dumps(schema(hint))[:300]}"
    )


def _read_key(hint: Any, key: str, at: str) -> Any:
    """JSON has only strings for keys."""
    return read(hint, int(key) if hint is int and key.removeprefix("-").isdecimal() else key, at)


def _read_union(members: tuple[Any, ...], value: Any, at: str) -> Any:
    if type(value) in _PLAIN and type(value) in members:
        return value
    errors = []
    for member in members:
        try:
            return read(member, value, at)
        except InvalidArgument as error:
            errors.append(error)
    raise errors[0]
