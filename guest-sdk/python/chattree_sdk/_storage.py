"""The plugin's private key-value store, as a dictionary."""

import json
from collections.abc import Callable, Iterator, MutableMapping
from typing import Any, TypeVar

from wit_world.imports import storage as host

from ._json import dumps
from .errors import Error

T = TypeVar("T")


class Storage(MutableMapping[str, Any]):
    """A dictionary of JSON values that lasts from call to call. Needs `storage.private`.

    As with `shelve`, a value that you read is a copy: assign it again to keep a change. It holds
    500 keys, 256 KiB a value and 2 MiB in all.
    """

    def __getitem__(self, key: str) -> Any:
        text = host.get(key)
        if text is None:
            raise KeyError(key)
        return _parse(key, text)

    def __setitem__(self, key: str, value: object) -> None:
        host.set(key, dumps(value))

    def __delitem__(self, key: str) -> None:
        if not host.delete(key):
            raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        return iter(host.keys())

    def __len__(self) -> int:
        return len(host.keys())

    def change(self, key: str, function: Callable[[Any], T], default: object = None) -> T:
        """Replaces a value with `function(value)`, again if another call gets in between."""
        while True:
            text = host.get(key)
            value = function(default if text is None else _parse(key, text))
            if host.compare_and_set(key, text, dumps(value)):
                return value


def _parse(key: str, text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        remedy = "read a setting from `settings`, and plain text with wit_world.imports.storage"
        raise Error(f"storage has no JSON under `{key}`; {remedy}") from None


storage = Storage()
