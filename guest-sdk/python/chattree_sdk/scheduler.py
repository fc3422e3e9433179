"""Background tasks that survive restarts. Needs `scheduler.task`.

@plugin.task
def digest(topic: str) -> str: ...

scheduler.schedule(digest, cron="0 9 * * 1-5", id="morning", arguments={"topic": "science"})
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Self

from wit_world.imports import scheduler as host

from ._function import command_of
from ._json import dumps, from_timestamp


@dataclass(frozen=True)
class Task:
    id: str
    command: str
    arguments: Any
    next_run: datetime
    last_run: datetime | None

    @classmethod
    def from_host(cls, task: host.Task) -> Self:
        last_run = None if task.last_run is None else from_timestamp(task.last_run)
        arguments = json.loads(task.payload or "{}")
        return cls(task.id, task.target_action, arguments, from_timestamp(task.next_run), last_run)


def schedule(
    function: Callable[..., object] | str,
    *,
    cron: str | None = None,
    every: timedelta | None = None,
    at: datetime | None = None,
    id: str | None = None,
    arguments: Mapping[str, object] | None = None,
) -> Task:
    """Has a task or a tool called later. It replaces the task that has the same `id`.

    Args:
        cron: Five fields, in the user's time zone.
        every: A minute at least.
        at: Once. Without a time zone, it is in UTC.
    """
    timing: host.Timing
    match cron, every, at:
        case str(expression), None, None:
            timing = host.Timing_Cron(expression)
        case None, timedelta() as interval, None:
            timing = host.Timing_Every(max(interval // timedelta(milliseconds=1), 0))
        case None, None, datetime() as moment:
            timing = host.Timing_At(round(moment.timestamp() * 1000))
        case _:
            raise TypeError("give one of cron (a str), every (a timedelta) and at (a datetime)")
    command = function if isinstance(function, str) else command_of(function)
    return Task.from_host(
        host.schedule(host.TaskRequest(id, command, timing, dumps(arguments or {})))
    )


def cancel(id: str) -> bool:
    """Removes a task, and says whether it was there."""
    return host.cancel(id)


def tasks() -> list[Task]:
    """The plugin's tasks, soonest first."""
    return [Task.from_host(task) for task in host.list_tasks().tasks]
