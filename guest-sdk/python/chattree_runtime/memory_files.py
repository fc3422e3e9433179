"""Read-only files in memory, laid over the real ones.

Python's own importer, `zoneinfo`, `importlib.resources` and tracebacks all find them, as they go
through `open`, `os.stat` and `os.listdir`.
"""

import builtins
import io
import os
import stat
import sys
import zlib
from collections.abc import Callable, Iterator
from typing import Any, Self

PLUGIN = "/plugin"
"""Holds the author's files. Relative paths start here."""

_files: dict[str, bytes] = {}
_folders: dict[str, set[str]] = {}


def add(path: str, content: bytes) -> None:
    _files[path] = zlib.compress(content, 1)
    while path.count("/") > 1:
        path, name = path.rsplit("/", 1)
        _folders.setdefault(path, set()).add(name)


def remove_folder(folder: str) -> None:
    for name in _folders.pop(folder, ()):
        _files.pop(f"{folder}/{name}", None)
        remove_folder(f"{folder}/{name}")


def _find(path: object) -> str | None:
    if not isinstance(path, str | os.PathLike):
        return None
    whole = os.path.normpath(os.path.join(PLUGIN, os.fsdecode(path)))
    return whole if whole in _files or whole in _folders else None


def _open(
    path: str,
    mode: str = "r",
    buffering: int = -1,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    **_: object,
) -> io.IOBase:
    if path in _folders:
        raise IsADirectoryError(f"{path} is a folder")
    if set(mode) - set("rbt"):
        raise PermissionError(f"{path} is built into the plugin; keep what changes in storage")
    content = io.BytesIO(zlib.decompress(_files[path]))
    content.name = path
    if "b" in mode:
        return content
    return io.TextIOWrapper(
        content, "utf-8" if encoding in (None, "locale") else encoding, errors, newline
    )


def _stat(path: str, **_: object) -> os.stat_result:
    is_file = path in _files
    mode = stat.S_IFREG | 0o444 if is_file else stat.S_IFDIR | 0o555
    size = len(zlib.decompress(_files[path])) if is_file else 0
    return os.stat_result((mode, hash(path), 0, 1, 0, 0, size, 0, 0, 0))


def _listdir(path: str) -> list[str]:
    if path not in _folders:
        raise NotADirectoryError(f"{path} is no folder")
    return sorted(_folders[path])


class _Entry:
    """Stands in for `os.DirEntry`, which cannot be made."""

    def __init__(self, folder: str, name: str) -> None:
        self.name = name
        self.path = os.path.join(folder, name)

    def __fspath__(self) -> str:
        return self.path

    def is_dir(self, **_: object) -> bool:
        return _find(self.path) in _folders

    def is_file(self, **_: object) -> bool:
        return not self.is_dir()

    def is_symlink(self) -> bool:
        return False

    is_junction = is_symlink

    def stat(self, **_: object) -> os.stat_result:
        return os.stat(self.path)


class _Listing(Iterator[_Entry]):
    """Stands in for what `os.scandir` gives. Entries keep the folder's path as it was written."""

    def __init__(self, folder: str) -> None:
        self._entries = (_Entry(os.fspath(folder), name) for name in os.listdir(folder))

    def __next__(self) -> _Entry:
        return next(self._entries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        pass


def _over(real: Callable[..., Any], own: Callable[..., Any]) -> Callable[..., Any]:
    def choose(*arguments: Any, **options: Any) -> Any:
        found = _find(
            arguments[0] if arguments else options.get("file") or options.get("path", ".")
        )
        if found is None:
            return real(*arguments, **options)
        options.pop("file", None)
        options.pop("path", None)
        return own(found, *arguments[1:], **options)

    return choose


def install() -> None:
    for module in (builtins, io, sys.modules["_io"]):
        vars(module)["open"] = _over(module.open, _open)
    for module in (os, sys.modules["posix"]):
        for name, own in (("stat", _stat), ("lstat", _stat), ("listdir", _listdir)):
            vars(module)[name] = _over(vars(module)[name], own)
    scandir = os.scandir
    vars(os)["scandir"] = lambda path=".": _Listing(path) if _find(path) else scandir(path)
    sys.dont_write_bytecode = True
