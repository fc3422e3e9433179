"""Sends the requests of `http.client`, and so of urllib, and those of urllib3 and httpx, to the host."""

import http.client
import importlib.machinery
import io
import sys
from collections.abc import Callable, Iterable, Sequence
from types import ModuleType
from typing import Any

from wit_world.imports import network
from wit_world.imports.types import Header

from chattree_sdk import errors

_LONGEST_TIMEOUT = 60


def _send(
    method: str, url: str, headers: Iterable[tuple[str, str]], body: bytes, timeout: object
) -> network.Response:
    """Fails as a socket would, so that each library raises its usual error. A denial stays one."""
    seconds = min(timeout, _LONGEST_TIMEOUT) if isinstance(timeout, int | float) else None
    fields = [Header(name, value) for name, value in headers]
    try:
        return network.send(
            network.Request(method, url, fields, body, round(seconds * 1000) if seconds else None)
        )
    except (errors.PermissionDenied, errors.Timeout):
        raise
    except errors.Error as error:
        raise ConnectionError(str(error)) from None


class _Exchange:
    """Stands in for a connection's socket: takes one request as bytes, and gives the answer as bytes."""

    def __init__(self, connection: http.client.HTTPConnection, scheme: str) -> None:
        host = f"[{connection.host}]" if ":" in connection.host else connection.host
        port = "" if connection.port == connection.default_port else f":{connection.port}"
        self._origin = f"{scheme}://{host}{port}"
        self._timeout: object = connection.timeout
        self._head: tuple[str, str, http.client.HTTPMessage] | None = None
        self._body = bytearray()
        self._answer: bytes | TimeoutError = b""

    def settimeout(self, timeout: object) -> None:
        self._timeout = timeout

    def sendall(self, data: bytes) -> None:
        if self._head is None:
            # `http.client` sends the whole head at once.
            stream = io.BytesIO(data)
            method, target, _ = stream.readline().decode().split()
            self._head = (method, target, http.client.parse_headers(stream))
            data = stream.read()
        self._body += data
        method, target, headers = self._head
        if headers.get("transfer-encoding", "").lower() == "chunked":
            # Each chunk is sent at once too, and only the last is empty.
            if data == b"0\r\n\r\n":
                self._finish(method, target, headers, _without_chunks(self._body))
        elif len(self._body) >= int(headers.get("content-length", 0)):
            self._finish(method, target, headers, bytes(self._body))

    def _finish(
        self, method: str, target: str, headers: http.client.HTTPMessage, body: bytes
    ) -> None:
        url = self._origin + target if target.startswith("/") else target
        try:
            answer = _send(method, url, headers.items(), body, self._timeout)
        except TimeoutError as error:
            # Libraries tell a timeout from other failures only while they read.
            self._answer = error
            return
        lines = [f"HTTP/1.1 {answer.status} {http.client.responses.get(answer.status, '')}"]
        lines += [f"{header.name}: {header.value}" for header in answer.headers]
        self._answer = "\r\n".join([*lines, "connection: close", "", ""]).encode() + answer.body

    def makefile(self, mode: str) -> io.BufferedReader:
        if isinstance(self._answer, TimeoutError):
            raise self._answer
        return io.BufferedReader(io.BytesIO(self._answer))

    def close(self) -> None:
        pass


def _without_chunks(chunked: bytearray) -> bytes:
    stream, body = io.BytesIO(chunked), bytearray()
    while size := int(stream.readline(), 16):
        body += stream.read(size)
        stream.readline()
    return bytes(body)


def _adapt_connections(module: Any) -> None:
    def connector(scheme: str) -> Callable[[Any], None]:
        def connect(connection: Any) -> None:
            connection.sock = _Exchange(connection, scheme)
            connection.is_verified = True

        return connect

    module.HTTPConnection.connect = connector("http")
    module.HTTPSConnection.connect = connector("https")


def _adapt_httpx(httpx: Any) -> None:
    def handle(_: object, request: Any) -> Any:
        timeout = request.extensions.get("timeout", {}).get("read")
        try:
            answer = _send(
                request.method,
                str(request.url),
                request.headers.multi_items(),
                request.read(),
                timeout,
            )
        except TimeoutError as error:
            raise httpx.ReadTimeout(str(error), request=request) from None
        except ConnectionError as error:
            raise httpx.ConnectError(str(error), request=request) from None
        headers = [(header.name.encode(), header.value.encode()) for header in answer.headers]
        return httpx.Response(answer.status, headers=headers, stream=httpx.ByteStream(answer.body))

    async def handle_async(transport: object, request: Any) -> Any:
        await request.aread()
        return handle(transport, request)

    # The base classes open and close without a pool of connections.
    for transport, base in (
        (httpx.HTTPTransport, httpx.BaseTransport),
        (httpx.AsyncHTTPTransport, httpx.AsyncBaseTransport),
    ):
        transport.__init__ = lambda *_, **__: None
        for name in ("__enter__", "__exit__", "close", "__aenter__", "__aexit__", "aclose"):
            if hasattr(base, name):
                setattr(transport, name, getattr(base, name))
    httpx.HTTPTransport.handle_request = handle
    httpx.AsyncHTTPTransport.handle_async_request = handle_async


_ADAPTERS = {"urllib3.connection": _adapt_connections, "httpx": _adapt_httpx}


class _AdaptingLoader(importlib.machinery.SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _ADAPTERS[self.name](module)


class _AdaptingFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name in _ADAPTERS else None
        if spec and spec.origin:
            spec.loader = _AdaptingLoader(name, spec.origin)
        return spec


def install() -> None:
    _adapt_connections(http.client)
    sys.meta_path.insert(0, _AdaptingFinder())
