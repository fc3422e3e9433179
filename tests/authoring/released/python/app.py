"""Greets whoever is named, or else whoever was named last.

Import every module at the top: only those are built into the plugin.
"""

from wit_world import exports
from wit_world.imports import calls, storage


class Handler(exports.Handler):
    """The host calls `invoke`. An error from the host is raised as `Err`, and may be passed on."""

    def invoke(self, call: calls.Call) -> calls.Output:
        if isinstance(call.trigger, calls.Trigger_Text) and call.trigger.value:
            storage.set("name", call.trigger.value)
        text = f"Hello, {storage.get('name') or 'World'}"
        return calls.Output(calls.Content_Text(text), files=[], audience=calls.Audience.USER)
