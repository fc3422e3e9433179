"""An open host with its callbacks in place, which both kinds of host are built on."""

import asyncio
import os
import weakref
from typing import Any

from . import _library
from ._requests import Request, T
from ._responder import Consent, Device, FilePicker, Questions
from .providers import Providers


class Connection:
    """Closes its host when it is collected, and before Python exits."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None,
        consent: Consent | None,
        pick_file: FilePicker | None,
        providers: Providers,
        loop: asyncio.AbstractEventLoop | None = None,
    ) -> None:
        for name, provider in providers.items():
            if name not in Providers.__annotations__:
                raise TypeError(
                    f"{name} is not a provider; give {', '.join(Providers.__annotations__)}"
                )
            if isinstance(provider, type):
                raise TypeError(f"{name} is a class; give an instance: {provider.__name__}()")
        if not all(it is None or callable(it) for it in (consent, pick_file)):
            raise TypeError("consent and pick_file take a function, which gets a Question")
        self._host = _library.open_host(home)
        self.close = weakref.finalize(self, _library.close_host, self._host)
        self.asks, self.approves = bool(consent or pick_file), bool(consent)
        self._questions = Questions(self._host, loop)
        if self.asks:
            self._questions.start(consent, pick_file)
        if given := {name: it for name, it in providers.items() if it is not None}:
            Device(self._host, loop).start(given)
        _library.start_host(self._host)

    def send(self, request: Request[Any]) -> int:
        return _library.send(self._host, request.method, request.path, request.body)

    def run(self, request: Request[T], timeout: float | None) -> T:
        """Sends it, and blocks until it is answered."""
        if request.session is None or not self.asks or not _library.is_main_thread():
            return request.read(_library.finish(self.send(request), timeout))
        with self._questions.on_main_thread(request.session) as ask:
            return request.read(_library.finish(self.send(request), timeout, ask))
