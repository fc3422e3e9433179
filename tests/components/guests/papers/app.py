"""A component with its own WIT that uses files and the environment through WASI."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from componentize_py_types import Err
from wit_world import exports
from wit_world.exports.library import Stats


@contextmanager
def os_errors_as_results() -> Iterator[None]:
    """Raises an `OSError` as `Err`, because any other exception traps."""
    try:
        yield
    except OSError as error:
        raise Err(str(error)) from error


class Library(exports.Library):
    def count_words(self, path: str) -> Stats:
        with os_errors_as_results(), open(path, encoding="utf-8", errors="replace") as file:
            text = file.read()
        words = text.split()
        return Stats(len(text.splitlines()), len(words), max(words, key=len, default=None))

    def list_folder(self, path: str) -> list[str]:
        with os_errors_as_results():
            return sorted(os.listdir(path))

    def save(self, path: str, text: str, times: int | None) -> None:
        with os_errors_as_results(), open(path, "w", encoding="utf-8") as file:
            file.writelines(text for _ in range(1 if times is None else times))

    def link(self, target: str, path: str) -> None:
        with os_errors_as_results():
            os.symlink(target, path)

    def variable(self, name: str) -> str | None:
        # componentize-py fills os.environ on the first call, so a copy made at import is stale.
        return os.environ.get(name)
