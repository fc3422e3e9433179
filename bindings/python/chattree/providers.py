"""What your application can be for plugins: pass any object with these methods to `Host`.

Nothing needs to be inherited. Each protocol lists the methods that a provider must have, and its
docstring those that it may have; a plugin that asks for a missing one is told `unsupported`. A
method may be `async`. It may return a dict with the same fields in place of a dataclass, and raise
`ProviderError` to tell the plugin why it failed. The host has checked capabilities and limits first.

You get times in UTC. A time that you give without a zone, or a date, is in the system's.
"""

from abc import abstractmethod
from collections.abc import Awaitable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, TypeVar

_T = TypeVar("_T")
_Result: TypeAlias = _T | Awaitable[_T]
_Fields: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class Requester:
    #: None for the host's own notification.
    plugin: str | None
    #: The id that came with the call, or empty.
    session: str


#: In a provider's method, `requester.get()` tells whom it serves.
requester: ContextVar[Requester] = ContextVar("requester")


@dataclass
class CalendarInfo:
    id: str
    name: str
    is_default: bool = False
    is_read_only: bool = False


@dataclass
class CalendarEvent:
    """An event, or one occurrence of a series. `end` is the first moment after it."""

    id: str
    title: str
    start: datetime | date
    end: datetime | date
    all_day: bool = False
    description: str | None = None
    location: str | None = None


@dataclass(frozen=True)
class NewEvent:
    title: str
    start: datetime
    end: datetime
    all_day: bool
    description: str | None
    location: str | None


@dataclass(frozen=True)
class EventChanges:
    """What is None stays as it is. A new start without an end keeps the duration."""

    title: str | None
    start: datetime | None
    end: datetime | None
    all_day: bool | None
    description: str | None
    location: str | None


class Calendar(Protocol):
    """It may also have:

    - `create(calendar_id, event: NewEvent)`, which returns the new id
    - `update(calendar_id, id, changes: EventChanges)`
    - `delete(calendar_id, id)`
    """

    @abstractmethod
    def calendars(self) -> _Result[Iterable[CalendarInfo | _Fields]]: ...

    @abstractmethod
    def events(
        self, calendar_id: str, start: datetime, end: datetime, /
    ) -> _Result[Iterable[CalendarEvent | _Fields]]:
        """Those that overlap the range, in any order."""


@dataclass
class Contact:
    id: str
    display_name: str
    phones: Sequence[str] = ()
    emails: Sequence[str] = ()


class Contacts(Protocol):
    """It may also have:

    - `create(display_name, phones, emails)`, which returns the new id
    - `update(id, display_name, phones, emails)`, where what is None stays as it is
    """

    @abstractmethod
    def search(self, query: str, limit: int, /) -> _Result[Iterable[Contact | _Fields]]:
        """By name, phone or address. An empty query matches all."""


class Clipboard(Protocol):
    """It may also have `write(text)`."""

    @abstractmethod
    def read(self) -> _Result[str | None]: ...


@dataclass
class Position:
    latitude: float
    longitude: float
    accuracy_meters: float | None = None
    #: Now by default.
    time: datetime | None = None
    #: What measured it, such as "gps".
    provider: str | None = None


@dataclass
class LocationAccess:
    service_enabled: bool = True
    permission: Literal["granted", "denied", "deniedForever"] = "granted"


class Location(Protocol):
    """It may also have `access()`, which returns a `LocationAccess`."""

    @abstractmethod
    def current(
        self, accuracy: Literal["low", "medium", "high"] | None, /
    ) -> _Result[Position | _Fields]: ...


@dataclass
class Photo:
    #: A file name, whose ending gives the media type.
    name: str
    content: bytes


class Camera(Protocol):
    @abstractmethod
    def capture(
        self, facing: Literal["front", "rear"] | None, quality: int | None, /
    ) -> _Result[Photo | _Fields | None]:
        """None if the user cancels. `quality` runs from 1 to 100."""


class Opener(Protocol):
    @abstractmethod
    def open(self, uri: str, /) -> _Result[None]: ...


class Notifier(Protocol):
    """It may also have `withdraw(id)`."""

    @abstractmethod
    def show(self, id: int | None, title: str, body: str, /) -> _Result[None]:
        """`id` is None for the host's own, such as a reminder that is due."""


@dataclass
class Completion:
    text: str
    model_id: str
    #: Whether the model ran on the user's own machine.
    is_local: bool = False


class LanguageModel(Protocol):
    @abstractmethod
    def complete(
        self, prompt: str, system_prompt: str | None, max_tokens: int, temperature: float | None, /
    ) -> _Result[Completion | _Fields]: ...


@dataclass
class Note:
    id: str
    title: str
    content: str
    created_at: datetime
    updated_at: datetime


class Notes(Protocol):
    """It may also have:

    - `page(after, limit)`: for semantic search, the notes that follow the id `after` in a fixed order
    - `create(plugin, title, content)`, which returns the `Note`
    - `count_created(plugin)`, which `create` needs: how many of that plugin's still exist
    - `update(id, title, content)`, which returns the `Note`, or None if there is none
    - `delete(id)`, which returns whether there was one
    """

    @abstractmethod
    def search(self, query: str, limit: int, /) -> _Result[Iterable[Note | _Fields]]:
        """Best first. An empty query gives those that changed last."""

    @abstractmethod
    def get(self, id: str, /) -> _Result[Note | _Fields | None]: ...


@dataclass
class Reminder:
    id: str
    title: str
    scheduled_at: datetime | None = None
    completed: bool = False


class Reminders(Protocol):
    """Your application raises them when they fall due. It may also have:

    - `create(plugin, title, scheduled_at)`, which returns the new id
    - `count_created(plugin)`, which `create` needs: how many of that plugin's still exist
    - `update(id, title, scheduled_at)` and `complete(id)`, which return the `Reminder`, or None
    - `delete(id)`, which returns whether there was one
    """

    @abstractmethod
    def upcoming(self, pending_only: bool, limit: int, /) -> _Result[Iterable[Reminder | _Fields]]:
        """Pending ones first, and each group soonest first."""

    @abstractmethod
    def get(self, id: str, /) -> _Result[Reminder | _Fields | None]: ...


class Providers(TypedDict, total=False):
    """The keyword arguments of a host. Each takes the place of what the home has configured."""

    calendar: Calendar | None
    camera: Camera | None
    clipboard: Clipboard | None
    completion: LanguageModel | None
    contacts: Contacts | None
    location: Location | None
    notes: Notes | None
    notifier: Notifier | None
    opener: Opener | None
    reminders: Reminders | None
