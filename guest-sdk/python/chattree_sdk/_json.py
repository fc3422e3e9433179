"""Python's values as the contract's JSON text and timestamps."""

import dataclasses
import json
from collections.abc import ItemsView, Iterator, KeysView, Mapping, ValuesView
from datetime import UTC, date, datetime, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from uuid import UUID


def dumps(value: object) -> str:
    return _ENCODER.encode(value)


def plain(value: object) -> object:
    """The form in which JSON and SQL can hold a value that they have no type for."""
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal | PurePath | UUID):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset | Iterator | KeysView | ValuesView | ItemsView):
        return list(value)
    raise TypeError(f"a {type(value).__name__} has no form in JSON; convert it first")


_ENCODER = json.JSONEncoder(
    default=plain, ensure_ascii=False, allow_nan=False, separators=(",", ":")
)


def from_timestamp(milliseconds: int) -> datetime:
    return datetime.fromtimestamp(milliseconds / 1000, UTC)
