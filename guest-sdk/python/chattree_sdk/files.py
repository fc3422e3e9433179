"""Files that the plugin makes or the user picks: 8 MiB each, kept for 30 days.

Folders that the user grants are not here: use `open` and `pathlib` on those.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from wit_world.imports import files as host


@dataclass(frozen=True)
class File:
    """Return one from a tool, alone or in an `Output`, to attach it."""

    handle: str
    name: str
    size: int
    mime_type: str

    @classmethod
    def from_host(cls, info: host.FileInfo) -> Self:
        return cls(info.handle, info.name, info.size, info.mime_type)

    def read_bytes(self) -> bytes:
        """Needs `files.read`."""
        return host.read(self.handle).content

    def read_text(self, encoding: str = "utf-8-sig") -> str:
        """Needs `files.read`. By default, a byte order mark is dropped."""
        return self.read_bytes().decode(encoding)


def write(name: str, content: str | bytes) -> File:
    """Creates a file, and never replaces an earlier one of that name. Needs `files.write`."""
    data = content.encode() if isinstance(content, str) else bytes(content)
    return File.from_host(host.write(name, data))


def pick(title: str | None = None, extensions: Sequence[str] = ()) -> File | None:
    """Asks the user for a file; `None` if they cancel. Needs `files.pick`."""
    info = host.pick(title, list(extensions))
    return File.from_host(info) if info else None
