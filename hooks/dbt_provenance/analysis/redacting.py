"""`prune --redact`: takes out of what store format 1 recorded all that would not be stored today.

The variables' values at the time are not known. So in the SQL of a node that read any, a string stays only
if the node's code accounts for it.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from dbt_provenance.analysis.extraction import CACHE_FOLDER, cache
from dbt_provenance.files import replace_text
from dbt_provenance.graph.error_text import without_values
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.personal_values import VALUE_FIELDS, PersonalColumns
from dbt_provenance.graph.placeholders import (
    ADDRESS_WITH_SECRET,
    Hiding,
    is_secret_name,
    names_called,
    queries_among,
    texts_in,
    texts_to_hide,
    variables_named,
    words_of,
)
from dbt_provenance.store.graph_reader import Surroundings, load_project
from dbt_provenance.store.seals.amending import amend
from dbt_provenance.store.snapshot.writer import discard
from dbt_provenance.store.store import Store, as_utc
from dbt_provenance.store.warehouse import Row

_COLUMNS = {
    "transformation_log": ("compiled_sql", "config"),
    "provenance_log": ("error_message",),
    "pipeline_audit": ("message",),
    "column_profiles": VALUE_FIELDS,
    "fingerprints": ("recipe_hash",),
    "node_versions": ("quoted_name", "description", "owners", "meta", "column_docs", "details"),
    "trace_versions": ("reason", "row_logic"),
    "column_trace_versions": ("expression", "reason", "logic"),
    "outbox_messages": ("body",),
    "reports": ("error_message",),
}
_TIMES = ("recorded_at", "execution_ts", "taken_at", "queued_at", "received_at")
_SQL_IN_EVENTS = ("query", "transformationDescription", "sourceCode")


@dataclass(frozen=True)
class ProjectToday:
    values: Mapping[str, Any]
    """Of each variable that the project's files name or the command line gives, as `env_var:PII_SALT`."""
    project_file: str
    """The text of dbt_project.yml and vars.yml."""
    macros: str
    """The code of our macros, which write strings of their own into SQL."""


def redact(
    store: Store, today: ProjectToday, target_dir: Path, events: Path, *, dry_run: bool
) -> Counter[str]:
    """Count the rows that change, by table. The copies in the target folder and beside the store follow."""
    old = _OldRows(store, today)
    counts = amend(store, _COLUMNS, old.cleaned, dry_run=dry_run)
    if counts and not dry_run:
        discard(store)
        (target_dir / CACHE_FOLDER / cache.FILE_NAME).unlink(missing_ok=True)
        if events.is_file():
            lines = events.read_text(encoding="utf-8", errors="replace").splitlines()
            replace_text(events, "".join(f"{old.message(line)}\n" for line in lines))
    return counts


class _OldRows:
    def __init__(self, store: Store, today: ProjectToday) -> None:
        self._store = store
        self._today = today
        self._pattern = store.engine.declared["text_pattern"]
        [upgrade] = store.select(
            "select min(applied_at) as applied_at from store_format where format_version > 1"
        )
        self._upgraded_at = as_utc(upgrade["applied_at"])
        self._code: dict[str, list[Row]] = defaultdict(list)
        for row in store.records(
            "select * from transformation_log where environment = :environment and recorded_at < :upgrade",
            upgrade=self._upgraded_at,
        ):
            self._code[row["node_id"]].append(row)
        self._hiding = lru_cache(maxsize=None)(self._find_hiding)
        self._names = lru_cache(maxsize=None)(self._find_names)

    def cleaned(self, table: str, row: Row) -> Mapping[str, object]:
        if not self._is_old(row):
            return {}
        node_id = row.get("node_id")
        hiding = self._hiding(node_id)
        match table:
            case "transformation_log":
                return {
                    "compiled_sql": self._sql(row["compiled_sql"], hiding),
                    "config": self._config(row, hiding),
                }
            case "provenance_log" if row["status"] != "blocked":
                return {"error_message": self._error(row["error_message"], node_id)}
            case "pipeline_audit" if row["check_type"] != "policy" and row["status"] == "error":
                return {"message": self._error(row["message"], node_id)}
            case "reports":
                return {"error_message": self._error(row["error_message"], None)}
            case "column_profiles" if any(row[field] is not None for field in VALUE_FIELDS):
                return dict.fromkeys(VALUE_FIELDS) if self._may_be_personal(row) else {}
            case "node_versions":
                return self._described(row, hiding)
            case "outbox_messages":
                is_pending = row["message_id"] in self._pending
                return {"body": self.message(row["body"]) if is_pending else "{}"}
            # A digest of SQL would confirm a guess at the secret in it.
            case "fingerprints" if hiding.doubtful:
                return {"recipe_hash": None}
            case "trace_versions" if hiding.doubtful:
                return {"reason": self._sql(row["reason"], hiding), "row_logic": None}
            case "column_trace_versions" if hiding.doubtful:
                return {
                    **{key: self._sql(row[key], hiding) for key in ("expression", "reason")},
                    "logic": None,
                }
        return {}

    def message(self, body: str) -> str:
        """An event or an alert, as JSON. One that cannot be read is emptied."""
        try:
            content = json.loads(body)
        except ValueError:
            return "{}"
        job = content.get("job") if isinstance(content, dict) else None
        node_id = job.get("name") if isinstance(job, dict) and job.get("name") in self._code else None
        hiding = self._hiding(node_id) if node_id else self._of_any_node

        def cleaned(key: str | None, value: Any) -> Any:
            if isinstance(value, dict):
                return {name: cleaned(name, item) for name, item in value.items()}
            if isinstance(value, list):
                return [cleaned(key, item) for item in value]
            if isinstance(value, str) and key == "message" and job:
                return self._error(value, node_id)
            if isinstance(value, str) and key in _SQL_IN_EVENTS:
                return self._sql(value, hiding)
            return hiding.value(value)

        return body if (new := cleaned(None, content)) == content else json.dumps(new)

    def _is_old(self, row: Row) -> bool:
        if "version_id" in row:
            return row["version_id"] in self._old_versions
        return any(as_utc(row[time]) < self._upgraded_at for time in _TIMES if row.get(time))

    def _sql(self, sql: str | None, hiding: Hiding) -> str | None:
        return sql and hiding.value(hiding.sql(sql, self._pattern, lambda: self._words_of_macros))

    def _config(self, row: Row, hiding: Hiding) -> str:
        """What dbt_project.yml sets is rendered already, apart from hooks."""

        def cleaned(value: Any) -> Any:
            if isinstance(value, list):
                return [cleaned(item) for item in value]
            return self._sql(value, hiding) if isinstance(value, str) and "{{" not in value else value

        config = json.loads(row["config"])
        new = {key: cleaned(value) for key, value in config.items()}
        return str(row["config"]) if new == config else json.dumps(new)

    def _error(self, message: str | None, node_id: str | None) -> str | None:
        return message and without_values(self._hiding(node_id).value(message), self._names(node_id))

    def _find_names(self, node_id: str | None) -> set[str]:
        node = self._graph.nodes.get(node_id or "")
        columns = [*self._graph.schemas.get(node.id, ()), node.path, node.fqn or ""] if node else []
        return words_of(" ".join([self._hiding(node_id).public, *self._graph.nodes, *columns]))

    def _described(self, row: Row, hiding: Hiding) -> Row:
        new = {"description": hiding.value(row["description"]), "quoted_name": row["quoted_name"]}
        if row["kind"] == "source" and ADDRESS_WITH_SECRET.search(row["quoted_name"] or ""):
            new["quoted_name"] = self._sql(row["quoted_name"], replace(hiding, doubtful=["env_var:?"]))
        for key in ("owners", "meta", "column_docs", "details"):
            value = json.loads(row[key] or "null")
            new[key] = row[key] if (hidden := hiding.value(value)) == value else json.dumps(hidden)
        return new

    def _may_be_personal(self, row: Row) -> bool:
        """Today's lineage says nothing of a node that is gone, of its old code, or of secrets."""
        node_id = row["node_id"]
        if node_id not in self._graph.nodes or any(map(is_secret_name, self._hiding(node_id).doubtful)):
            return True
        was_edited = row["is_rejected"] or len({one["transformation_id"] for one in self._code[node_id]}) > 1
        if was_edited and self._personal.is_below_a_tag(node_id):
            return True
        return self._personal.may_hold(Place(node_id, row["column_name"]))

    def _find_hiding(self, node_id: str | None) -> Hiding:
        rows = self._code.get(node_id or "", [])
        settings = [text for row in rows for text in texts_in(json.loads(row["config"])) if "{{" in text]
        used = [text for row in rows for text in texts_in(json.loads(row["uses"] or "{}"))]
        code = "\n".join([*settings, *(row["raw_code"] or "" for row in rows), *used])
        names = [*variables_named(code), *queries_among(names_called(code))]
        project_file = self._today.project_file
        if any("'" in row["config"] for row in rows) or any(name.startswith("var:") for name in names):
            names += variables_named(project_file)
        compiled = (row["compiled_sql"] or "" for row in rows)
        if any("://" in sql and ADDRESS_WITH_SECRET.search(sql) for sql in compiled):
            names.append("env_var:?")
        public = "\n".join([code, project_file, self._store.environment, node_id or ""])
        values = self._today.values
        own = texts_to_hide({name: values[name] for name in names if name in values}, public)
        hidden = {**texts_to_hide(values, public, long_only=True), **own}
        return Hiding(hidden, sorted(set(names)), public)

    @cached_property
    def _of_any_node(self) -> Hiding:
        """For an event whose job is not named after its node."""
        each = [self._hiding(node_id) for node_id in list(self._code)]
        doubtful = ["env_var:?"] if any(one.doubtful for one in each) else []
        return replace(
            self._hiding(None),
            doubtful=doubtful,
            public=" ".join({w for one in each for w in words_of(one.public)}),
        )

    @cached_property
    def _old_versions(self) -> set[str]:
        query = "select version_id from graph_versions where environment = :environment and valid_from < :due"
        return {row["version_id"] for row in self._store.select(query, due=self._upgraded_at)}

    @cached_property
    def _pending(self) -> set[str]:
        return {
            row["message_id"]
            for row in self._store.select("select message_id from outbox where environment = :environment")
        }

    @cached_property
    def _graph(self) -> Graph:
        graph, around = load_project(self._store), Surroundings(self._store)
        return graph if around.are_empty else around.around(graph)

    @cached_property
    def _personal(self) -> PersonalColumns:
        return PersonalColumns(self._graph)

    @cached_property
    def _words_of_macros(self) -> set[str]:
        return words_of(self._today.macros)
