"""Answers the host's questions and requests with the application's callbacks and providers."""

import asyncio
import concurrent.futures
import contextlib
import inspect
import json
import logging
import os
import threading
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import urlencode

from . import _library, _provider_calls
from ._errors import Cancelled, NotFound, ProviderError
from ._types import Answer, Question

Consent: TypeAlias = Callable[[Question], Answer | Awaitable[Answer]]
_Picked: TypeAlias = str | os.PathLike[str] | None
FilePicker: TypeAlias = Callable[[Question], _Picked | Awaitable[_Picked]]
_Json: TypeAlias = dict[str, Any]

#: For each stream. Later requests wait for a thread, until their call's deadline.
MAX_THREADS = 256

logger = logging.getLogger("chattree")


class Responder:
    """Each callback gets a thread, so that one that hangs holds up no other. Coroutines run on `loop`."""

    def __init__(self, host: int, loop: asyncio.AbstractEventLoop | None) -> None:
        self._host, self._loop = host, loop
        #: By the id of the question or the request, each with its coroutine once it has one.
        self._open: dict[str, concurrent.futures.Future[Any] | None] = {}
        self._lock = threading.Lock()

    def answer_questions(self, consent: Consent | None, pick_file: FilePicker | None) -> None:
        def items(event: _Json) -> list[_Json]:
            if event["type"] == "missed":
                listed: list[_Json] = json.loads(self._request("GET", "/v1/questions"))["items"]
                return listed
            return [event] if event["type"] == "question" else []

        def answer(event: _Json) -> None:
            question, path = Question.from_json(event), f"/v1/questions/{event['id']}"
            try:
                if question.kind != "file":
                    given = consent and self._awaited(event["id"], consent(question))
                    word = given if isinstance(given, str) else "once" if given is True else "no"
                    return self._answer(path, {"answer": word})
                if picked := pick_file and self._awaited(event["id"], pick_file(question)):
                    query = urlencode({"name": Path(picked).name})
                    return self._answer(f"{path}?{query}", Path(picked).read_bytes())
            except concurrent.futures.CancelledError:
                pass
            except Exception:
                logger.exception("a question is answered with no, since its callback failed")
            self._answer(path, {"answer": "no"})

        self._follow("/v1/events", items, "questionClosed", answer)

    def serve(self, providers: Mapping[str, object]) -> None:
        def answer(request: _Json) -> None:
            method, reply = request["method"], dict[str, Any]()
            try:
                result = _provider_calls.call(providers, method, request["arguments"])
                reply["result"] = _provider_calls.to_json(self._awaited(request["id"], result))
                return self._answer(f"/v1/device/requests/{request['id']}", reply)
            except ProviderError as error:
                failure = {"code": error.code, "message": str(error)}
            except concurrent.futures.CancelledError:
                failure = {"message": f"the application cancelled {method}"}
            except Exception:
                # The exception's text is not for a plugin to read.
                logger.exception("the provider's %s failed", method)
                failure = {"message": f"the application's {method} failed; its log says why"}
            self._answer(f"/v1/device/requests/{request['id']}", {"error": failure})

        path = f"/v1/device/requests?providers={','.join(providers)}"
        self._follow(path, lambda it: [it] if it["type"] == "request" else [], "cancelled", answer)

    def _follow(
        self,
        path: str,
        items: Callable[[_Json], list[_Json]],
        withdrawal: str,
        answer: Callable[[_Json], None],
    ) -> None:
        """Returns once the stream is open. `items` picks what needs an answer out of an event."""
        stream = _library.send(self._host, "GET", path)
        _library.wait(stream).checked()
        threads = threading.Semaphore(MAX_THREADS)

        def work(item: _Json) -> None:
            try:
                answer(item)
            finally:
                self._withdraw(item["id"])
                threads.release()

        def read() -> None:
            with contextlib.suppress(Cancelled):
                while (reply := _library.wait(stream)).more:
                    event = json.loads(reply.body)
                    if event["type"] == withdrawal:
                        self._withdraw(event["id"])
                    for item in items(event):
                        if item["id"] not in self._open:
                            self._open[item["id"]] = None
                            threads.acquire()
                            _start(work, item)
            for key in list(self._open):
                self._withdraw(key)

        _start(read)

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


def _start(work: Callable[..., None], *arguments: Any) -> None:
    # A daemon, so that a callback that hangs does not keep Python from exiting.
    threading.Thread(target=work, args=arguments, name="chattree", daemon=True).start()
