"""Takes out of compiled SQL what depends on how dbt was called, so that lineage follows the code alone."""

import re
from collections.abc import Mapping

from dbt_provenance.graph.project import Node, Project, Relation
from dbt_provenance.iterables import reachable

_BEFORE_TABLE = r"(?P<before>(?:\b(?i:from|join)\s|,)\s*)"
# A dotted name, one call or a quoted path: never a subquery.
_TABLE = r"""(?:"[^"\n]*"|`[^`\n]*`|[\w.$-])+(?:\((?:'[^']*'|[^()'])*\))?|'[^']*'"""
_TIME = r"'\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d+)?\+00:00'"
_ALIAS = r"(?: _dbt_(?:limit|et_filter)_subq_\w+)?"
_QUOTED_RELATION = re.compile(r'"([^"\n]+)"\."([^"\n]+)"\."([^"\n]+)"(?!\.)')
_FILE_LOCATION = re.compile(r"\s*(?:'|[\w.]*\s*\()")
_LOCATION_ALIAS = re.compile(
    r"""(?i)[)']\s*(?:with\s+ordinality\s+)?(?:as\s+)?(\w+|"[^"]+")\s*(?:\([^()]*\)\s*)?$"""
)
CTE_PREFIX = "__dbt__cte__"


def as_written(node: Node, project: Project) -> str:
    """A node's compiled SQL without the subqueries of `--empty`, `--sample` and microbatch.

    A source that dbt-duckdb reads from a file is given the name of its relation.
    """
    sql = without_limits(node.compiled or "")
    for source in project.inputs_of(node.id):
        if source.relation and source.quoted and is_read_from_file(source):
            name = ".".join('"{}"'.format(part.replace('"', '""')) for part in source.relation if part)
            alias = _LOCATION_ALIAS.search(source.quoted)
            sql = _with_table_replaced(sql, source.quoted, f"{name} as {alias[1]}" if alias else name)
    return sql


def without_limits(sql: str) -> str:
    if "where false limit 0)" in sql:
        sql = _unwrapped(sql, "false limit 0")
    if "+00:00')" in sql:
        sql = _unwrapped(sql, rf"(?P<time>[^\n']+?) >= {_TIME} and (?P=time) < {_TIME}")
    return sql


def with_batch_filters(sql: str, node: Node, project: Project) -> str:
    """A microbatch model reads each parent through a filter on its `event_time`, but only while it runs."""
    if node.config.get("incremental_strategy") != "microbatch":
        return sql
    for parent in (project.nodes[each] for each in node.parents):
        event_time = parent.config.get("event_time")
        opts_out = re.search(rf"""{re.escape(parent.name.split(".")[-1])}['"]\s*\)\s*\.render\(""", node.code)
        if event_time and not opts_out:
            name = name_in(sql, parent)
            in_batch = f"{event_time} >= '<batch start>' and {event_time} < '<batch end>'"
            sql = _with_table_replaced(sql, name, f"(select * from {name} where {in_batch})")
    return sql


def name_in(sql: str, parent: Node) -> str:
    """How the SQL names a parent: by its CTE, its own relation or the one deferred to."""
    if parent.is_ephemeral:
        name = CTE_PREFIX + str(parent.config.get("alias") or parent.name)
        # Some adapters quote it.
        return f"`{name}`" if f"`{name}`" in sql else name
    is_elsewhere = parent.deferred and (parent.quoted or "") not in sql
    return (is_elsewhere and written_name(sql, parent.deferred)) or parent.quoted or parent.name


def written_name(sql: str, relation: Relation | None) -> str | None:
    """A relation as the SQL quotes it, if it is there."""
    pattern = r"\.".join(f'["`]?{re.escape(part)}["`]?' for part in relation or () if part)
    found = re.search(pattern, sql)
    return found[0] if found else None


def quoted_relations(sql: str) -> list[str]:
    """The fqn of each name that is written in three quoted parts."""
    return [".".join(parts) for parts in dict.fromkeys(_QUOTED_RELATION.findall(sql))]


def is_read_from_file(node: Node) -> bool:
    """An `external_location` is a quoted path, a call or a subquery. The macro of this name says the same."""
    return node.kind == "source" and _FILE_LOCATION.match(node.quoted or "") is not None


def inlined(node: Node, nodes: Mapping[str, Node]) -> list[Node]:
    """A node, and the ephemeral models and functions that its SQL takes in."""

    def ephemeral_parents(reader: Node) -> list[str]:
        return [parent for parent in reader.parents if nodes[parent].is_ephemeral]

    found = reachable(ephemeral_parents(node), lambda node_id: ephemeral_parents(nodes[node_id]))
    return [node, *(nodes[node_id] for node_id in found)]


def with_names_replaced(sql: str, names: Mapping[str, str]) -> str:
    """Each relation's name, where it is no part of a longer one, gives way to another."""
    found = sorted((name for name in names if name in sql), key=len, reverse=True)
    if not found:
        return sql
    pattern = "|".join(map(re.escape, found))
    return re.sub(rf"(?<![\w.])(?:{pattern})(?!\w)", lambda name: names[name[0]], sql)


def _unwrapped(sql: str, condition: str) -> str:
    wrapper = rf"{_BEFORE_TABLE}\(select \* from (?P<table>{_TABLE}) where {condition}\){_ALIAS}"
    return re.sub(wrapper, r"\g<before>\g<table>", sql)


def _with_table_replaced(sql: str, name: str, replacement: str) -> str:
    """Replace a name where it is read as a table, but not where it defines a CTE or qualifies a column."""
    pattern = rf"{_BEFORE_TABLE}{re.escape(name)}(?![\w.]|\s+as\s*\()"
    return re.sub(pattern, lambda found: found["before"] + replacement, sql)
