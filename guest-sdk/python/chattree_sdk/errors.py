"""What the host raises. A tool may raise these too; its user then sees only the message."""

from wit_world.imports.types import Denial


class Error(Exception):
    """A failure that has no class of its own, and the base of those that do."""


class PermissionDenied(Error):
    """A capability is not declared, or not granted. Let it through, and the user is offered the grant."""

    def __init__(self, denial: Denial) -> None:
        super().__init__(f"{denial.action} needs {', '.join(denial.missing_capabilities)}")
        self.denial = denial


class InvalidArgument(Error, ValueError):
    """The request is malformed; repeating it cannot help."""


class NotFound(Error, LookupError):
    """The id, handle or name matches nothing that this plugin may see."""


class LimitExceeded(Error):
    """A size, count or rate is over its limit. Nothing was changed."""


class Blocked(Error):
    """The host's policy, or the scope in the manifest, forbids the target."""


class Timeout(Error, TimeoutError):
    """The operation ran out of time."""


class Unsupported(Error):
    """This host has no provider for the operation."""
