from chattree_sdk import Plugin, storage

plugin = Plugin()


@plugin.tool(name="{{command}}")
def greet(name: str = "") -> str:
    """Greets whoever is named, or else whoever was named last."""
    if name:
        storage["name"] = name
    return f"Hello, {storage.get('name', 'World')}"
