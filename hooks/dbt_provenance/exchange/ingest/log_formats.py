"""The forms that a query log comes in, each as `Query` entries."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from dbt_provenance.errors import ProvenanceError
from dbt_provenance.exchange.ingest.refusals import BadEntryError, Entry
from dbt_provenance.exchange.ingest.statements import split_statements
from dbt_provenance.exchange.ingest.text import LARGEST_DOCUMENT, DamagedInputError
from dbt_provenance.store.moments import parse_time
from dbt_provenance.store.store import as_utc

_LOGGED = re.compile(r"(?:duration: [\d.]+ ms\s+)?(?:statement|execute [^:]*): (.*)", re.DOTALL)
_begins_with_a_date = re.compile(r"\d{4}-\d\d-\d\d \d[^,]*,").match
_CSV_FIELDS = {
    "timestamp": 0,
    "user": 1,
    "dbname": 2,
    "session_id": 5,
    "error_severity": 11,
    "message": 13,
    "statement": 19,
    "application_name": 22,
}
"""Where Postgres's CSV log has what its JSON log calls by these names."""
_ZONES = {
    **{"GMT": "+00", "WET": "+00", "WEST": "+01", "BST": "+01", "CET": "+01", "CEST": "+02", "EET": "+02"},
    **{"EEST": "+03", "JST": "+09", "AEST": "+10", "AEDT": "+11", "EST": "-05", "EDT": "-04", "MST": "-07"},
    **{"MDT": "-06", "PST": "-08", "PDT": "-07"},
}
_USUAL_NAMES = {
    "time": ("time", "timestamp", "start_time", "query_start", "started_at", "event_time", "log_time", "ts"),
    "user": ("user", "user_name", "username", "usename", "user_email", "executed_by"),
    "query": ("query", "query_text", "sql", "sql_text", "statement", "statement_text"),
}


class Query(NamedTuple):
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
        spelled = {_plain(name): name for name in names}
        found = {}
        for role, given in self._asdict().items():
            wanted = [_plain(given)] if given else _USUAL_NAMES[role]
            found[role] = next((spelled[name] for name in wanted if name in spelled), None)
            if found[role] is None and (given or role != "user"):
                raise BadEntryError(
                    f"no column is named {wanted[0]}. Name the right one with --{role}-column"
                )
        return LogColumns(**found)

    def fit(self, names: Iterable[str]) -> bool:
        wanted = [_plain(self.query)] if self.query else _USUAL_NAMES["query"]
        return any(_plain(name) in wanted for name in names)

    def query_in(self, row: Mapping[Any, Any]) -> Query | None:
        if not (sql := row.get(self.query)):
            return None
        user = row.get(self.user) if self.user else None
        return Query(str(sql), _time(row.get(self.time), self.time), str(user) if user else None)


def _plain(column: str) -> str:
    return column.strip().lower().replace(" ", "_")


def from_postgres(record: Mapping[str, Any]) -> Query | None:
    """None for a record that is no statement, or is one of dbt's."""
    has_failed = record.get("error_severity") in ("ERROR", "FATAL", "PANIC")
    logged = _LOGGED.fullmatch(str(record.get("message")))
    sql = record.get("statement") if has_failed else logged and logged[1]
    if not sql or record.get("application_name") == "dbt":
        return None
    user, session, database = (str(record.get(key) or "") or None for key in ("user", "session_id", "dbname"))
    return Query(str(sql), _time(record.get("timestamp"), "timestamp"), user, session, database, has_failed)


def sql_queries(sql: str, at: datetime) -> Iterator[Entry]:
    """A file of SQL is one session. It tells no user, and no time but when it was saved."""
    for order, (below, statement) in enumerate(split_statements(sql)):
        yield Entry(below + 1, Query(statement, at + timedelta(microseconds=order)))


def csv_queries(lines: Iterator[str], columns: LogColumns) -> Iterator[Entry]:
    """Postgres's CSV log, which has no header, or any file whose header names a time and a query."""
    for number, text in enumerate(lines, start=1):
        if _begins_with_a_date(text):
            yield from _csv_entries(chain([text], lines), ",", number - 1, _from_postgres_row)
            return
        delimiter = max(",;\t", key=text.count)
        header = [name.strip('"') for name in text.strip().split(delimiter)]
        # A spreadsheet may have a title above its header.
        if len(header) > 1 and columns.fit(header):
            try:
                found = columns.among(header)
            except BadEntryError as error:
                raise DamagedInputError(str(error), number) from None
            yield from _csv_entries(lines, delimiter, number, partial(_from_named_row, found, header))
            return
    raise DamagedInputError("it is not Postgres's log, and no header names a query. See --query-column", None)


def _from_postgres_row(row: list[str]) -> Query | None:
    if len(row) <= max(_CSV_FIELDS.values()):
        raise BadEntryError("it has too few fields for Postgres's log, and there is no header")
    return from_postgres({name: row[position] for name, position in _CSV_FIELDS.items()})


def _from_named_row(columns: LogColumns, header: list[str], row: list[str]) -> Query | None:
    return columns.query_in(dict(zip(header, row, strict=False)))


def _csv_entries(
    lines: Iterator[str], delimiter: str, lines_before: int, read: Callable[[list[str]], Query | None]
) -> Iterator[Entry]:
    csv.field_size_limit(LARGEST_DOCUMENT)
    reader = csv.reader(lines, delimiter=delimiter)
    line = lines_before + 1
    try:
        for row in reader:
            try:
                yield Entry(line, read(row) if any(map(str.strip, row)) else None)
            except BadEntryError as error:
                yield Entry(line, error)
            line = lines_before + reader.line_num + 1
    except csv.Error as error:
        raise DamagedInputError(f"not valid CSV: {error}", line) from None


def _time(value: object, field: str | None) -> datetime:
    if isinstance(value, datetime):
        return as_utc(value)
    written, _, zone = str(value).strip().rpartition(" ")
    with suppress(ProvenanceError):
        if time := parse_time(f"{written} {_ZONES.get(zone, zone)}".strip()):
            return time if "." in str(value) else time.replace(microsecond=0)
    raise BadEntryError(
        "must be a time such as 2025-03-31 06:00:00 UTC, or with an offset such as +02", field
    )
