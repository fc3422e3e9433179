"""The plugin's private SQLite database. Needs `database.sql`.

    database.execute("CREATE TABLE IF NOT EXISTS books (title, read)")
    database.execute("INSERT INTO books VALUES (?, ?)", ["Emma", False])
    unread = database.query("SELECT * FROM books WHERE read = ?", [False], row=Book)

Parameters are `None`, booleans, numbers, strings and bytes. Dates are stored as ISO text.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar, overload

from wit_world.imports import database as host
from wit_world.imports.database import Execution

from . import _hints
from ._json import plain
from .errors import LimitExceeded

T = TypeVar("T")
Parameters = Sequence[object]


@overload
def query(sql: str, parameters: Parameters = ()) -> list[dict[str, Any]]: ...
@overload
def query(sql: str, parameters: Parameters = (), *, row: type[T]) -> list[T]: ...
def query(sql: str, parameters: Parameters = (), *, row: Any = dict) -> list[Any]:
    """Reads rows as dicts, or as the dataclass `row`. With `row=int` or the like, the first column.

    Raises `LimitExceeded` past 2,000 rows or 16 MiB, rather than give part of the answer.
    """
    found = host.query(sql, _values(parameters))
    if found.truncated:
        count = len(found.rows)
        raise LimitExceeded(f"the query gives over {count} rows; read them in pages, with LIMIT")
    return [_row(row, found.columns, values) for values in found.rows]


def execute(sql: str, parameters: Parameters = ()) -> Execution:
    """Runs a statement or, without parameters, a script, of which all or nothing takes effect."""
    return host.execute(sql, _values(parameters))


def executemany(sql: str, rows: Iterable[Parameters]) -> int:
    """Runs a statement for each set of parameters, all or nothing, and counts the changed rows."""
    statements = [host.Statement(sql, _values(parameters)) for parameters in rows]
    return sum(done.changes for done in host.transaction(statements))


@contextmanager
def transaction() -> Iterator[Callable[[str, Parameters], None]]:
    """Collects statements, and runs them at the end of the block, all or nothing.

    with database.transaction() as execute:
        execute("DELETE FROM books WHERE title = ?", ["Emma"])
    """
    statements: list[host.Statement] = []
    yield lambda sql, parameters: statements.append(host.Statement(sql, _values(parameters)))
    host.transaction(statements)


def tables() -> list[str]:
    """The names of the plugin's tables, sorted."""
    return host.tables()


def _row(kind: Any, columns: list[str], values: list[host.Value]) -> Any:
    plain_values = [getattr(value, "value", None) for value in values]
    if kind is dict or _hints.is_record(kind):
        return _hints.read(kind, dict(zip(columns, plain_values, strict=True)), "row")
    return _hints.read(kind, plain_values[0], columns[0])


def _values(parameters: Parameters) -> list[host.Value]:
    if isinstance(parameters, str | bytes | dict):
        raise TypeError("give the parameters as a list, with one for each ? in the SQL")
    return [_value(parameter) for parameter in parameters]


def _value(value: object) -> host.Value:
    match value:
        case None:
            return host.Value_Null()
        case int() if -(2**63) <= value < 2**63:
            return host.Value_Integer(int(value))
        case int():
            raise OverflowError("SQLite's integers have 64 bits; store a larger one as text")
        case float():
            return host.Value_Real(value)
        case str():
            return host.Value_Text(value)
        case bytes() | bytearray() | memoryview():
            return host.Value_Blob(bytes(value))
        case list() | tuple() | dict():
            raise TypeError(f"SQL cannot hold a {type(value).__name__}; store its json.dumps()")
    return _value(plain(value))
