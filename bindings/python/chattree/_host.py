"""The host for code that blocks."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Self, TypeVar, Unpack

from . import _library, _requests
from ._connection import Connection
from ._requests import ModelApi, Request, Session, Source
from ._responder import Consent, FilePicker
from ._types import Event, Output, Plugin
from .providers import Providers

T = TypeVar("T")


class Host:
    """An open home, whose tasks and extensions run until it is closed. Threads may share it.

    `home` is a folder, or by default the home of the `chattree` command. `consent` is asked when a
    plugin needs a capability or a model's call needs approval, and `pick_file` when a plugin wants
    a file. For a call that the main thread waits for, those two run there. Otherwise they run on
    other threads, as providers always do.

    A method that waits releases the GIL. Its `timeout` raises `TimeoutError`, and cancels the call,
    as Ctrl-C does.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        consent: Consent | None = None,
        pick_file: FilePicker | None = None,
        **providers: Unpack[Providers],
    ) -> None:
        self._connection = Connection(home, consent, pick_file, providers)

    def close(self) -> None:
        """Waits for the tasks that are running, and then cancels the calls in progress."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, request: Request[T], timeout: float | None = None) -> T:
        return self._connection.run(request, timeout)

    def install(
        self,
        source: Source,
        *,
        name: str | None = None,
        grant: Iterable[str] = (),
        grant_all: bool = False,
        force: bool = False,
    ) -> Plugin:
        """Installs or updates from a path, an address or bytes.

        The bytes of a binary alone need a `name`, such as "calc.wasm". `force` allows a lower version.
        """
        return self._run(_requests.install(source, name, grant, grant_all, force))

    def uninstall(self, plugin: str, *, purge: bool = False) -> None:
        """`plugin` is an id or a command. `purge` deletes its data too."""
        self._run(_requests.uninstall(plugin, purge))

    def plugins(self) -> list[Plugin]:
        return self._run(_requests.plugins())

    def grant(self, plugin: str, capability: str) -> Plugin:
        return self._run(_requests.change_grant("PUT", plugin, capability))

    def revoke(self, plugin: str, capability: str) -> Plugin:
        return self._run(_requests.change_grant("DELETE", plugin, capability))

    def tools(self, api: ModelApi = "openai") -> list[Any]:
        """All enabled tools, as the `tools` parameter of that model API."""
        return self._run(_requests.tools(api))

    def invoke(
        self,
        line: str,
        *,
        session: Session = None,
        grant: Iterable[str] = (),
        timeout: float | None = None,
    ) -> Output:
        """Runs a line as a person types it: `/hello World`. `grant` holds for this call only."""
        return self._run(_requests.invoke(line, session, grant, self._connection.asks), timeout)

    def start(self, line: str, *, session: Session = None, grant: Iterable[str] = ()) -> "Call":
        """As `invoke`, but it returns at once."""
        return Call(self._connection, _requests.invoke(line, session, grant, self._connection.asks))

    def call_tool(
        self,
        name: str,
        arguments: Mapping[str, Any] | str,
        *,
        session: Session = None,
        timeout: float | None = None,
    ) -> Output:
        """Runs a model's call of one of `tools()`, with its arguments as a dict or as JSON text.

        If the tool can send or change something, `consent` is asked first. With no such callback,
        approval is up to you.
        """
        asks, approves = self._connection.asks, self._connection.approves
        return self._run(_requests.call_tool(name, arguments, session, asks, approves), timeout)

    def events(self, *, after: str | None = None) -> "Stream":
        """What happens from now on. `after` is an `event_id` to go on from, or "0" for all that is kept."""
        return self.stream("GET", _requests.events_path(after))

    def request(
        self, method: str, path: str, body: Any = None, *, timeout: float | None = None
    ) -> Any:
        """Calls any route of the HTTP API, and gives its JSON. `body` is bytes, or goes as JSON."""
        return self._run(_requests.any_json(method, path, body), timeout)

    def download(self, path: str) -> bytes:
        """Gets a route that does not give JSON, such as `/metrics`."""
        return self._run(_requests.download(path))

    def stream(self, method: str, path: str, body: Any = None) -> "Stream":
        """Calls a route that gives events, such as `/v1/chat`."""
        return Stream(self._connection, _requests.any_json(method, path, body))


class Call:
    """A call in progress. It goes on for as long as this object lives."""

    def __init__(self, connection: Connection, request: Request[Output]) -> None:
        self._connection, self._request = connection, request
        self._reply: _library.Reply | None = None
        self._id = connection.send(request)
        self._cancel = _library.cancel_with(self, self._id)

    def result(self, timeout: float | None = None) -> Output:
        """Waits for it, on one thread at a time. After a `TimeoutError`, the call goes on."""
        self._reply = self._reply or _library.wait(self._id, timeout)
        return self._request.read(self._reply)

    def cancel(self) -> None:
        """Stops the plugin, and `result` raises `Cancelled`. Any thread may call it."""
        self._cancel()


class Stream:
    """An iterator of events. It ends when it or its host is closed, from any thread."""

    def __init__(self, connection: Connection, request: Request[Any]) -> None:
        self._connection = connection
        self._id = connection.send(request)
        self._cancel = _library.cancel_with(self, self._id)
        request.require_stream(_library.wait(self._id))

    def next(self, timeout: float | None = None) -> Event | None:
        """The next event, or None at the end. After a `TimeoutError`, the stream goes on."""
        return _requests.event(_library.wait(self._id, timeout))

    def close(self) -> None:
        self._cancel()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Event:
        if (event := self.next()) is None:
            raise StopIteration
        return event

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
