"""The tool of the Python and TypeScript templates, as a plain MCP server on the official SDK."""

from mcp.server.mcpserver import MCPServer

server = MCPServer("greeter", log_level="WARNING")
storage: dict[str, str] = {}


# The SDK would run a function that is not `async` on a thread, which is slower.
@server.tool()
async def greet(name: str = "") -> str:
    """Greets whoever is named, or else whoever was named last."""
    if name:
        storage["name"] = name
    return f"Hello, {storage.get('name', 'World')}"


server.run()
