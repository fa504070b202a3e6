"""SQL that would protect tagged columns, for a person to review and run. We never run it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from dbt_provenance.errors import ProvenanceError
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.project import Node, Relation
from dbt_provenance.graph.tags import Spread
from dbt_provenance.tracing.project.compiled import is_read_from_file
from dbt_provenance.warehouses import Engine, engine_for, verbatim

_MASKED_SCHEMA_SUFFIX = "_masked"


@dataclass(frozen=True)
class Protection:
    """`keep_masked` leaves readable the columns that hold only a hash of the tagged value."""

    graph: Graph
    spread: Spread
    adapter: str
    keep_masked: bool = False

    def grants(self, role: str) -> str:
        """Replace a role's right to read each table with a right to read its untagged columns."""
        engine = self._engine
        if not engine.has_column_grants:
            raise ProvenanceError(f"{self.adapter} has no grants on columns. Use --format views instead.")
        grantee = exp.to_identifier("public") if role.lower() == "public" else self._name(role)
        statements: list[exp.Expr] = []
        for node, relation, hidden in self._datasets():
            on = {"securable": self._name(*relation), "principals": [exp.GrantPrincipal(this=grantee)]}
            statements.append(exp.Revoke(privileges=[exp.GrantPrivilege(this=exp.var("SELECT"))], **on))
            if readable := [self._name(one) for one in self.graph.columns(node.id) if one not in hidden]:
                privilege = exp.GrantPrivilege(this=exp.var("SELECT"), expressions=readable)
                statements.append(exp.Grant(privileges=[privilege], **on))
        return "\n".join([*self._warnings(), *(engine.sql(one) + ";" for one in statements)])

    def views(self) -> str:
        """A view of each dataset in `<schema>_masked`, in which the tagged columns are null."""
        engine = self._engine
        statements = []
        for node, relation, hidden in self._datasets():
            view = relation._replace(schema=self._masked_schema(relation.schema))
            columns = [self._select(one, one in hidden) for one in self.graph.columns(node.id)]
            source = verbatim(node.quoted or "") if is_read_from_file(node) else self._name(*relation)
            select = exp.select(*columns).from_(exp.Table(this=source))
            create = exp.Create(
                kind="VIEW", this=exp.Table(this=self._name(*view)), expression=select, replace=True
            )
            statements += [self._create_schema(view), create.sql(engine.dialect, pretty=True)]
        return "\n".join([*self._warnings(), *(one + ";" for one in dict.fromkeys(statements))])

    @property
    def _engine(self) -> Engine:
        return engine_for(self.adapter)

    def _datasets(self) -> Iterator[tuple[Node, Relation, set[str]]]:
        """Each relation once, though a source and a seed may both name it."""
        nodes: dict[Relation, Node] = {}
        hidden = defaultdict(set)
        for tagged in self.spread.columns:
            node = self.graph.nodes[tagged.place.node]
            if node.relation and tagged.place.column and not (tagged.masked and self.keep_masked):
                nodes.setdefault(node.relation, node)
                hidden[node.relation].add(tagged.place.column)
        return ((node, self._as_held(node, relation), hidden[relation]) for relation, node in nodes.items())

    def _as_held(self, node: Node, relation: Relation) -> Relation:
        """We quote every name, so one that dbt does not quote needs the case that the warehouse gave it."""
        engine = self._engine
        if not engine.declared["upper_case_names"]:
            return relation
        written = node.quoted or ""
        return Relation._make(
            part if not part or engine.quote(part) in written else part.upper() for part in relation
        )

    def _warnings(self) -> Iterator[str]:
        places = [
            *(step.child for step in self.spread.untraced),
            *(one.place for one in self.spread.possible),
        ]
        for node_id in dict.fromkeys(place.node for place in places):
            name = " ".join(self.graph.label(Place(node_id)).split())
            yield f"-- Not covered: {name} may hold tagged data, but its lineage is unresolved."

    def _masked_schema(self, schema: str) -> str:
        # A name that is too long may be cut short, which here could give the name of the real schema.
        if len(schema.encode()) >= self._engine.declared["name_bytes"]:
            raise ProvenanceError(f"The name of the schema {schema} is too long to take a suffix.")
        is_upper = self._engine.declared["upper_case_names"] and schema.isupper()
        return schema + (_MASKED_SCHEMA_SUFFIX.upper() if is_upper else _MASKED_SCHEMA_SUFFIX)

    def _create_schema(self, view: Relation) -> str:
        before, place, after = re.split(r"(\{\w*\})", self._engine.declared["create_schema"], maxsplit=1)
        name = self._name(view.schema) if place == "{schema}" else self._name(view.database, view.schema)
        return before.upper() + name.name + after

    def _select(self, column: str, hide: bool) -> exp.Expr:
        name = self._name(column)
        return exp.Alias(this=exp.case().when(exp.false(), name), alias=name.copy()) if hide else name

    def _name(self, *parts: str | None) -> exp.Expr:
        return verbatim(".".join(self._engine.quote(part) for part in parts if part))
