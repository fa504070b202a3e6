"""Which nodes a change can reach, found without tracing any."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from dbt_provenance.graph.project import Node, Project
from dbt_provenance.tracing.project.declared import has_declarations

_WORD = re.compile(r"[\w$]+")


class Dependencies:
    """What dbt knows each node to read, and what its text suggests that it reads without `ref`."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._named: dict[str, list[Node]] = defaultdict(list)
        schemas = set()
        for node in project.nodes.values():
            if node.relation:
                schemas.add(node.relation.schema.lower())
                for name in {node.relation.name.lower(), node.name.lower()}:
                    self._named[name].append(node)
        qualifiers = "|".join(map(re.escape, schemas))
        self._table = re.compile(rf"""(?:from\s+|join\s+|(?:{qualifiers})["`]?\.)["`]?(?=([\w$]+))""")

    def readers(self, node_id: str) -> list[str]:
        return [*self._project.children.get(node_id, ()), *self.possible_readers.get(node_id, ())]

    @cached_property
    def possible_readers(self) -> dict[str, list[str]]:
        """Each dataset's possible readers that dbt does not know of. Only tracing them can tell."""
        found = defaultdict(list)
        for node in self._project.nodes.values():
            for parent in self._mentioned_by(node) if node.relation else ():
                if parent.id != node.id and parent.id not in node.parents:
                    found[parent.id].append(node.id)
        return dict(found)

    def _mentioned_by(self, node: Node) -> Iterator[Node]:
        if node.kind == "source" and node.relation:
            yield from (one for one in self._named[node.relation.name.lower()] if one.fqn == node.fqn)
        if has_declarations(node):
            written = [node.meta.get("lineage"), *(one.meta.get("lineage") for one in node.columns.values())]
            for word in set(_WORD.findall(str(written).lower())):
                yield from self._named.get(word, ())
        if sql := node.compiled if node.language == "sql" else None:
            for parent in self._project.inputs_of(node.id):
                sql = sql.replace(parent.quoted or "?", "?")
            sql = sql.lower()
            for name in self._named.keys() & self._table.findall(sql):
                is_cte = re.search(rf"(?<![\w.]){re.escape(name)}\s+as\s*\(", sql)
                is_qualified = re.search(rf"""\.["`]?{re.escape(name)}\b""", sql)
                if is_qualified or not is_cte:
                    yield from self._named[name]
