"""The API's failures as exceptions."""

import json
from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args


class ChattreeError(Exception):
    """A request failed. The text names the cause and the remedy, and may come from a plugin."""

    #: The HTTP API's code, such as `not-found` or `timeout`.
    code: str = ""
    status: int = 0
    #: What the plugin was denied during the call, which may be why it failed.
    denied_capabilities: Sequence[str] = ()


class UsageError(ChattreeError):
    """The request is malformed, or the arguments do not fit the tool's schema."""


class NotFound(ChattreeError):
    """There is no such plugin, tool or route."""


class PluginError(ChattreeError):
    """The plugin reported an error, crashed, or ran out of time, fuel or memory."""


class PermissionDenied(ChattreeError):
    """The plugin needs capabilities that it has not been granted."""

    plugin: str = ""
    missing_capabilities: Sequence[str] = ()


class NotApproved(ChattreeError):
    """The user or an extension's hook refused the call."""


class Cancelled(ChattreeError):
    """The call was cancelled, or its host is closed."""


ProviderErrorCode: TypeAlias = Literal[
    "failed", "invalid-argument", "not-found", "limit-exceeded", "blocked", "timeout", "unsupported"
]


class ProviderError(Exception):
    """Raise it in a provider to fail one request. The plugin reads `message`."""

    def __init__(self, message: str, code: ProviderErrorCode = "failed") -> None:
        if code not in get_args(ProviderErrorCode):
            raise ValueError(f"{code!r} is not a code; give one of {get_args(ProviderErrorCode)}")
        super().__init__(message)
        self.code = code


KINDS: dict[str, type[ChattreeError]] = {
    "usage": UsageError,
    "not-found": NotFound,
    "permission-denied": PermissionDenied,
    **dict.fromkeys(["not-approved", "denied-by-hook"], NotApproved),
    **dict.fromkeys(["cancelled", "closed"], Cancelled),
    **dict.fromkeys(["plugin", "trap", "timeout", "fuel", "memory", "abi"], PluginError),
}


def from_failure(status: int, body: bytes) -> ChattreeError:
    failure = json.loads(body)
    error: ChattreeError
    if failure["type"] == "permissionDenied":
        plugin, missing = failure["plugin"], failure["missingCapabilities"]
        error = PermissionDenied(
            f"{plugin} needs {', '.join(missing)}, which was declined, revoked or never granted; grant() allows it"
        )
        error.code, error.plugin, error.missing_capabilities = "permission-denied", plugin, missing
    else:
        code = failure["error"]["code"]
        error = KINDS.get(code, ChattreeError)(failure["error"]["message"])
        error.code = code
    error.status, error.denied_capabilities = status, failure.get("deniedCapabilities", [])
    return error
