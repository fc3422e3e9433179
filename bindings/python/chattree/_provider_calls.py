"""A request of `/v1/device/requests` as a call of a provider's method, and its result as JSON."""

import base64
import dataclasses
import inspect
import re
from collections.abc import Iterable, Mapping
from datetime import date, datetime, time
from typing import Any

from ._errors import ProviderError
from .providers import EventChanges, NewEvent

#: Each method's arguments in their order. A key that a later host adds is not passed on.
PARAMETERS = {
    "calendar.calendars": "",
    "calendar.events": "calendarId start end",
    "calendar.create": "calendarId event",
    "calendar.update": "calendarId id changes",
    "calendar.delete": "calendarId id",
    "camera.capture": "facing quality",
    "clipboard.read": "",
    "clipboard.write": "text",
    "completion.complete": "prompt systemPrompt maxTokens temperature",
    "contacts.search": "query limit",
    "contacts.create": "displayName phones emails",
    "contacts.update": "id displayName phones emails",
    "location.current": "accuracy",
    "location.access": "",
    "notes.search": "query limit",
    "notes.page": "after limit",
    "notes.get": "id",
    "notes.countCreated": "plugin",
    "notes.create": "plugin title content",
    "notes.update": "id title content",
    "notes.delete": "id",
    "notifier.show": "id title body",
    "notifier.withdraw": "id",
    "opener.open": "uri",
    "reminders.upcoming": "pendingOnly limit",
    "reminders.get": "id",
    "reminders.countCreated": "plugin",
    "reminders.create": "plugin title scheduledAt",
    "reminders.update": "id title scheduledAt",
    "reminders.complete": "id",
    "reminders.delete": "id",
}
TIMES = {"start", "end", "scheduledAt"}
RECORDS: dict[str, type[NewEvent | EventChanges]] = {"event": NewEvent, "changes": EventChanges}


def call(providers: Mapping[str, object], method: str, arguments: dict[str, Any]) -> Any:
    provider, name = method.split(".")
    name = re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)
    function = getattr(providers[provider], name, None)
    if function is None or method not in PARAMETERS:
        raise ProviderError(f"this application's {provider} has no {name}()", "unsupported")
    return function(*(_argument(key, arguments) for key in PARAMETERS[method].split()))


def _argument(key: str, arguments: dict[str, Any]) -> Any:
    value = arguments[key]
    if record := RECORDS.get(key):
        return record(
            *(_argument(_camel(field.name), value) for field in dataclasses.fields(record))
        )
    return datetime.fromisoformat(value) if key in TIMES and value else value


def to_json(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    match value:
        case None | str() | int() | float():
            return value
        case datetime():
            return (value if value.tzinfo else value.astimezone()).isoformat()
        case date():
            return to_json(datetime.combine(value, time()))
        case bytes() | bytearray() | memoryview():
            return base64.b64encode(value).decode()
        case Mapping():
            return {_camel(key): to_json(member) for key, member in value.items()}
        case Iterable():
            return [to_json(item) for item in value]
    remedy = "await it" if inspect.isawaitable(value) else "give text, a dataclass or a dict for it"
    raise TypeError(f"a provider's result has {value!r:.100} in it; {remedy}")


def _camel(name: str) -> str:
    return re.sub("_([a-z])", lambda start: start[1].upper(), name)
