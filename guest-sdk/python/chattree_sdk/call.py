"""What a function is told, apart from its arguments."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self
from zoneinfo import ZoneInfo

from wit_world.imports import calls, types

from ._json import from_timestamp


@dataclass(frozen=True)
class Call:
    """A tool gets this in any parameter that is annotated with it. Models do not see that one."""

    session: types.Session
    language: str | None
    """The chat's language, such as `es`."""
    time_zone: ZoneInfo
    """The user's. A `datetime.now()` without it is in UTC."""
    attempt: int
    """Counts from 1. Tasks and webhooks are delivered at least once, in up to five attempts."""

    @classmethod
    def from_host(cls, call: calls.Call) -> Self:
        return cls(call.session, call.language, ZoneInfo(call.time_zone), call.attempt)


@dataclass(frozen=True)
class Event:
    """Something that happened: a webhook, a bus message, a device notification."""

    id: str
    """Stays the same when delivery is retried."""
    topic: str
    source: str
    """The plugin that published it, or the part of the host that raised it."""
    time: datetime
    data: Any

    @classmethod
    def from_host(cls, event: types.Event) -> Self:
        time = from_timestamp(event.time)
        return cls(event.id, event.topic, event.source, time, json.loads(event.data))
