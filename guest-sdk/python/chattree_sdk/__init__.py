"""Write Chattree plugins in Python.

This is a whole plugin, as its `app.py`:

    from chattree_sdk import Plugin, storage

    plugin = Plugin()

    @plugin.tool
    def greet(name: str) -> str:
        "Greets someone, and counts the visits."
        storage["visits"] = storage.get("visits", 0) + 1
        return f"Hello, {name}. This is visit {storage['visits']}."

`chattree build` writes the tools and their schemas into `plugin.json`. The capabilities are yours
to declare there; each module names those that it needs.

`ai`, `calendar`, `notes` and the other interfaces that have no file here are the host's raw
functions, typed by `bindings/`. They raise the same errors.
"""

from wit_world.imports import (
    ai,
    calendar,
    camera,
    clipboard,
    contacts,
    context,
    core,
    email,
    location,
    notes,
    notifications,
    reminders,
    share,
    websocket,
)

# Not in `__all__`, where it would hide the built-in `open`.
from wit_world.imports import open as open

from . import bus, database, files, network, scheduler, ui
from ._settings import settings
from ._storage import storage
from .call import Call, Event
from .errors import (
    Blocked,
    Error,
    InvalidArgument,
    LimitExceeded,
    NotFound,
    PermissionDenied,
    Timeout,
    Unsupported,
)
from .output import Output
from .plugin import Plugin
from .ui import Button, Card

__all__ = [
    "Blocked",
    "Button",
    "Call",
    "Card",
    "Error",
    "Event",
    "InvalidArgument",
    "LimitExceeded",
    "NotFound",
    "Output",
    "PermissionDenied",
    "Plugin",
    "Timeout",
    "Unsupported",
    "ai",
    "bus",
    "calendar",
    "camera",
    "clipboard",
    "contacts",
    "context",
    "core",
    "database",
    "email",
    "files",
    "location",
    "network",
    "notes",
    "notifications",
    "reminders",
    "scheduler",
    "settings",
    "share",
    "storage",
    "ui",
    "websocket",
]
