"""Answers the host's questions and requests with the application's callbacks and providers."""

import asyncio
import concurrent.futures
import contextlib
import inspect
import json
import logging
import os
import threading
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import urlencode

from . import _library, _provider_calls
from ._errors import Cancelled, NotFound, ProviderError
from ._types import Answer, Question
from .providers import Requester, requester

Consent: TypeAlias = Callable[[Question], Answer | Awaitable[Answer]]
_Picked: TypeAlias = str | os.PathLike[str] | None
FilePicker: TypeAlias = Callable[[Question], _Picked | Awaitable[_Picked]]
_Json: TypeAlias = dict[str, Any]

#: For each provider, and for questions. The next is refused.
MAX_THREADS = 256

logger = logging.getLogger("chattree")


class Responder:
    """Each callback gets a thread, so that one that hangs holds up no other. Coroutines run on `loop`."""

    def __init__(self, host: int, loop: asyncio.AbstractEventLoop | None) -> None:
        self._host, self._loop = host, loop
        #: By the id of the question or the request, each with its coroutine once it has one.
        self._open: dict[str, concurrent.futures.Future[Any] | None] = {}
        self._lock = threading.Lock()
        self._threads = defaultdict[str, threading.Semaphore](
            lambda: threading.Semaphore(MAX_THREADS)
        )

    def _follow(self, path: str, on_event: Callable[[_Json], None]) -> None:
        """Returns once the stream is open."""
        stream = _library.send(self._host, "GET", path)
        _library.wait(stream).checked()

        def read() -> None:
            with contextlib.suppress(Cancelled):
                while (reply := _library.wait(stream)).more:
                    on_event(json.loads(reply.body))
            for key in list(self._open):
                self._withdraw(key)

        _start(read)

    def _dispatch(self, group: str, item: _Json, work: Callable[[_Json], None]) -> bool:
        """False if the group has no thread left. It must not wait for one, since withdrawals free them."""
        threads = self._threads[group]

        def run() -> None:
            try:
                work(item)
            finally:
                self._withdraw(item["id"])
                threads.release()

        if has_thread := threads.acquire(blocking=False):
            self._open[item["id"]] = None
            _start(run)
        return has_thread

    def _awaited(self, key: str, result: Any) -> Any:
        if not inspect.isawaitable(result):
            return result
        coroutine = asyncio.wait_for(result, None)
        if self._loop is None:
            return asyncio.run(coroutine)
        future = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
        with self._lock:
            if key in self._open:
                self._open[key] = future
            else:
                future.cancel()
        return future.result()

    def _withdraw(self, key: str) -> None:
        with self._lock:
            future = self._open.pop(key, None)
        if future:
            # The loop may have been closed.
            with contextlib.suppress(RuntimeError):
                future.cancel()

    def _request(self, method: str, path: str, body: Any = None) -> bytes:
        return _library.finish(_library.send(self._host, method, path, body)).checked().body

    def _answer(self, path: str, body: Any) -> None:
        """An answer that comes too late is no error."""
        with contextlib.suppress(NotFound, Cancelled):
            self._request("POST", path, body)


class Questions(Responder):
    def start(self, consent: Consent | None, pick_file: FilePicker | None) -> None:
        self._consent, self._pick_file = consent, pick_file
        #: The session of the call that the main thread waits for, and the questions that it is to ask.
        self._attended: tuple[str, list[_Json]] | None = None
        self._follow("/v1/events", self._on_event)

    @contextlib.contextmanager
    def on_main_thread(self, session: str) -> Iterator[Callable[[], None]]:
        """Keeps the session's questions for the function that it gives, so that Ctrl-C reaches a prompt."""
        kept: list[_Json] = []

        def ask_kept() -> None:
            while kept:
                self._ask(kept.pop(0))

        outer, self._attended = self._attended, (session, kept)
        try:
            yield ask_kept
        finally:
            with self._lock:
                self._attended = outer
            # They may be those of another thread's call.
            if kept:
                _start(self._offer_all_open)

    def _on_event(self, event: _Json) -> None:
        match event["type"]:
            case "question":
                self._offer(event)
            case "questionClosed":
                self._withdraw(event["id"])
            case "missed":
                self._offer_all_open()

    def _offer_all_open(self) -> None:
        with contextlib.suppress(Cancelled):
            for question in json.loads(self._request("GET", "/v1/questions"))["items"]:
                self._offer(question)

    def _offer(self, question: _Json) -> None:
        with self._lock:
            if self._attended and self._attended[0] == question["session"]:
                return self._attended[1].append(question)
        if question["id"] not in self._open and not self._dispatch("", question, self._ask):
            self._answer(f"/v1/questions/{question['id']}", {"answer": "no"})

    def _ask(self, event: _Json) -> None:
        key, question = event["id"], Question.from_json(event)
        path = f"/v1/questions/{key}"
        try:
            if question.kind != "file":
                given = self._awaited(key, self._consent(question)) if self._consent else False
                if not isinstance(given, bool) and given not in ("once", "always", "no"):
                    raise ValueError(
                        f'it returned {given!r}; return "once", "always", "no" or a bool'
                    )
                return self._answer(path, {"answer": {True: "once", False: "no"}.get(given, given)})
            if picked := self._pick_file and self._awaited(key, self._pick_file(question)):
                query = urlencode({"name": Path(picked).name})
                return self._answer(f"{path}?{query}", Path(picked).read_bytes())
        except concurrent.futures.CancelledError:
            pass
        except Exception:
            logger.exception("a question is answered with no, since its callback failed")
        self._answer(path, {"answer": "no"})


class Device(Responder):
    def start(self, providers: Mapping[str, object]) -> None:
        self._providers = providers
        self._follow(f"/v1/device/requests?providers={','.join(providers)}", self._on_event)

    def _on_event(self, event: _Json) -> None:
        if event["type"] == "cancelled":
            self._withdraw(event["id"])
        elif event["type"] == "request":
            provider = event["method"].split(".")[0]
            if not self._dispatch(provider, event, self._serve):
                message = f"the application's {provider} has too many requests; try again later"
                self._reply(event, {"error": {"code": "limit-exceeded", "message": message}})

    def _serve(self, request: _Json) -> None:
        method = request["method"]
        requester.set(Requester(request["plugin"], request["session"]))
        try:
            result = _provider_calls.call(self._providers, method, request["arguments"])
            result = _provider_calls.to_json(self._awaited(request["id"], result))
            return self._reply(request, {"result": result})
        except ProviderError as error:
            failure = {"code": error.code, "message": str(error)}
        except concurrent.futures.CancelledError:
            failure = {"message": f"the application cancelled {method}"}
        except Exception:
            # The exception's text is not for a plugin to read.
            logger.exception("the provider's %s failed", method)
            failure = {"message": f"the application's {method} failed; its log says why"}
        self._reply(request, {"error": failure})

    def _reply(self, request: _Json, body: _Json) -> None:
        self._answer(f"/v1/device/requests/{request['id']}", body)


def _start(work: Callable[[], None]) -> None:
    # A daemon, so that a callback that hangs does not keep Python from exiting.
    threading.Thread(target=work, name="chattree", daemon=True).start()
