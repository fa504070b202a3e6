"""Where each dataset is in the two targets, and whether what is there can be compared."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property

from sqlglot import exp

from dbt_provenance.analysis.data_diff.outcomes import logged_outcomes, require_current
from dbt_provenance.analysis.data_diff.request import BuildKind, LastBuild, NotComparableError, Target
from dbt_provenance.analysis.data_diff.tables import Tables, paired_columns
from dbt_provenance.analysis.data_diff.values import AFTER, BEFORE
from dbt_provenance.graph.project import Node, Relation, Schema
from dbt_provenance.store.store import Store
from dbt_provenance.warehouses import verbatim

_REPLACED = ("table", "view", "seed", "external")
"""Any other materialization may keep rows, or a definition, from an earlier build."""


class BuiltRelations:
    """The catalog is asked once, for all of `node_ids`. `store` is the branch's, and need not exist."""

    def __init__(self, store: Store, targets: tuple[Target, Target], node_ids: Collection[str]) -> None:
        self._store, self._targets, self._node_ids = store, targets, node_ids
        self._warehouse = store.warehouse

    def node(self, side: int, node_id: str) -> Node | None:
        """None unless it is a dataset in that version."""
        node = self._targets[side].nodes.get(node_id)
        return node if node and node.relation else None

    def schema(self, side: int, node_id: str) -> Schema | None:
        relation = self._relation(side, node_id)
        return self._schemas.get(relation.fqn) if relation else None

    def outcome(self, side: int, node_id: str) -> LastBuild | None:
        """By the run that wrote the manifest, unless it built nothing here or the log has a later build."""
        logged, last = self._logs[side].get(node_id), self._targets[side].outcomes.get(node_id)
        if not (logged and last):
            return logged or last
        is_superseded = logged.at and last.at and logged.at > last.at
        return logged if is_superseded else last._replace(source_rows=logged.source_rows)

    def build_kind(self, node_id: str) -> BuildKind:
        """Of the branch's last build. A relation that the log never saw may have been copied into place."""
        node, outcome = self._targets[AFTER].nodes[node_id], self.outcome(AFTER, node_id)
        if node.materialization in _REPLACED:
            return "full"
        if outcome is None or node.kind == "snapshot":
            return "unknown"
        if outcome.is_full_refresh and node.config.get("full_refresh") is not False:
            return "full"
        return self._targets[AFTER].kind_compiled(replace(node, compiled=outcome.compiled))

    def require_comparable(self, node_id: str, changed_above: Sequence[Node]) -> None:
        old, new = self.node(BEFORE, node_id), self.node(AFTER, node_id)
        if self._relation(BEFORE, node_id) == self._relation(AFTER, node_id):
            raise NotComparableError("both versions name the same relation")
        if new:
            require_current(
                self._targets[AFTER], new, self.outcome(AFTER, node_id), self._logs[AFTER], changed_above
            )
            if not self.schema(AFTER, node_id):
                raise NotComparableError("it is not built in the branch's target")
        if old and not self.schema(BEFORE, node_id):
            raise NotComparableError("the base's relation does not exist, or may not be read")
        if old and old.materialization == "view" and old.relation != self._relation(BEFORE, node_id):
            raise NotComparableError(
                "the base's view would read the branch's database, which has the same name"
            )

    def tables(self, node_id: str, renames: Mapping[str, str], tolerance: float) -> Tables:
        old, new = (self.schema(side, node_id) or {} for side in (BEFORE, AFTER))
        columns = list(paired_columns(self._warehouse.engine, old, new, renames, tolerance))
        return Tables(self._warehouse, (self._name(BEFORE, node_id), self._name(AFTER, node_id)), columns)

    def _relation(self, side: int, node_id: str) -> Relation | None:
        node = self.node(side, node_id)
        if not (node and node.relation):
            return None
        database = node.relation.database
        return node.relation._replace(database=self._targets[side].aliases.get(database or "", database))

    def _name(self, side: int, node_id: str) -> exp.Expr:
        node, relation = self.node(side, node_id), self._relation(side, node_id)
        if not (node and relation):
            return exp.null()
        name = (relation == node.relation and node.quoted) or self._warehouse.render(relation)
        return verbatim(self._warehouse.engine.all_rows(name, node.config))

    @cached_property
    def _schemas(self) -> dict[str, Schema]:
        found = (self._relation(side, one) for side in (BEFORE, AFTER) for one in self._node_ids)
        return self._warehouse.columns(filter(None, found))

    @cached_property
    def _logs(self) -> list[dict[str, LastBuild]]:
        """A base in another database may have logged its builds there."""
        nodes = [
            [node for one in self._node_ids if (node := self.node(side, one))] for side in (BEFORE, AFTER)
        ]
        base = copy(self._store)
        if nodes[BEFORE] and (relation := self._relation(BEFORE, nodes[BEFORE][0].id)):
            base.database = relation.database and self._warehouse.held_name(relation.database, "database")
        earlier = logged_outcomes(base, nodes[BEFORE])
        if not earlier and base.database != self._store.database and not self._targets[BEFORE].aliases:
            earlier = logged_outcomes(self._store, nodes[BEFORE])
        return [earlier, logged_outcomes(self._store, nodes[AFTER])]
