"""Run sandboxed WebAssembly plugins in your own process.

>>> with Host("home") as host:
...     host.install("examples/hello")
...     print(host.invoke("/hello World").text)

`AsyncHost` is the same for asyncio. `chattree.providers` has what lets your application be the
calendar, the clipboard and the rest.
"""

from ._async_host import AsyncHost, AsyncStream
from ._errors import (
    Cancelled,
    ChattreeError,
    NotApproved,
    NotFound,
    PermissionDenied,
    PluginError,
    ProviderError,
    UsageError,
)
from ._host import Call, Host, Stream
from ._types import Answer, Event, File, Output, Plugin, Question

__all__ = [
    "Answer",
    "AsyncHost",
    "AsyncStream",
    "Call",
    "Cancelled",
    "ChattreeError",
    "Event",
    "File",
    "Host",
    "NotApproved",
    "NotFound",
    "Output",
    "PermissionDenied",
    "Plugin",
    "PluginError",
    "ProviderError",
    "Question",
    "Stream",
    "UsageError",
]
