"""Follows the sessions of a query log, to find what each really wrote and read."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import timedelta
from itertools import dropwhile
from typing import NamedTuple

from dbt_provenance.exchange.ingest.log_formats import LoggedQuery
from dbt_provenance.exchange.ingest.namespaces import Home
from dbt_provenance.exchange.ingest.refusals import BadEntryError, Entry
from dbt_provenance.exchange.ingest.script import TokenizedStatement, end_of_name, statements_in
from dbt_provenance.exchange.ingest.search_path import PathChange, SearchPath, path_change_in
from dbt_provenance.exchange.ingest.statement_forms import (
    as_empty_query,
    copies_rows,
    created_name,
    creates_temporary,
    has_phrase,
    inner_statement,
    is_lost,
    writing_ctes,
)
from dbt_provenance.exchange.ingest.statements import Statements
from dbt_provenance.graph.lineage import Lineage
from dbt_provenance.graph.reports import (
    Dataset,
    DescribedColumn,
    Description,
    Job,
    Mention,
    Read,
    Report,
    ReportedEdge,
    digest,
    in_order,
)
from dbt_provenance.tracing.scripts import bare_tables, temporary_schema
from dbt_provenance.tracing.tokens import edited, inserted, partner, split, word

JOB_NAMESPACE = "query-log"

_QUERIES = frozenset({"(", "select", "with", "from", "table", "insert", "merge", "update", "delete"})
_BEFORE_NAMES = frozenset(
    {"alter", "drop", "truncate", "delete", "from", "table", "view", "if", "exists", "only"}
)
_NOT_CLOSED = "cannot parse the SQL from here on: a string, quoted name or comment is not closed"
_STRENGTH: dict[str | None, int] = {"TRANSFORMATION": 1, "AGGREGATION": 2}
_MOST_OPEN_SESSIONS = 10_000
_MOVES_A_TABLE = (("rename", "to"), ("swap", "with"), ("append", "from"))
_EMPTY = Mention(Dataset("a temporary table"), "output")


class _Savepoint(NamedTuple):
    """What a rollback returns to. `entries` is how many were pending."""

    name: str
    entries: int
    path: SearchPath
    session_path: SearchPath
    temporary: dict[str, Mention]


class _Session:
    def __init__(self, path: SearchPath) -> None:
        self.initial_path = self.path = self._session_path = path
        self.in_transaction = False
        self.last_sql = ""
        self.pending: list[Entry] = []
        """What an error or a rollback may yet undo."""
        self.temporary: dict[str, Mention] = {}
        self.dropped_on_commit: set[str] = set()
        # The first has no name, and is the last commit.
        self._savepoints = [self._savepoint("")]
        self._has_failed = False

    def set_path(self, change: PathChange) -> None:
        self.path = change.path
        if not change.is_local:
            self._session_path = change.path

    def commit(self) -> list[Entry]:
        if self._has_failed:
            self._return_to(0)
        self.path = self._session_path
        entries, self.pending = self.pending, []
        self._savepoints = [self._savepoint("")]
        return entries

    def fail(self) -> None:
        """What came before the last savepoint is lost too, unless a rollback to a savepoint follows."""
        last = len(self._savepoints) - 1
        del self.pending[self._savepoints[last].entries :]
        self._return_to(last)
        self._has_failed = last > 0

    def save(self, name: str) -> None:
        self._savepoints.append(self._savepoint(name))

    def release(self, name: str) -> None:
        if position := self._position_of(name):
            del self._savepoints[position:]

    def roll_back_to(self, name: str) -> None:
        """A savepoint that the log does not show was set before all that it does."""
        self._return_to(self._position_of(name))

    def roll_back(self) -> None:
        if self.in_transaction:
            self._return_to(0)

    def _savepoint(self, name: str) -> _Savepoint:
        return _Savepoint(name, len(self.pending), self.path, self._session_path, dict(self.temporary))

    def _position_of(self, name: str) -> int:
        return max((at for at, one in enumerate(self._savepoints) if one.name == name), default=0)

    def _return_to(self, position: int) -> None:
        """Drivers end with a rollback whatever they only read, so reads are kept."""
        del self._savepoints[position + 1 :]
        _, kept, self.path, self._session_path, temporary = self._savepoints[position]
        self.pending[kept:] = [entry for entry in self.pending[kept:] if not isinstance(entry.value, Report)]
        self.temporary = dict(temporary)
        self._has_failed = False

    def create_temporary(self, table: str, written: Mention, statement: TokenizedStatement) -> None:
        self.temporary[table] = written
        if has_phrase(statement.words, "on", "commit", "drop"):
            self.dropped_on_commit.add(table)
        else:
            self.dropped_on_commit.discard(table)

    def add_to_temporary(self, table: str, written: Mention) -> None:
        earlier = self.temporary[table]
        self.temporary[table] = replace(
            written,
            edges=in_order([*earlier.edges, *written.edges]),
            is_complete=earlier.is_complete and written.is_complete,
        )

    def temporary_named(self, name: str) -> list[str]:
        ending = "." + name.casefold()
        return [table for table in self.temporary if f".{table}".casefold().endswith(ending)]


class QueryLog:
    """Its entries hold a `Report` for each write, and a `BadEntryError` for SQL that cannot be parsed."""

    def __init__(self, home: Home, statements: Statements, path: SearchPath) -> None:
        self._home = home
        self._statements = statements
        self._path = path
        self._sessions: dict[str | None, _Session] = {}
        self._reads: dict[tuple[object, ...], Read] = {}
        self._dropped: set[str] = set()
        """The bare names of the tables that the log has dropped, whose known columns may be out of date."""

    def add(self, line: int | None, query: LoggedQuery) -> Iterator[Entry]:
        session = self._session(query)
        if query.has_failed:
            if session.in_transaction or query.sql == session.last_sql:
                session.fail()
            return
        if not session.in_transaction:
            yield from self._commit(session)
        session.last_sql = query.sql
        for order, statement in enumerate(statements_in(query.sql, self._path.dialect)):
            # Statements that share a time keep their order.
            one = query._replace(at=query.at + timedelta(microseconds=order))
            if statement.is_whole:
                yield from self._step(session, line, one, statement)
            else:
                session.pending.append(Entry(line, BadEntryError(_NOT_CLOSED)))
        if len(self._sessions) > _MOST_OPEN_SESSIONS:
            yield from self._commit(self._sessions.pop(next(iter(self._sessions))))

    def finish(self) -> Iterator[Entry]:
        """All that is still pending, and then each reader's last `Read` of each hour."""
        for session in self._sessions.values():
            yield from self._commit(session)
        yield from (Entry(None, read) for read in self._reads.values())

    def _session(self, query: LoggedQuery) -> _Session:
        """It moves to the end, so that the first is always the one idle longest."""
        key = query.session or query.user
        path = self._path._replace(database=query.database or self._path.database)
        self._sessions[key] = self._sessions.pop(key) if key in self._sessions else _Session(path)
        return self._sessions[key]

    def _commit(self, session: _Session) -> Iterator[Entry]:
        for entry in session.commit():
            if isinstance(read := entry.value, Read):
                key = (read.fqn, read.reader, read.columns, f"{read.at:%F %H}")
                self._reads[key] = max(self._reads.get(key, read), read, key=lambda one: one.at)
            else:
                yield entry

    def _step(
        self, session: _Session, line: int | None, query: LoggedQuery, statement: TokenizedStatement
    ) -> Iterator[Entry]:
        words, last = statement.words, statement.tokens[-1]
        savepoint = word(last) or last.text
        is_chained = words[-2:] == ["and", "chain"]
        match words:
            case _ if inner := inner_statement(statement):
                yield from self._step(session, line, query, inner)
            case ["begin" | "start", *_]:
                # Within a transaction, it only earns a warning.
                if not session.in_transaction:
                    yield from self._commit(session)
                session.in_transaction = True
            case ["end", "if" | "case" | "for" | "loop" | "repeat" | "while", *_]:
                pass
            case ["commit" | "end", *_]:
                self._drop_temporary(session, session.dropped_on_commit)
                yield from self._commit(session)
                session.in_transaction = is_chained
            case ["savepoint", *_]:
                session.save(savepoint)
            case ["release", *_]:
                session.release(savepoint)
            case ["rollback", *rest] if "to" in rest:
                session.roll_back_to(savepoint)
            case ["rollback" | "abort", *_]:
                session.roll_back()
                session.in_transaction = is_chained
            case ["drop", "table" | "view", *_] | ["truncate", *_]:
                self._remove(session, statement)
            case ["delete", "from", *_] if end_of_name(statement.tokens, 2) == len(words):
                self._remove(session, statement)
            case ["create", *_] if not copies_rows(statement):
                self._define(session, statement)
            case ["alter", "table", *_] if not any(has_phrase(words, *one) for one in _MOVES_A_TABLE):
                self._alter(session, statement)
            case ["discard", "temp" | "temporary"]:
                self._drop_temporary(session, session.temporary)
            case _ if change := path_change_in(statement, session.path, session.initial_path):
                session.set_path(change)
                if words[0] == "discard":
                    self._drop_temporary(session, session.temporary)
            case _:
                for traced in _as_traced(statement, session):
                    session.pending += (Entry(line, one) for one in self._effects(session, query, traced))

    def _remove(self, session: _Session, statement: TokenizedStatement) -> None:
        """What a temporary table held reaches nothing that is written from it later."""
        for listed in split(list(dropwhile(lambda token: word(token) in _BEFORE_NAMES, statement.tokens))):
            end = end_of_name(listed, 1 if listed[0].text == "#" else 0)
            name = "".join(token.text for token in listed[:end])
            if statement.words[0] == "drop":
                self._dropped.add(_bare(name))
                self._drop_temporary(session, session.temporary_named(name))
            else:
                session.temporary.update(dict.fromkeys(session.temporary_named(name), _EMPTY))

    def _drop_temporary(self, session: _Session, tables: Iterable[str]) -> None:
        for table in list(tables):
            session.temporary.pop(table, None)
            session.dropped_on_commit.discard(table)
            self._statements.forget(table)

    def _trace(self, session: _Session, statement: TokenizedStatement, *, is_temporary: bool) -> Lineage:
        return self._statements.trace(_with_temporary_schema(statement, session, is_temporary), session.path)

    def _define(self, session: _Session, statement: TokenizedStatement) -> None:
        """An empty table's columns, which a later insert may fill by position."""
        for query in as_empty_query(statement, session.path.dialect):
            lineage = self._trace(session, query, is_temporary=creates_temporary(statement))
            if not lineage.target or self._creates_nothing(statement, lineage, lineage.target):
                continue
            if lineage.status == "resolved":
                self._statements.learn(lineage.target, (column.name for column in lineage.columns))
            if creates_temporary(statement):
                session.create_temporary(lineage.target, _EMPTY, statement)

    def _alter(self, session: _Session, statement: TokenizedStatement) -> None:
        """The columns that a table was created with no longer say which one an insert fills."""
        if not {"add", "drop", "rename"}.isdisjoint(statement.outer_words):
            lineage = self._trace(session, statement, is_temporary=False)
            if lineage.target and lineage.action == "alter":
                self._statements.forget(lineage.target)
                if lineage.target in session.temporary:
                    session.add_to_temporary(lineage.target, self._put_in_temporary(session, lineage))

    def _put_in_temporary(self, session: _Session, lineage: Lineage) -> Mention:
        """It is given no name, so that what it reads of itself is kept and followed too."""
        return _through_temporary(self._statements.written_by(lineage, _EMPTY.dataset.fqn), session.temporary)

    def _creates_nothing(self, statement: TokenizedStatement, lineage: Lineage, target: str) -> bool:
        """Whether `if not exists` meets a table with other columns, which this statement cannot have made."""
        if "exists" not in statement.head or creates_temporary(statement) or _bare(target) in self._dropped:
            return False
        known = [name.casefold() for name in self._statements.columns([target])[target]]
        return bool(known) and known != [column.name.casefold() for column in lineage.columns]

    def _effects(
        self, session: _Session, query: LoggedQuery, statement: TokenizedStatement
    ) -> Iterator[Read | Report | BadEntryError]:
        lineage = self._trace(session, statement, is_temporary=creates_temporary(statement))
        if is_lost(statement, lineage):
            yield BadEntryError(str(lineage.reason))
        if any(
            self._is_in_lineage_schema(one) or self._statements.is_system_table(one) for one in lineage.tables
        ):
            return
        for table in lineage.tables:
            if table != lineage.target and table not in session.temporary:
                yield Read(
                    self._home.dataset_at(table).fqn, query.user, query.at, _columns_read(lineage, table)
                )
        if lineage.target and not self._is_in_lineage_schema(lineage.target):
            yield from self._write(session, query, statement, lineage, lineage.target)

    def _write(
        self,
        session: _Session,
        query: LoggedQuery,
        statement: TokenizedStatement,
        lineage: Lineage,
        target: str,
    ) -> Iterator[Report]:
        if self._creates_nothing(statement, lineage, target):
            return
        is_created = lineage.action == "create"
        is_new = is_created or statement.words[1:2] == ["overwrite"]
        is_temporary = creates_temporary(statement) if is_created else target in session.temporary
        if is_temporary:
            written = self._put_in_temporary(session, lineage)
        else:
            written = _through_temporary(self._statements.written_by(lineage, target), session.temporary)
        if is_new and written.is_complete:
            names = [column.name for column in lineage.columns]
            self._statements.learn(target, names)
            written = replace(
                written, description=Description(tuple(DescribedColumn(one, "") for one in names))
            )
        if is_temporary:
            if is_new:
                session.create_temporary(target, written, statement)
            else:
                session.add_to_temporary(target, written)
            return
        session.temporary.pop(target, None)
        if parents := sorted({edge.parent for edge in written.edges if edge.parent}):
            # A table that is created again starts afresh, while inserts of different kinds add up.
            name = target if is_new else f"{target} from {parents[0]} ({digest(written.edges)[:8]})"
            event_id = digest(name, query.at, query.user, written)
            mentions = (replace(written, names_parents=True),)
            yield Report(
                event_id, Job(JOB_NAMESPACE, name), event_id, query.at, mentions, producer=query.user
            )

    def _is_in_lineage_schema(self, table: str) -> bool:
        return table.lower().split(".")[-2:-1] == [self._home.lineage_schema.lower()]


def _as_traced(statement: TokenizedStatement, session: _Session) -> Iterable[TokenizedStatement]:
    """The statement if it moves data, or the one that it amounts to if the tracer does not know it."""
    words, text, dialect = statement.words, statement.text, session.path.dialect
    match words:
        case ["with", *_]:
            return [*writing_ctes(statement, dialect), statement]
        case [first, *_] if first in _QUERIES:
            return [statement]
        case ["create", *_] if {"table", "view"} & {*statement.head}:
            return [statement]
        case ["replace", "table", *_]:
            return statements_in(f"create or {text()}", dialect)
        case ["copy", "(", *_] if "to" in statement.outer_words:
            return statements_in(text(2, partner(statement.tokens, 1)), dialect)
        case ["copy", *_] if "to" in statement.outer_words:
            return statements_in(f"select * from {text(1, end_of_name(statement.tokens, 1))}", dialect)
        case ["declare", *_] if {"cursor", "for"} <= {*words}:
            return statements_in(text(words.index("for") + 1), dialect)
        case ["alter", "table", *_] if not has_phrase(words, "rename", "to"):
            return [statement]
        case ["alter", "table", *_]:
            start = next(at for at, one in enumerate(words) if one not in _BEFORE_NAMES)
            end = end_of_name(statement.tokens, start)
            old, new = text(start, end), text(end + 2)
            # A bare new name stays in the old one's schema.
            new = text(start, end - 1) + new if end + 3 == len(words) else new
            kind = "temp table" if session.temporary_named(old.replace('"', "")) else "table"
            return statements_in(f"create {kind} {new} as select * from {old}", dialect)
    return []


def _bare(table: str) -> str:
    return table.rpartition(".")[2].casefold()


def _with_temporary_schema(
    statement: TokenizedStatement, session: _Session, is_temporary: bool
) -> TokenizedStatement:
    """Only a bare name means a temporary table. Once it has a schema, it is told from its namesakes."""
    if not (is_temporary or session.temporary) or not (schema := temporary_schema(session.path.dialect)):
        return statement
    tokens, created = statement.tokens, created_name(statement)
    known = {_bare(table) for table in session.temporary}
    names = [at for at in bare_tables(tokens) if at != created and tokens[at].text.casefold() in known]
    # A name that starts with `#` has no namesake.
    if is_temporary and created and tokens[created].text != "#":
        names += [created] if end_of_name(tokens, created) == created + 1 else []
    if not names:
        return statement
    edits = [inserted(tokens[at].start - tokens[0].start, f"{schema}.") for at in names]
    return next(statements_in(edited(statement.sql, edits), session.path.dialect))


def _columns_read(lineage: Lineage, table: str) -> tuple[str, ...] | None:
    if lineage.status != "resolved":
        return None
    used = [source[:2] for column in lineage.columns for source in column.inputs]
    return tuple(sorted({column for owner, column in (*lineage.reads, *used) if owner == table}))


def _through_temporary(written: Mention, temporary: dict[str, Mention]) -> Mention:
    """A temporary table is no dataset, so edges pass through it."""
    passed = [temporary[edge.parent] for edge in written.edges if edge.parent in temporary]
    edges = [
        found
        for edge in written.edges
        for found in (_behind(edge, temporary[edge.parent].edges) if edge.parent in temporary else [edge])
    ]
    is_complete = all(one.is_complete for one in (written, *passed))
    return replace(written, edges=in_order(edges), is_complete=is_complete)


def _behind(edge: ReportedEdge, earlier: Iterable[ReportedEdge]) -> Iterator[ReportedEdge]:
    for step in earlier:
        if step.column is None:
            yield step
        elif step.column.casefold() == (edge.parent_column or "").casefold() and (step.parent or edge.column):
            how = max(edge, step, key=lambda one: (one.type == "INDIRECT", _STRENGTH.get(one.subtype, 0)))
            masking = edge.masking or step.masking
            yield ReportedEdge(step.parent, step.parent_column, edge.column, how.type, how.subtype, masking)
