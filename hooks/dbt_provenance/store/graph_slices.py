"""Loads only the part of the stored graph that a walk from some names can touch."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime

from dbt_provenance.graph.dashboards import with_dashboards
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.hook_writes import with_hook_writes
from dbt_provenance.graph.lineage import Lineage
from dbt_provenance.graph.names import Names
from dbt_provenance.graph.walks import Direction, walk_down, walk_up
from dbt_provenance.iterables import reachable
from dbt_provenance.store.graph_facets import writes_from_row
from dbt_provenance.store.graph_reader import StoredLineage, Surroundings, Versions, load_outline
from dbt_provenance.store.reports.dashboards import read_dashboards
from dbt_provenance.store.store import Store

_LONGEST_LIST = 2000
"""A longer list of values costs the warehouse more to read than it saves."""


def load_slice(store: Store, name: str, direction: Direction, as_of: datetime | None = None) -> Graph:
    """A graph with every node and table edge, and enough of the rest to resolve `name` and walk from it."""
    own, surroundings = load_outline(store, as_of), Surroundings(store, as_of)
    writes, displays = _hook_writes(store, as_of), read_dashboards(store, as_of)
    outline = with_dashboards(surroundings.around(with_hook_writes(own, writes)), displays)
    readings = Names(outline, name).readings(name)
    starts = {place.node for place in readings}
    walk = (walk_down if direction == "downstream" else walk_up)(outline, map(Place, starts))
    # A column of a dataset whose schema is unknown is found through the readers that name it.
    nodes = {*starts, *walk.by_node, *(child for start in starts for child in outline.children(start))}
    versions = Versions(store, as_of, nodes if len(nodes) <= _LONGEST_LIST else None)
    columns = [place.column for place in readings if place.column is not None]
    # A column may leave the project and come back under a name that its own edges do not lead to.
    if direction == "downstream" and len(columns) == len(readings) and surroundings.are_empty and not writes:
        _narrow_to_columns(store, versions, starts, columns)
    lineage = StoredLineage(versions, with_steps=direction == "upstream")
    graph = own.with_columns(versions.schemas(), lineage)
    return with_dashboards(surroundings.around(with_hook_writes(graph, writes)), displays)


def load_ancestry(store: Store, node_ids: Collection[str]) -> Graph:
    """A graph with every node and table edge, and the columns of these nodes and of all upstream of them."""
    own, surroundings = load_outline(store), Surroundings(store)
    writes = _hook_writes(store, None)
    outline = surroundings.around(with_hook_writes(own, writes))
    starts = (Place(node_id) for node_id in node_ids if node_id in outline.nodes)
    nodes = {*node_ids, *walk_up(outline, starts).by_node}
    versions = Versions(store, node_ids=nodes if len(nodes) <= _LONGEST_LIST else None)
    graph = own.with_columns(versions.schemas(), StoredLineage(versions, with_steps=True))
    return surroundings.around(with_hook_writes(graph, writes))


def _hook_writes(store: Store, as_of: datetime | None) -> list[Lineage]:
    """Few projects have any, and it costs less to learn that than to learn which versions are in force."""
    has_writes = """details like '%"writes":%'"""
    if not store.select(
        "select 1 as one from trace_versions where environment = :environment and :has_writes limit 1",
        has_writes=store.tree(has_writes),
    ):
        return []
    versions = Versions(store, as_of)
    versions.narrow("trace_versions", has_writes)
    return [write for trace in versions.rows("trace_versions") for write in writes_from_row(trace)]


def _narrow_to_columns(store: Store, versions: Versions, starts: Collection[str], columns: list[str]) -> None:
    pairs = store.select(versions.query("column_edge_versions", "parent_column, column_name").distinct())
    names = _names_fed_by(columns, ((row["parent_column"], row["column_name"]) for row in pairs))
    # Below the start, a model's traced columns stand in for its schema.
    versions.narrow("column_versions", "node_id in (:starts) or node_id like 'source.%'", starts=starts)
    if len(names) <= _LONGEST_LIST:
        versions.narrow(
            "column_trace_versions",
            "node_id in (:starts) or column_name in (:names)",
            starts=starts,
            names=names,
        )
        versions.narrow("column_edge_versions", "parent_column in (:names)", names=names)


def _names_fed_by(columns: list[str], pairs: Iterable[tuple[str, str | None]]) -> set[str]:
    """Every spelling of each column name that the columns could lead to, in whatever dataset."""
    spellings, feeds = defaultdict(set), defaultdict(set)
    for parent, child in pairs:
        spellings[parent.casefold()].add(parent)
        if child is not None:
            spellings[child.casefold()].add(child)
            feeds[parent.casefold()].add(child.casefold())
    reached = reachable(map(str.casefold, columns), lambda name: feeds[name])
    return {spelled for name in reached for spelled in spellings[name]}
