"""Splits a docstring into what it says of the whole, and of each argument."""

import inspect
import re
import textwrap

_SECTION = re.compile(
    r"^(Args|Arguments|Parameters|Attributes|Returns|Raises|Yields)(?::|\n-{3,})$|^(?=:\w[^:\n]*:)",
    re.MULTILINE,
)
# Google's `name (type): text`, NumPy's `name : type` with the text below, and Sphinx's `:param name:`.
_ENTRY = re.compile(
    r"^(?:(\w+) : .*|(\w+)(?: \(.*?\))?:|:param (?:.*? )??(\w+):)(.*(?:\n[ \t].*)*)", re.MULTILINE
)


def parse(owner: object) -> tuple[str, dict[str, str]]:
    summary, *sections = _SECTION.split(inspect.getdoc(owner) or "")
    described = {}
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title not in ("Returns", "Raises", "Yields"):
            for *names, text in _ENTRY.findall(textwrap.dedent(body)):
                described["".join(names)] = " ".join(text.split())
    return summary.strip(), described
