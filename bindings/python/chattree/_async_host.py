"""The host for asyncio."""

import asyncio
import os
from collections.abc import Generator, Iterable, Mapping
from typing import Any, Self, TypeVar, Unpack

from . import _library, _requests
from ._connection import Connection
from ._requests import ModelApi, Request, Session, Source
from ._responder import Consent, FilePicker
from ._types import Event, Output, Plugin
from .providers import Providers

T = TypeVar("T")


class AsyncHost:
    """`Host` for asyncio, whose methods are documented there. `async with` or `await` opens it.

    Cancelling a task cancels its call, so `asyncio.timeout` and tasks replace `timeout` and `start`.
    Callbacks and providers that are `async` run on the loop
    that opened the host, and are cancelled when nobody waits for them; others run on threads.
    """

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        consent: Consent | None = None,
        pick_file: FilePicker | None = None,
        **providers: Unpack[Providers],
    ) -> None:
        self._arguments = (home, consent, pick_file, providers)
        self._opened: Connection | None = None

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        if self._opened is None:
            loop = asyncio.get_running_loop()
            self._opened = await asyncio.to_thread(Connection, *self._arguments, loop)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        if self._opened:
            await asyncio.to_thread(self._opened.close)

    @property
    def _connection(self) -> Connection:
        if self._opened is None:
            raise _requests.usage_error("the host is not open; write `async with AsyncHost(...)`")
        return self._opened

    async def _run(self, request: Request[T]) -> T:
        call = self._connection.send(request)
        try:
            return request.read(await _library.next_reply(call))
        finally:
            _library.cancel(call)

    async def install(
        self,
        source: Source,
        *,
        name: str | None = None,
        grant: Iterable[str] = (),
        grant_all: bool = False,
        force: bool = False,
    ) -> Plugin:
        return await self._run(_requests.install(source, name, grant, grant_all, force))

    async def uninstall(self, plugin: str, *, purge: bool = False) -> None:
        await self._run(_requests.uninstall(plugin, purge))

    async def plugins(self) -> list[Plugin]:
        return await self._run(_requests.plugins())

    async def grant(self, plugin: str, capability: str) -> Plugin:
        return await self._run(_requests.change_grant("PUT", plugin, capability))

    async def revoke(self, plugin: str, capability: str) -> Plugin:
        return await self._run(_requests.change_grant("DELETE", plugin, capability))

    async def tools(self, api: ModelApi = "openai") -> list[Any]:
        return await self._run(_requests.tools(api))

    async def invoke(
        self, line: str, *, session: Session = None, grant: Iterable[str] = ()
    ) -> Output:
        return await self._run(_requests.invoke(line, session, grant, self._connection.asks))

    async def call_tool(
        self, name: str, arguments: Mapping[str, Any] | str, *, session: Session = None
    ) -> Output:
        asks, approves = self._connection.asks, self._connection.approves
        return await self._run(_requests.call_tool(name, arguments, session, asks, approves))

    async def events(self, *, after: str | None = None) -> "AsyncStream":
        return await self.stream("GET", _requests.events_path(after))

    async def request(self, method: str, path: str, body: Any = None) -> Any:
        return await self._run(_requests.any_json(method, path, body))

    async def download(self, path: str) -> bytes:
        return await self._run(_requests.download(path))

    async def stream(self, method: str, path: str, body: Any = None) -> "AsyncStream":
        request = _requests.any_json(method, path, body)
        stream = AsyncStream(self._connection, request)
        try:
            request.require_stream(await stream._next_reply())
        except BaseException:
            stream.close()
            raise
        return stream


class AsyncStream:
    """An asynchronous iterator of events, for one task at a time. It ends when it or its host is closed."""

    def __init__(self, connection: Connection, request: Request[Any]) -> None:
        self._connection = connection
        self._id = connection.send(request)
        self._cancel = _library.cancel_with(self, self._id)
        self._pending: asyncio.Future[_library.Reply] | None = None

    async def _next_reply(self) -> _library.Reply:
        self._pending = self._pending or _library.next_reply(self._id)
        # Shielded, so that a wait that times out loses no event.
        reply = await asyncio.shield(self._pending)
        self._pending = None
        return reply

    def close(self) -> None:
        self._cancel()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        if (event := _requests.event(await self._next_reply())) is None:
            raise StopAsyncIteration
        return event

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
