"""HTTP without a dependency. Needs `network.http`, and `network.local` for private addresses.

    forecast = network.get("https://api.example.com/forecast", params={"city": "Madrid"}).json()

`urllib`, `requests` and `httpx` work too, and go the same way.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from email.message import Message
from typing import Any, Self, TypedDict, Unpack
from urllib.parse import urlencode, urlsplit

from wit_world.imports import network as host
from wit_world.imports.types import Header

from ._json import dumps
from .errors import Error


class Options(TypedDict, total=False):
    params: Mapping[str, object]
    """Added to the address."""
    headers: Mapping[str, str]
    json: object
    """Sent as the body."""
    data: str | bytes | Mapping[str, object]
    """Sent as the body; a mapping as a form."""
    timeout: float
    """In seconds: 30 by default and 60 at most. The call's deadline applies too."""


@dataclass(frozen=True)
class Response:
    url: str
    """The address that was asked for, before any redirect."""
    status_code: int
    headers: Message
    """Names are not case-sensitive."""
    content: bytes

    @property
    def ok(self) -> bool:
        return self.status_code < 400

    @property
    def text(self) -> str:
        return self.content.decode(self.headers.get_content_charset("utf-8"), "replace")

    def json(self) -> Any:
        return json.loads(self.content)

    def raise_for_status(self) -> Self:
        if not self.ok:
            # The rest of the address may hold a key.
            raise Error(f"{urlsplit(self.url).hostname} answered with status {self.status_code}")
        return self


def request(method: str, url: str, **options: Unpack[Options]) -> Response:
    """Sends a request and follows up to 5 redirects. Any status is a success."""
    if params := options.get("params"):
        parts = urlsplit(url)
        query = "&".join(filter(None, [parts.query, urlencode(params, doseq=True)]))
        url = parts._replace(query=query).geturl()
    headers = {name.lower(): value for name, value in options.get("headers", {}).items()}
    body = options.get("data", b"")
    if "json" in options:
        headers.setdefault("content-type", "application/json")
        body = dumps(options["json"])
    elif isinstance(body, Mapping):
        headers.setdefault("content-type", "application/x-www-form-urlencoded")
        body = urlencode(body, doseq=True)
    content = body.encode() if isinstance(body, str) else body
    timeout = round(options["timeout"] * 1000) if "timeout" in options else None
    fields = [Header(name, value) for name, value in headers.items()]
    answer = host.send(host.Request(method, url, fields, content, timeout))
    received = Message()
    for header in answer.headers:
        received[header.name] = header.value
    return Response(url, answer.status, received, answer.body)


def get(url: str, **options: Unpack[Options]) -> Response:
    return request("GET", url, **options)


def post(url: str, **options: Unpack[Options]) -> Response:
    return request("POST", url, **options)
