"""The forms that a query log comes in, each as `Query` entries."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import chain
from typing import Any, NamedTuple

from dbt_provenance.errors import ProvenanceError
from dbt_provenance.exchange.ingest.refusals import BadEntryError, Entry
from dbt_provenance.exchange.ingest.statements import split_statements
from dbt_provenance.exchange.ingest.text import LARGEST_DOCUMENT, DamagedInputError
from dbt_provenance.store.moments import parse_time
from dbt_provenance.store.store import as_utc

_LOGGED = re.compile(r"(?:duration: [\d.]+ ms\s+)?(?:statement|execute [^:]*): (.*)", re.DOTALL)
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
        spelled = {name.strip().lower().replace(" ", "_"): name for name in names}
        found = {}
        for role, given in self._asdict().items():
            wanted = [given.strip().lower().replace(" ", "_")] if given else _USUAL_NAMES[role]
            found[role] = next((spelled[name] for name in wanted if name in spelled), None)
            if found[role] is None and (given or role != "user"):
                raise BadEntryError(
                    f"no column is named {wanted[0]}. Name the right one with --{role}-column"
                )
        return LogColumns(**found)

    def fit(self, names: Iterable[str]) -> bool:
        wanted = [self.query.lower()] if self.query else _USUAL_NAMES["query"]
        return any(name.strip().lower().replace(" ", "_") in wanted for name in names)

    def query_in(self, row: Mapping[Any, Any]) -> Query | None:
        if not (sql := row.get(self.query)):
            return None
        user = row.get(self.user) if self.user else None
        return Query(str(sql), _time(row.get(self.time), self.time), str(user) if user else None)


def from_postgres(record: Mapping[str, Any]) -> Query | None:
    """None for a record that is no statement, or is one of dbt's."""
    has_failed = record.get("error_severity") == "ERROR"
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
    csv.field_size_limit(LARGEST_DOCUMENT)
    header: list[str] | None = None
    for line, row in _csv_rows(lines):
        try:
            if header:
                yield Entry(line, columns.query_in(dict(zip(header, row, strict=False))))
            elif columns.fit(row):
                header, columns = row, columns.among(row)
            elif len(row) > max(_CSV_FIELDS.values()):
                yield Entry(line, from_postgres({name: row[at] for name, at in _CSV_FIELDS.items()}))
            else:
                raise BadEntryError("this is neither Postgres's log nor a header that names a query column")
        except BadEntryError as error:
            if header is row or (header is None and line == 1):
                raise DamagedInputError(str(error), line) from None
            yield Entry(line, error)


def _csv_rows(lines: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
    head = []
    for text in lines:
        head.append(text)
        if text.strip():
            break
    first = head[-1] if head else ""
    delimiter = "," if re.match(r"\d{4}-", first) else max(",;\t", key=first.count)
    reader = csv.reader(chain(head, lines), delimiter=delimiter)
    line = 1
    try:
        for row in reader:
            if any(cell.strip() for cell in row):
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise DamagedInputError(f"not valid CSV: {error}", line) from None


def _time(value: object, field: str | None) -> datetime:
    if isinstance(value, datetime):
        return as_utc(value)
    written, _, zone = str(value).strip().rpartition(" ")
    if time := _parsed(f"{written} {_ZONES.get(zone, zone)}".strip()):
        return time if "." in str(value) else time.replace(microsecond=0)
    raise BadEntryError(
        "must be a time such as 2025-03-31 06:00:00 UTC, or with an offset such as +02", field
    )


def _parsed(text: str) -> datetime | None:
    try:
        return parse_time(text)
    except ProvenanceError:
        return None
