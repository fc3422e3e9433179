"""The options that the manifest declares under `settings`, as a dictionary."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from wit_world.imports import settings as host

from ._json import dumps


class Settings(Mapping[str, Any]):
    """The user's values over the manifest's defaults, secrets included. Needs no capability."""

    def __getitem__(self, key: str) -> Any:
        return _read()[key]

    def __setitem__(self, key: str, value: object) -> None:
        """Stores one, or with `None` goes back to its default."""
        host.set(key, dumps(value))

    def __iter__(self) -> Iterator[str]:
        return iter(_read())

    def __len__(self) -> int:
        return len(_read())


def _read() -> dict[str, Any]:
    return dict(json.loads(host.get_all()))


settings = Settings()
