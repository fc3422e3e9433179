"""What the host gives back. All text in these may come from a plugin: escape it where you show it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

#: `True` stands for "once", and `False` for "no".
Answer: TypeAlias = Literal["once", "always", "no"] | bool


@dataclass(frozen=True)
class File:
    """A file that a plugin attached. It is kept for a limited time, so copy what you need."""

    name: str
    path: Path
    size: int
    mime_type: str


@dataclass(frozen=True)
class Output:
    """A call's result."""

    #: Markdown, or the JSON of `data`.
    text: str
    #: What to give a model. It spells out a card, and is never blank.
    model_text: str
    #: Whether the plugin means it to be shown as it is, or to be read by the model.
    audience: Literal["user", "model"]
    card: dict[str, Any] | None
    data: Any
    files: list[File]
    #: Show these to the user, since a plugin may answer as if nothing had been denied.
    denied_capabilities: list[str]

    @classmethod
    def from_json(cls, given: dict[str, Any]) -> Self:
        text = given["text"] if "text" in given else json.dumps(given["data"], ensure_ascii=False)
        return cls(
            text,
            given.get("modelText") or (text if text.strip() else "(no text)"),
            given["audience"],
            given.get("card"),
            given.get("data"),
            [
                File(it["name"], Path(it["path"]), it["size"], it["mimeType"])
                for it in given.get("files", ())
            ],
            given.get("deniedCapabilities", []),
        )


@dataclass(frozen=True)
class Plugin:
    """An installed plugin."""

    id: str
    name: str
    version: str
    description: str
    enabled: bool
    #: Without the slash.
    commands: list[str]
    #: Each that it declares, and whether that is "granted", "revoked" or "undecided".
    capabilities: dict[str, str]

    @classmethod
    def from_json(cls, given: dict[str, Any]) -> Self:
        same = ("id", "name", "version", "description", "enabled", "commands")
        capabilities = {it["name"]: it["state"] for it in given["capabilities"]}
        return cls(**{key: given[key] for key in same}, capabilities=capabilities)


@dataclass(frozen=True)
class Question:
    """What a call waits on, with its deadline paused."""

    #: The whole question, for a person.
    text: str
    #: "consent" to capabilities, "approval" of a model's call, "confirmation" for a hook, or "file".
    kind: str
    plugin: str
    #: The id that came with the call, or empty.
    session: str
    #: For consent.
    capabilities: list[str]
    #: For approval: the tool, and what it would get.
    tool: str | None
    arguments: Any
    #: For a file: the endings that the plugin wants, without a dot. Empty for any.
    extensions: list[str]

    @classmethod
    def from_json(cls, given: dict[str, Any]) -> Self:
        return cls(
            given["text"],
            given["kind"],
            given["plugin"],
            given["session"],
            given.get("capabilities", []),
            given.get("tool"),
            given.get("arguments"),
            given.get("extensions", []),
        )


class Event(dict[str, Any]):
    """An event's JSON, with the keys of the HTTP API."""

    def __init__(self, body: bytes, event_id: bytes) -> None:
        super().__init__(json.loads(body))
        #: Such as "alert", "card" or "outcome".
        self.type: str = self["type"]
        #: Give it to `events(after=...)` to go on from here.
        self.event_id = event_id.decode()
