"""Cards and alerts in the conversation. Needs `ui.components`.

    return (
        Card("Backups", status="Healthy", status_style="success")
        .progress(82, "Disk in use")
        .key_values({"Last run": "03:00", "Size": "12 GB"})
        .buttons(Button("Prune", command="/backups prune", style="danger", confirm="Prune?"))
    )

The host shortens long text, and keeps 60 elements, 40 items a list and 8 buttons a row.
"""

from collections.abc import Iterable, Mapping
from typing import Literal, Self

from wit_world.imports import types
from wit_world.imports import ui as host

BadgeStyle = Literal["neutral", "primary", "info", "success", "warning", "error", "white", "mono"]
ButtonStyle = Literal["primary", "secondary", "danger", "white", "mono"]
Severity = Literal["info", "success", "warning", "error"]


class Button:
    """Sends a `command` line to the chat, opens a `url`, or puts `copy` on the clipboard.

    With `confirm`, it asks that question first.
    """

    def __init__(
        self,
        label: str,
        *,
        command: str | None = None,
        url: str | None = None,
        copy: str | None = None,
        style: ButtonStyle = "secondary",
        confirm: str | None = None,
    ) -> None:
        action: host.ButtonAction
        match command, url, copy:
            case str(line), None, None:
                action = host.ButtonAction_Command(line)
            case None, str(address), None:
                action = host.ButtonAction_Url(address)
            case None, None, str(text):
                action = host.ButtonAction_Copy(text)
            case _:
                raise TypeError("give a button one of command, url and copy")
        self.raw = host.Button(str(label), action, host.ButtonStyle[style.upper()], confirm)


class Card:
    """Built from top to bottom. Return it from a tool, or `show` it at once."""

    def __init__(
        self,
        title: str | None = None,
        *,
        subtitle: str | None = None,
        icon: str | None = None,
        status: str | None = None,
        status_style: BadgeStyle = "neutral",
    ) -> None:
        badge = _badge(status, status_style) if status else None
        self.raw = host.Card(_text(title), _text(subtitle), icon, badge, True, [])

    def text(self, text: str) -> Self:
        return self.add(host.Element_Text(host.TextBlock(str(text), None, False)))

    def markdown(self, text: str) -> Self:
        return self.add(host.Element_Text(host.TextBlock(str(text), None, True)))

    def badge(self, text: str, style: BadgeStyle = "neutral") -> Self:
        return self.add(host.Element_Badge(_badge(text, style)))

    def progress(self, percent: float, label: str | None = None) -> Self:
        """Adds a bar, filled from 0 to 100."""
        return self.add(host.Element_Progress(host.Progress(float(percent), _text(label))))

    def key_values(self, rows: Mapping[str, object]) -> Self:
        pairs = [host.KeyValue(str(label), str(value)) for label, value in rows.items()]
        return self.add(host.Element_KeyValues(pairs))

    def items(self, items: Iterable[str | tuple[str, str | None]]) -> Self:
        """Adds a list of titles, or of titles with subtitles."""
        pairs = (item if isinstance(item, tuple) else (item, None) for item in items)
        entries = [host.ListItem(str(title), _text(subtitle)) for title, subtitle in pairs]
        return self.add(host.Element_Items(entries))

    def divider(self) -> Self:
        return self.add(host.Element_Divider())

    def buttons(self, *buttons: Button) -> Self:
        return self.add(host.Element_Buttons([button.raw for button in buttons]))

    def add(self, element: host.Element) -> Self:
        """Adds any element of `wit_world.imports.ui`, such as a custom one."""
        self.raw.elements.append(element)
        return self


def show(card: Card) -> None:
    """Shows a card now, apart from the call's result."""
    host.render(card.raw)


def alert(message: str, severity: Severity = "info", title: str | None = None) -> None:
    """Shows a short message."""
    host.show_alert(host.Alert(title, message, types.Severity[severity.upper()]))


def _badge(text: str, style: BadgeStyle) -> host.Badge:
    return host.Badge(str(text), host.BadgeStyle[style.upper()], None)


def _text(value: object) -> str | None:
    return None if value is None or value == "" else str(value)
