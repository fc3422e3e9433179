"""Messages between plugins. `Plugin.on_event` hears them, with `bus.plugin` and `bus.read`."""

from wit_world.imports import bus as host

from ._json import dumps


def publish(topic: str, data: object) -> None:
    """Queues a message of up to 128 KiB. Needs `bus.plugin` and `bus.write`."""
    host.publish(topic, dumps(data))
