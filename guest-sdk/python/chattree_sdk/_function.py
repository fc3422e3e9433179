"""An author's function, as the manifest describes it and as the host calls it."""

import json
import typing
from collections.abc import Callable
from functools import cached_property
from typing import Any

from wit_world.imports import calls

from . import _docstring, _hints
from .call import Call, Event
from .errors import InvalidArgument
from .files import File
from .output import Output


def command_of(function: Callable[..., object]) -> str:
    """The name that was given to the decorator, or else the function's own, with `-` for `_`."""
    return str(getattr(function, "command", function.__name__)).strip("_").replace("_", "-")


class Function:
    def __init__(
        self, run: Callable[..., object], *, description: str = "", is_hidden: bool = False
    ) -> None:
        self.run = run
        self.command = command_of(run)
        self.description = description or _docstring.parse(run)[0]
        self.is_hidden = is_hidden

    # Hints are read at first use, since they may name a class that is defined further down.
    @cached_property
    def arguments(self) -> list[_hints.Field]:
        return [field for field in _hints.fields_of(self.run) if field.hint not in (Call, Event)]

    def describe(self) -> dict[str, Any]:
        try:
            result = typing.get_type_hints(self.run).get("return")
            is_data = _hints.is_record(result) and result not in (File, Output)
            return {
                "command": self.command,
                "description": self.description or None,
                "hidden": self.is_hidden,
                "inputSchema": _hints.object_schema(self.arguments),
                "outputSchema": _hints.schema(result) if is_data else None,
            }
        except (TypeError, NameError) as error:
            raise TypeError(f"{self.run.__name__} cannot be a tool: {error}") from None

    def __call__(self, call: calls.Call) -> object:
        values = _hints.read_fields(self.arguments, self._given(call.trigger))
        for field in _hints.fields_of(self.run):
            if field.hint is Call:
                values[field.name] = Call.from_host(call)
            elif field.hint is Event and isinstance(call.trigger, calls.Trigger_Event):
                values[field.name] = Event.from_host(call.trigger.value)
        return self.run(**values)

    def _given(self, trigger: calls.Trigger) -> dict[str, Any]:
        match trigger:
            case calls.Trigger_Arguments(text):
                given: dict[str, Any] = json.loads(text)
                names = [field.name for field in self.arguments]
                for unknown in given.keys() - names:
                    known = ", ".join(names) or "none"
                    raise InvalidArgument(f"there is no argument `{unknown}`; it takes {known}")
                return given
            case calls.Trigger_Task(task):
                data = json.loads(task.payload or "{}")
            case calls.Trigger_Event(event):
                data = json.loads(event.data)
            case calls.Trigger_Updated(version):
                data = {"previous_version": version}
            case _:
                data = {}
        return data if isinstance(data, dict) else {}
