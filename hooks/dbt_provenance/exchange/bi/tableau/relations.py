"""A data source's tables, the joins inside each logical table, and the relationships between those."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from dbt_provenance.exchange.bi.content import BiDataset, Ref, Sql, Table
from dbt_provenance.exchange.bi.tableau.formulas import names_in, parts_of
from dbt_provenance.graph.unique import unique
from dbt_provenance.iterables import reachable

_NO_DATABASE = re.compile(
    r"excel|textscan|hyper|dataengine|ogr|sheets|cloudfile|json|pdf|stat|webdata|salesforce$|msaccess|semistruct"
)
_MARKUP = re.compile(r"<<|>>|<\[?Parameters\]?\.[^>]*>")


class SourceRelations:
    def __init__(self, key: str, name: str, source: Element) -> None:
        self.key, self.name = key, name
        self.datasets: dict[str, BiDataset] = {}
        self.members: dict[str, list[str]] = {}
        """The keys of the datasets behind each table's alias. A union has several."""
        self.logical_of: dict[str, str] = {}
        self.conditions: dict[str, list[tuple[str, ...]]] = defaultdict(list)
        """The names in each logical table's joins."""
        self._connection = next(source.iterfind("connection"), Element("connection"))
        self._named = {
            named.get("name"): connection
            for named in self._connection.iterfind("named-connections/named-connection")
            for connection in named.iterfind("connection")
        }
        objects = source.findall("object-graph/objects/object")
        tops = [(each.get("id", ""), each.find("properties[@context='']/relation")) for each in objects]
        for logical, relation in tops or [("", self._connection.find("relation"))]:
            if relation is not None:
                self._add(relation, logical)
        self.relationships = [
            (first.get("object-id", ""), second.get("object-id", ""), _operands(each))
            for each in source.iterfind("object-graph/relationships/relationship")
            for first in each.iterfind("first-end-point")
            for second in each.iterfind("second-end-point")
        ]

    def _add(self, relation: Element, logical: str) -> list[str]:
        kind, alias = relation.get("type"), relation.get("name", "")
        keys = [key for inner in relation.iterfind("relation") for key in self._add(inner, logical)]
        if kind in ("join", "collection"):
            self.conditions[logical] += [
                name for each in relation.iterfind("clause") for name in _operands(each)
            ]
            return keys
        if kind != "union":
            key = f"{self.key}/{alias}"
            self.datasets[key] = self._dataset(key, relation, keys)
            keys = [key]
        self.members[alias], self.logical_of[alias] = keys, logical
        return keys

    def _dataset(self, key: str, relation: Element, inner: list[str]) -> BiDataset:
        connection = self._named.get(relation.get("connection"), self._connection)
        kind = connection.get("class", "")
        name = f"{self.name} ({relation.get('name', '')})"
        if _NO_DATABASE.search(kind):
            return BiDataset(key, name)
        schema = connection.get("schema") or None
        # Where projects hold datasets, `project` is only the one that pays.
        database = connection.get("CATALOG") or connection.get("dbname") or None
        source: Table | Sql | None = None
        doubt = None
        if relation.get("type") == "table":
            *qualifiers, table = parts_of(relation.get("table", ""))
            if len(qualifiers) == 1:
                qualifiers = qualifiers[0].rsplit(".", 1)
            place = [database, schema][: max(0, 2 - len(qualifiers))] + qualifiers[-2:]
            source = Table(table, place[1], place[0])
        elif relation.get("type") == "text":
            sql = _MARKUP.sub(lambda found: found[0][0] if len(found[0]) == 2 else "1", relation.text or "")
            source = Sql(sql, schema, database)
        else:
            doubt = "it is a stored procedure, a pivot or a wildcard union"
        if re.search(r"\b(?:create|into)\b", connection.get("one-time-sql", ""), re.IGNORECASE):
            doubt = "its connection's initial SQL makes tables"
        return BiDataset(key, name, source, (), [Ref(each) for each in inner], kind, doubt)

    def column(self, alias: str, name: str) -> list[Ref]:
        return [Ref(key, name) for key in self.members.get(alias, [f"{self.key}/{alias}"])]

    def rows(self, logical: str) -> Sequence[Ref]:
        aliases = (alias for alias, each in self.logical_of.items() if each == logical)
        return unique(Ref(key) for alias in aliases for key in self.members[alias])

    def between(self, used: Iterable[str]) -> tuple[Sequence[str], list[tuple[str, ...]]]:
        """The logical tables on the shortest ways between those used, and the names that relate them."""
        used = unique(used)
        neighbours = defaultdict(list)
        for first, second, _ in self.relationships:
            neighbours[first].append(second)
            neighbours[second].append(first)
        steps = {start: {start: 0} for start in used}
        for start, distance in steps.items():
            for table in reachable([start], neighbours.__getitem__):
                for other in neighbours[table]:
                    distance.setdefault(other, distance[table] + 1)
        tables, names = list(used), []
        for first, second, operands in self.relationships:
            if any(
                first in steps[a] and b in steps[a] and steps[a][first] + 1 + steps[b][second] == steps[a][b]
                for a in used
                for b in used
            ):
                tables += [first, second]
                names += operands
        return unique(tables), names


def _operands(parent: Element) -> list[tuple[str, ...]]:
    return [name for each in parent.iter("expression") for name in names_in(each.get("op", ""))[0]]
