"""Traces statements by the cheapest route: memory, the cache, worker processes, or this process."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from dbt_provenance.analysis.extraction.cache import Cache
from dbt_provenance.analysis.extraction.codec import decode, encode
from dbt_provenance.analysis.extraction.worker import trace
from dbt_provenance.analysis.extraction.workers import Workers
from dbt_provenance.graph.lineage import Lineage
from dbt_provenance.tracing.project.statement import Statement
from dbt_provenance.tracing.project.unknown_names import with_unknown_names_hidden


class BatchTracer:
    def __init__(self, cache_dir: Path | None, workers: Workers | None = None) -> None:
        self.cache = Cache(cache_dir) if cache_dir else None
        self._workers = workers or Workers()
        self._known: dict[str, Lineage] = {}
        self.node_ids: set[str] = set()
        """The nodes whose statements were asked for."""

    def trace_many(self, statements: Sequence[Statement]) -> list[Lineage]:
        self.node_ids.update(statement.node_id for statement in statements)
        keys = [_key(statement) for statement in statements]
        pending = {key: each for key, each in zip(keys, statements, strict=True) if not self._recall(key)}
        for key, encoded in self._workers.trace(pending):
            if encoded is None:
                self._known[key] = Lineage("unresolved", "the process that was tracing it ended abruptly")
            else:
                self._keep(key, pending[key], decode(encoded), encoded)
        for key, statement in pending.items():
            if key not in self._known:
                self._keep(key, statement, trace(statement))
        return [self._safe(each, self._known[key]) for key, each in zip(keys, statements, strict=True)]

    def close(self) -> None:
        self._workers.close()
        if self.cache:
            self.cache.close()

    def _keep(self, key: str, statement: Statement, lineage: Lineage, encoded: bytes | None = None) -> None:
        self._known[key] = lineage
        if self.cache and not with_unknown_names_hidden(statement, lineage):
            self.cache.put(key, statement.node_id, encoded or encode(lineage))

    def _safe(self, statement: Statement, lineage: Lineage) -> Lineage:
        """Which names may be shown depends on the node's code, which is no part of the key."""
        safer = with_unknown_names_hidden(statement, lineage)
        return self.trace_many([safer])[0] if safer else lineage

    def _recall(self, key: str) -> bool:
        if key not in self._known and self.cache and (lineage := self.cache.get(key)):
            self._known[key] = lineage
        return key in self._known


def _key(statement: Statement) -> str:
    context = [
        statement.dialect,
        statement.tables,
        sorted(statement.open_tables),
        statement.default_database,
        statement.default_schema,
        statement.functions,
    ]
    text = json.dumps(context, default=dict) + statement.sql
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
