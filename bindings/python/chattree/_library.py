"""The C library, through ctypes, which releases the GIL during each of its functions."""

import asyncio
import contextlib
import ctypes
import functools
import itertools
import json
import os
import sys
import threading
import time
import weakref
from collections.abc import Callable
from ctypes import POINTER, c_bool, c_char_p, c_int32, c_size_t, c_uint16, c_uint64, c_void_p
from pathlib import Path
from typing import Any, NamedTuple

from ._errors import from_failure

NAMES = {"darwin": "libchattree_c.dylib", "win32": "chattree_c.dll"}
#: How often the main thread stops waiting, so that Python can handle Ctrl-C.
SIGNAL_CHECK_SECONDS = 0.1
LONGEST_WAIT_SECONDS = 86_400


class Reply(NamedTuple):
    status: int
    more: bool
    body: bytes
    event_id: bytes

    def checked(self) -> "Reply":
        if self.status >= 400:
            raise from_failure(self.status, self.body)
        return self


class _Reply(ctypes.Structure):
    _fields_ = (
        ("status", c_uint16),
        ("more", c_bool),
        ("body", c_void_p),
        ("length", c_size_t),
        ("event_id", c_char_p),
    )


_Callback = ctypes.CFUNCTYPE(None, c_void_p, c_void_p)


@functools.cache
def _library() -> ctypes.CDLL:
    own = Path(__file__).with_name(NAMES.get(sys.platform, "libchattree_c.so"))
    library = ctypes.CDLL(os.environ.get("CHATTREE_LIBRARY") or str(own))
    for function, result, parameters in [
        (library.chattree_open, c_void_p, [c_char_p, POINTER(c_uint64)]),
        (library.chattree_start, None, [c_uint64]),
        (library.chattree_close, None, [c_uint64]),
        (library.chattree_send, c_uint64, [c_uint64, c_char_p, c_char_p, c_char_p, c_size_t]),
        (library.chattree_wait, c_void_p, [c_uint64, c_int32]),
        (library.chattree_on_reply, None, [c_uint64, _Callback, c_void_p]),
        (library.chattree_cancel, None, [c_uint64]),
        (library.chattree_free, None, [c_void_p]),
    ]:
        function.restype, function.argtypes = result, parameters  # type: ignore[assignment]
    return library


def _take(address: int) -> Reply:
    reply = _Reply.from_address(address)
    try:
        body = ctypes.string_at(reply.body, reply.length)
        return Reply(reply.status, reply.more, body, reply.event_id)
    finally:
        _library().chattree_free(address)


def _c_text(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"{text!r} has a NUL character")
    return text.encode()


def open_host(home: str | os.PathLike[str] | None) -> int:
    host = c_uint64()
    path = None if home is None else _c_text(os.path.expanduser(home))
    if failure := _library().chattree_open(path, ctypes.byref(host)):
        _take(failure).checked()
    return host.value


def start_host(host: int) -> None:
    _library().chattree_start(host)


def close_host(host: int) -> None:
    _library().chattree_close(host)


def send(host: int, method: str, path: str, body: Any = None) -> int:
    """Starts a call. A `body` that is not bytes goes as JSON."""
    if not isinstance(body, bytes):
        body = b"" if body is None else json.dumps(body).encode()
    call: int = _library().chattree_send(host, _c_text(method), _c_text(path), body, len(body))
    return call


def cancel(call: int) -> None:
    _library().chattree_cancel(call)


def cancel_with(owner: object, call: int) -> Callable[[], object]:
    """A function that cancels the call. It also runs when `owner` is collected."""
    return weakref.finalize(owner, cancel, call)


def is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def wait(
    call: int, timeout: float | None = None, meanwhile: Callable[[], None] = lambda: None
) -> Reply:
    """The call's next reply. After a `TimeoutError`, the call goes on.

    The main thread runs `meanwhile` whenever it stops waiting for a moment.
    """
    deadline = float("inf") if timeout is None else time.monotonic() + timeout
    step = SIGNAL_CHECK_SECONDS if is_main_thread() else LONGEST_WAIT_SECONDS
    while True:
        left = max(deadline - time.monotonic(), 0)
        if address := _library().chattree_wait(call, int(min(left, step) * 1000)):
            return _take(address)
        if left <= step:
            raise TimeoutError(f"no reply came within {timeout} s")
        meanwhile()


def finish(
    call: int, timeout: float | None = None, meanwhile: Callable[[], None] = lambda: None
) -> Reply:
    """The call's only reply. Whatever ends the wait, such as Ctrl-C, ends the call too."""
    try:
        return wait(call, timeout, meanwhile)
    finally:
        cancel(call)


_waiting: dict[int, asyncio.Future[Reply]] = {}
_keys = itertools.count(1)


def _resolve(future: asyncio.Future[Reply], reply: Reply) -> None:
    if not future.cancelled():
        future.set_result(reply)


def _deliver(key: int, address: int) -> None:
    future, reply = _waiting.pop(key), _take(address)
    # The loop may have been closed meanwhile.
    with contextlib.suppress(RuntimeError):
        future.get_loop().call_soon_threadsafe(_resolve, future, reply)


_DELIVER = _Callback(_deliver)


def next_reply(call: int) -> asyncio.Future[Reply]:
    key = next(_keys)
    future = _waiting[key] = asyncio.get_running_loop().create_future()
    _library().chattree_on_reply(call, _DELIVER, key)
    return future
