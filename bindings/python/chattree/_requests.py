"""Each method of a host as a request and the reading of its reply, for both kinds of host."""

import contextlib
import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeAlias, TypeVar
from urllib.parse import quote, urlencode

from ._errors import Cancelled, UsageError
from ._library import Reply
from ._types import Event, Output, Plugin

T = TypeVar("T")

#: The shapes of OpenAI's Chat Completions, which Ollama and most others share, of its Responses, and
#: of Anthropic's Messages.
ModelApi: TypeAlias = Literal["openai", "openai-responses", "anthropic"]
#: An id of your choice, or the `session` of the HTTP API.
Session: TypeAlias = str | Mapping[str, Any] | None
#: A folder, a package or a `.wasm` file, an `https://` or `oci://` address, or a package's bytes.
Source: TypeAlias = str | os.PathLike[str] | bytes


@dataclass
class Request(Generic[T]):
    method: str
    path: str
    body: Any
    parse: Callable[[bytes], T]
    #: For a call of a tool: the id that its questions carry.
    session: str | None = None

    def read(self, reply: Reply) -> T:
        if reply.more:
            raise usage_error(f"{self.path} gives a stream; read it with stream()")
        return self.parse(reply.checked().body)

    def require_stream(self, first: Reply) -> None:
        if not first.checked().more:
            raise usage_error(f"{self.path} gives no stream; call it with request()")


def event(reply: Reply) -> Event | None:
    """None at the end of the stream, which closing it brings about too."""
    with contextlib.suppress(Cancelled):
        if reply.checked().more:
            return Event(reply.body, reply.event_id)
    return None


def usage_error(message: str) -> UsageError:
    error = UsageError(message)
    error.code, error.status = "usage", 400
    return error


def _names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _plugin(body: bytes) -> Plugin:
    return Plugin.from_json(json.loads(body))


def _output(body: bytes) -> Output:
    return Output.from_json(json.loads(body))


def _plugin_path(plugin: str) -> str:
    return f"/v1/plugins/{quote(plugin, safe='')}"


def any_json(method: str, path: str, body: Any) -> Request[Any]:
    def parse(reply: bytes) -> Any:
        try:
            return json.loads(reply or b"null")
        except ValueError:
            raise usage_error(f"{path} gives no JSON; get it with download()") from None

    return Request(method.upper(), path, body, parse)


def download(path: str) -> Request[bytes]:
    return Request("GET", path, None, bytes)


def events_path(after: str | None) -> str:
    return f"/v1/events?{urlencode({'after': after or ''})}"


def install(
    source: Source, name: str | None, grant: Iterable[str], grant_all: bool, force: bool
) -> Request[Plugin]:
    query = {
        "grant": ",".join(_names(grant)),
        "grantAll": json.dumps(grant_all),
        "force": json.dumps(force),
    }
    if name is not None:
        query["name"] = name
    if not isinstance(source, bytes):
        query["source"] = os.path.expanduser(source)
    body = source if isinstance(source, bytes) else None
    return Request("POST", f"/v1/plugins?{urlencode(query)}", body, _plugin)


def uninstall(plugin: str, purge: bool) -> Request[Any]:
    return any_json("DELETE", f"{_plugin_path(plugin)}?purge={json.dumps(purge)}", None)


def plugins() -> Request[list[Plugin]]:
    return Request(
        "GET",
        "/v1/plugins",
        None,
        lambda body: list(map(Plugin.from_json, json.loads(body)["items"])),
    )


def change_grant(method: str, plugin: str, capability: str) -> Request[Plugin]:
    return Request(
        method, f"{_plugin_path(plugin)}/grants/{quote(capability, safe='')}", None, _plugin
    )


def tools(api: ModelApi) -> Request[list[Any]]:
    def named(tool: dict[str, Any], schema_key: str) -> dict[str, Any]:
        return {
            "name": tool["name"],
            "description": tool["description"],
            schema_key: tool["inputSchema"],
        }

    shapes: dict[str, Callable[[dict[str, Any]], dict[str, Any]]] = {
        "openai": lambda tool: {"type": "function", "function": named(tool, "parameters")},
        # That API is strict by default, and then refuses a schema with an optional key.
        "openai-responses": lambda tool: {
            "type": "function",
            **named(tool, "parameters"),
            "strict": False,
        },
        "anthropic": lambda tool: named(tool, "input_schema"),
    }
    if api not in shapes:
        raise usage_error(f"{api!r} is not a known API; give one of {', '.join(shapes)}")
    return Request(
        "GET",
        "/v1/tools?for=model",
        None,
        lambda body: list(map(shapes[api], json.loads(body)["items"])),
    )


def _invocation(
    call: dict[str, Any], session: Session, grant: Iterable[str], asks: bool
) -> Request[Output]:
    given = dict(session) if isinstance(session, Mapping) else {"id": session}
    call |= {"session": given, "grant": _names(grant), "ask": asks, "modelText": True}
    return Request("POST", "/v1/invoke", call, _output, given.get("id") or "")


def invoke(line: str, session: Session, grant: Iterable[str], asks: bool) -> Request[Output]:
    return _invocation({"line": line}, session, grant, asks)


def call_tool(
    name: str, arguments: Mapping[str, Any] | str, session: Session, asks: bool, approves: bool
) -> Request[Output]:
    try:
        # Some models give no text at all for a tool without arguments.
        given = (
            json.loads(arguments.strip() or "{}") if isinstance(arguments, str) else dict(arguments)
        )
    except (ValueError, RecursionError) as error:
        raise usage_error(f"the arguments are not JSON ({error}); send one object") from None
    call = {"for": "model", "target": name, "arguments": given, "askApproval": approves}
    return _invocation(call, session, (), asks)
