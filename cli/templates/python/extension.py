from chattree_sdk.extension import Decision, Extension, Hook, deny

plugin = Extension()

# An extension stays resident, so its variables last from call to call.
greeted: list[str] = []


@plugin.tool(name="{{command}}")
def greet(name: str = "World") -> str:
    """Greets whoever is named."""
    greeted.append(name)
    return f"Hello, {name}"


@plugin.hook("PreToolUse", matcher="shell*")
def guard(hook: Hook) -> Decision:
    return deny("No shell commands.")


@plugin.enricher
def greetings() -> str:
    return f"Greetings so far: {len(greeted)}"
