"""A plugin that stays resident, and can watch and steer the assistant.

Start one with `chattree create plugin NAME --template python --extension`. `channels`, `cron`,
`listeners`, `values` and `widgets` are the host's raw functions: give them `Extension.handler`.
"""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal, Self

from wit_world.imports import channels, cron, hooks, listeners, tools, types, values, widgets

from ._function import Function
from ._json import dumps
from .plugin import F, Plugin

__all__ = [
    "Decision",
    "Extension",
    "Hook",
    "HookEvent",
    "ask",
    "channels",
    "cron",
    "defer",
    "deny",
    "listeners",
    "values",
    "widgets",
]

HookEvent = Literal[
    "PreToolUse",
    "PostToolUse",
    "PostToolUseError",
    "UserPromptSubmit",
    "AgentStop",
    "SessionStart",
    "SessionEnd",
    "SubAgentStart",
    "SubAgentStop",
    "PreCompact",
    "PostCompact",
    "CronFired",
    "WebhookReceived",
]

Decision = hooks.Decision | None
"""What a hook answers. `None` allows. Of all hooks, the strongest wins: deny, ask, defer, allow."""


def deny(reason: str) -> Decision:
    """Stops the tool or the prompt."""
    return hooks.Decision_Deny(reason)


def ask(question: str) -> Decision:
    """Asks the user. It is a denial where nobody can answer."""
    return hooks.Decision_Ask(question)


def defer() -> Decision:
    """Leaves it to the assistant's own policy."""
    return hooks.Decision_Defer()


@dataclass(frozen=True)
class Hook:
    """What a hook is told. In a restricted session it has no input, output, error, prompt or data."""

    event: str
    session: types.Session
    tool_name: str | None
    tool_input: Any
    tool_output: str | None
    error: str | None
    elapsed_ms: int | None
    prompt: str | None
    data: Any

    @classmethod
    def from_host(cls, payload: hooks.HookPayload) -> Self:
        parsed = {
            key: json.loads(getattr(payload, key) or "null") for key in ("tool_input", "data")
        }
        return cls(**vars(payload) | parsed)


class Extension(Plugin):
    """A `Plugin` whose variables last from call to call. One callback runs at a time."""

    def __init__(self) -> None:
        super().__init__()
        self.handlers: list[Any] = []
        self.activation: list[Callable[[], object]] = []
        self.deactivation: list[Callable[[], object]] = []

    def hook(self, event: HookEvent, matcher: str = "") -> Callable[[F], F]:
        """Calls a function with a `Hook`, for a `Decision`. Needs `hooks.subscribe`.

        `matcher` selects tools by name: `x*`, `*x`, `*x*` or that exact name. A `PreToolUse` hook
        that raises denies the tool.
        """

        def add(function: F) -> F:
            handler = self.handler(lambda payload: function(Hook.from_host(payload)))
            self.on_activate(lambda: hooks.subscribe(event, matcher, handler))
            return function

        return add

    def enricher(self, function: Callable[[], str | Awaitable[str]]) -> Callable[[], object]:
        """Adds a function's text to the system prompt, under its name. Needs `context.enrich`."""
        handler = self.handler(function)
        self.on_activate(lambda: hooks.add_enricher(function.__name__, handler))
        return function

    def on_activate(self, function: F) -> F:
        """Calls a function when the extension starts, and after each restart."""
        self.activation.append(function)
        return function

    def on_deactivate(self, function: F) -> F:
        """Calls a function when the extension is stopped in good order."""
        self.deactivation.append(function)
        return function

    def add_tool(self, function: Callable[..., object]) -> None:
        """Adds a tool while the extension runs, as `tool` does for good. Needs `tools.register`."""
        tool = Function(function)
        described = tool.describe()
        schema, description = dumps(described["inputSchema"]), described["description"] or ""
        tools.register_tool(
            tools.ToolDefinition(tool.command, description, schema), self.handler(tool)
        )

    def handler(self, target: object) -> int:
        """The `handler` to give to a raw function, such as `widgets.contribute`.

        The host's callback goes to `target`'s method of that name, such as `render_overlay`, or
        else to `target` itself. It gets the callback's arguments after the first.
        """
        self.handlers.append(target)
        return len(self.handlers) - 1
