"""What a tool answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from wit_world.imports import calls

from ._json import dumps
from .files import File
from .ui import Card


@dataclass(frozen=True)
class Output:
    """A result with files, or for another reader than usual.

    A tool may return the content alone. A string is Markdown and a `Card` a card, both for the
    user. Any other value is data for the model, which words the answer.
    """

    content: object = None
    files: Sequence[File] = ()
    audience: Literal["user", "model"] | None = None


def to_host(result: object) -> calls.Output:
    output = result if isinstance(result, Output) else Output(result)
    content: calls.Content
    match output.content:
        case None:
            content = calls.Content_Text("")
        case str(text):
            content = calls.Content_Text(text)
        case Card() as card:
            content = calls.Content_Card(calls.CardContent(card.raw.title or "", card.raw))
        case File() as file:
            return to_host(Output(file.name, [file, *output.files], output.audience))
        case value:
            content = calls.Content_Data(dumps(value))
    audience = output.audience or ("model" if isinstance(content, calls.Content_Data) else "user")
    handles = [file.handle for file in output.files]
    return calls.Output(content, handles, calls.Audience[audience.upper()])
