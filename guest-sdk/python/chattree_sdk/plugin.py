"""The object on which a plugin declares its tools, tasks and event handlers."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

from wit_world.imports import calls

from ._function import Function
from .errors import NotFound

F = TypeVar("F", bound=Callable[..., object])


class Plugin:
    """Make one in `app.py`, and name it `plugin`.

    Each decorator takes a plain or an `async` function, and leaves it callable as it was. A
    parameter that is annotated with `Call` gets the session, the language and the time zone.
    """

    def __init__(self) -> None:
        self._functions: dict[str, Function] = {}
        self._topics: dict[str, tuple[str, ...]] = {}
        self._lifecycle: dict[str, Function] = {}

    @overload
    def tool(self, function: F, /) -> F: ...
    @overload
    def tool(self, /, *, name: str = "", description: str = "") -> Callable[[F], F]: ...
    def tool(
        self, function: F | None = None, /, *, name: str = "", description: str = ""
    ) -> F | Callable[[F], F]:
        """Makes a function a slash command, and a tool for models. `add_feed` is `/add-feed`.

        The docstring describes it, and its `Args:` each argument. Type hints give the schema:
        strings, numbers, dates, `Literal`, enums, lists, dicts, unions, dataclasses and
        TypedDicts. `Annotated[int, "In days", {"minimum": 1}]` adds a description and keywords.
        Slash text fills the required arguments, or else the first one.

        It returns Markdown, a `Card`, a `File`, an `Output`, or any other value as data.
        """

        def add(function: F) -> F:
            if name:
                vars(function)["command"] = name
            return self._add(Function(function, description=description), function)

        return add(function) if function else add

    def task(self, function: F) -> F:
        """Makes a function a target for `scheduler.schedule` that people and models do not see."""
        return self._add(Function(function, is_hidden=True), function)

    def on_event(self, topic: str, *more: str) -> Callable[[F], F]:
        """Calls a function for the events of a webhook, the bus or the device.

        A parameter that is annotated with `Event` gets the event. Any others are filled from its
        data.
        """

        def add(function: F) -> F:
            handler = Function(function, is_hidden=True)
            self._topics[handler.command] = (topic, *more)
            return self._add(handler, function)

        return add

    def on_install(self, function: F) -> F:
        """Calls a function once, before any other call."""
        self._lifecycle["installed"] = Function(function)
        return function

    def on_update(self, function: F) -> F:
        """Calls a function once after the version has changed. It may take `previous_version`."""
        self._lifecycle["updated"] = Function(function)
        return function

    def _add(self, entry: Function, function: F) -> F:
        if self._functions.setdefault(entry.command.lower(), entry) is not entry:
            raise ValueError(f"two functions are named {entry.command}; rename one")
        return function

    def describe(self) -> dict[str, Any]:
        """The keys of the manifest that follow from the code."""
        consumers = self._topics.items()
        return {
            "tools": [function.describe() for function in self._functions.values()],
            "eventConsumers": [{"eventTypes": it, "targetAction": to} for to, it in consumers],
            "lifecycle": list(self._lifecycle),
        }

    def dispatch(self, call: calls.Call) -> object:
        """Runs the function that the host's call is for."""
        match call.trigger:
            case calls.Trigger_Installed():
                function = self._lifecycle.get("installed")
            case calls.Trigger_Updated():
                function = self._lifecycle.get("updated")
            case _:
                function = self._functions.get(call.command)
        if function is None:
            raise NotFound(
                f"its code has no tool `{call.command}`; add it, or run `chattree build`"
            )
        return function(call)
