"""The forms that a query log comes in, each as `LoggedQuery` entries."""

import csv
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from dbt_provenance.dates import AmbiguousDateError
from dbt_provenance.errors import ProvenanceError
from dbt_provenance.exchange.ingest.refusals import BadEntryError, Entry, or_refusal
from dbt_provenance.exchange.ingest.script import statements_in
from dbt_provenance.exchange.ingest.text import LARGEST_DOCUMENT, DamagedInputError
from dbt_provenance.store.moments import parse_time
from dbt_provenance.store.store import as_utc
from dbt_provenance.warehouses import server_logs
from dbt_provenance.words import listed

_DELIMITERS = ",;\t|"
_USUAL_NAMES = {
    "time": ("time", "timestamp", "start_time", "query_start", "started_at", "event_time", "log_time", "ts"),
    "user": ("user", "user_name", "username", "usename", "user_email", "executed_by"),
    "query": ("query", "query_text", "sql", "sql_text", "statement", "statement_text"),
}


class LoggedQuery(NamedTuple):
    """`has_failed` marks the log's later notice that this SQL was refused."""

    sql: str
    at: datetime
    user: str | None = None
    session: str | None = None
    database: str | None = None
    has_failed: bool = False


class LogColumns(NamedTuple):
    """The columns of a table of queries. One that is None is found by its usual names."""

    time: str | None = None
    user: str | None = None
    query: str | None = None

    def among(self, names: Sequence[str]) -> "LogColumns":
        """As `names` spells them. Only the user may be lacking."""
        found = {}
        for role, given in self._asdict().items():
            fitting = self._fitting(role, names)
            fix = f"Name the right one with --{role}-column"
            if len(fitting) > 1:
                raise BadEntryError(f"{listed(fitting)} could each be the {role}. {fix}")
            if not fitting and (given or role != "user"):
                raise BadEntryError(f"no column is named {given or role}. {fix}")
            found[role] = next(iter(fitting), None)
        return LogColumns(**found)

    def fit(self, names: Iterable[str]) -> bool:
        return bool(self._fitting("query", names))

    def _fitting(self, role: str, names: Iterable[str]) -> list[str]:
        wanted = [_plain(given)] if (given := getattr(self, role)) else _USUAL_NAMES[role]
        return [name for name in names if _plain(name) in wanted]

    def query_in(self, row: Mapping[Any, Any]) -> LoggedQuery | None:
        if not (sql := row.get(self.query)):
            return None
        user = row.get(self.user) if self.user else None
        return LoggedQuery(str(sql), _time(row.get(self.time), self.time), str(user) if user else None)


def _plain(column: str) -> str:
    return column.strip().lower().replace(" ", "_")


def from_server_log(record: Mapping[str, Any]) -> LoggedQuery | None:
    logged = server_logs.statement_in(record)
    return LoggedQuery(logged.sql, _time(logged.timestamp, "timestamp"), *logged[2:]) if logged else None


def sql_queries(sql: str, dialect: str, at: datetime) -> Iterator[Entry]:
    """A file of SQL is one session. It tells no user, and no time but when it was saved."""
    for order, statement in enumerate(statements_in(sql, dialect)):
        yield Entry(
            statement.lines_before + 1, LoggedQuery(statement.sql, at + timedelta(microseconds=order))
        )


def csv_queries(lines: Iterator[str], columns: LogColumns) -> Iterator[Entry]:
    """A server's CSV log, which has no header, or the rows under the first line that names a query column."""
    csv.field_size_limit(LARGEST_DOCUMENT)
    for number, text in enumerate(lines, start=1):
        if server_logs.begins_a_csv_record(text):
            yield from _csv_entries(chain([text], lines), ",", number - 1, _from_server_row)
            return
        for delimiter in _DELIMITERS:
            header = _header_in(text, delimiter)
            if sum(map(bool, header)) < 2 or not columns.fit(header):
                continue
            try:
                found = columns.among(header)
            except BadEntryError as error:
                raise DamagedInputError(str(error), number) from None
            yield from _csv_entries(lines, delimiter, number, partial(_from_named_row, found, header))
            return
    raise DamagedInputError(
        f"it is not {server_logs.TITLE}, and no header names a query. See --query-column", None
    )


def _header_in(line: str, delimiter: str) -> list[str]:
    try:
        return [name.strip() for name in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error:
        return []


def _from_server_row(row: list[str]) -> LoggedQuery | None:
    if (record := server_logs.record_in(row)) is None:
        raise BadEntryError(f"it has too few fields for {server_logs.TITLE}, and no header names a query")
    return from_server_log(record)


def _from_named_row(columns: LogColumns, header: list[str], row: list[str]) -> LoggedQuery | None:
    cells = [cell.strip() for cell in row]
    if any(cells[len(header) :]):
        raise BadEntryError("it has more fields than the header. Put quotes around text with the delimiter")
    return None if cells == header else columns.query_in(dict(zip(header, cells, strict=False)))


def _csv_entries(
    lines: Iterator[str], delimiter: str, lines_before: int, read: Callable[[list[str]], LoggedQuery | None]
) -> Iterator[Entry]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = lines_before + 1
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield Entry(line, or_refusal(read, row))
            line = lines_before + reader.line_num + 1
    except csv.Error as error:
        raise DamagedInputError(f"not valid CSV: {error}", line) from None


def _time(value: object, field: str | None) -> datetime:
    if isinstance(value, datetime):
        return as_utc(value)
    try:
        time = parse_time(str(value).strip())
    except AmbiguousDateError as error:
        raise BadEntryError(str(error).rstrip("."), field) from None
    except ProvenanceError:
        time = None
    if time:
        return time.replace(microsecond=0) if time.microsecond == 999_999 else time
    raise BadEntryError(
        "must be a time such as 2025-03-31 06:00:00 UTC, or with an offset such as +02", field
    )
