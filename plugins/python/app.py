"""Runs Python that a model wrote, in a sandbox that lasts for that one call."""

import ast
import contextlib
import importlib
import io
import linecache
import logging
import sys
import traceback
import types
from typing import TYPE_CHECKING

from chattree_sdk import Error, Output, PermissionDenied, Plugin

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

plugin = Plugin()

FILE = "<code>"
# Of the start of what is printed, and of its end. Together they fit a model's context.
KEPT_BYTES = 4_000

# Any other module is compiled in each call that imports it.
PRELOADED = """
    base64 bisect calendar collections csv datetime decimal difflib fractions glob hashlib heapq
    itertools json math pathlib pprint random re shutil sqlite3 statistics string textwrap
    unicodedata uuid xml.etree.ElementTree zipfile zoneinfo
"""
for _name in PRELOADED.split():
    importlib.import_module(_name)


class Printed(io.RawIOBase):
    """Keeps the start and the end of what is written, however much there is between them."""

    name = "<stdout>"

    def __init__(self) -> None:
        self._start, self._end, self._length = b"", b"", 0

    def writable(self) -> bool:
        return True

    def write(self, data: "ReadableBuffer", /) -> int:
        data, room = bytes(data), KEPT_BYTES - len(self._start)
        self._start += data[:room]
        self._end = (self._end + data[room:])[-KEPT_BYTES:]
        self._length += len(data)
        return len(data)

    def __str__(self) -> str:
        missing = self._length - len(self._start) - len(self._end)
        gap = f"\n[{missing} bytes are left out here.]\n" if missing else ""
        return (self._start + gap.encode() + self._end).decode(errors="replace").rstrip()


@plugin.tool
def python(code: str) -> Output:
    """Runs Python 3.14, and gives what it prints and the value of its last expression. Use it to
    calculate, and to work on text, dates and data.

    It has the standard library and 30 seconds, but no other packages, network, threads or input.
    Nothing is kept from one call to the next, and the clock is in UTC. Files exist only in granted
    folders; use whole paths.

    Args:
        code: The whole program.
    """
    printed = Printed()
    stream = io.TextIOWrapper(printed, "utf-8", "backslashreplace", write_through=True)
    # The SDK's handler would send the script's log to the plugin's, where the model cannot see it.
    logging.root.handlers.clear()
    with contextlib.redirect_stdout(stream), contextlib.redirect_stderr(stream):
        failure = run(code)
    if failure:
        raise Error(f"{printed}\n{failure}".strip("\n"))
    return Output(fenced(str(printed)) if str(printed) else "It printed nothing.", audience="model")


def run(code: str) -> str | None:
    """Runs `code` as a script, and gives its error, if it has one."""
    linecache.cache[FILE] = (len(code), None, code.splitlines(keepends=True), FILE)
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    sys.argv[:] = [FILE]
    try:
        script = ast.parse(code, FILE)
        last = script.body[-1] if script.body else None
        if isinstance(last, ast.Expr):
            script.body.pop()
        exec(compile(script, FILE, "exec"), vars(main))  # noqa: S102 - the sandbox confines it
        if isinstance(last, ast.Expr):
            sys.displayhook(eval(compile(ast.Expression(last.value), FILE, "eval"), vars(main)))
    except SystemExit as end:
        return None if end.code in (None, 0) else f"It exited with {end.code!r}."
    except BaseException as error:  # noqa: BLE001 - it is the script's result
        return describe(error)
    finally:
        # Files that the script left open are written out as they are dropped.
        vars(main).clear()
    return None


def describe(error: BaseException) -> str:
    """Its traceback, with only the script's own frames."""
    if isinstance(error, PermissionDenied):
        return "There is no network here, and nothing else of the host's."
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if frame.filename == FILE]
    return "".join(report.format(chain=False))[-KEPT_BYTES // 2 :]


def fenced(text: str) -> str:
    fence = "```"
    while fence in text:
        fence *= 2
    return f"{fence}\n{text}\n{fence}"
