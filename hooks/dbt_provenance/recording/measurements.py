"""Stores the measurements that the macros left to us, once lineage says which columns are personal."""

import json
from collections.abc import Collection
from dataclasses import replace

from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.personal_values import VALUE_FIELDS, PersonalColumns
from dbt_provenance.graph.project import Node
from dbt_provenance.iterables import reachable
from dbt_provenance.recording.recording import Recording
from dbt_provenance.store.graph_slices import load_ancestry
from dbt_provenance.store.store import Store, as_utc
from dbt_provenance.store.warehouse import Row

_TIME_FIELDS = ("min_time", "max_time", "mean_time", "execution_ts")
_IMPERSONAL = ("kind", "role", "values", "distinct", "window")


def store_measurements(recording: Recording, store: Store) -> None:
    """If lineage could not be stored or read, the counts are kept and nothing of the values is."""
    node_ids = {row["node_id"] for rows in recording.figures.values() for row in rows}
    if not node_ids:
        return
    personal = None
    if not recording.has_failed:
        with recording.attempt("find the personal columns"):
            personal = PersonalColumns(_with_todays_tags(load_ancestry(store, node_ids), recording, node_ids))

    def is_safe(row: Row, column: str) -> bool:
        """A rejected build was not traced, so the stored lineage is another build's."""
        if personal is None or (row["is_rejected"] and personal.is_below_a_tag(row["node_id"])):
            return False
        return not personal.may_hold(Place(row["node_id"], column))

    def profile(row: Row) -> Row:
        times = {field: as_utc(row[field]) for field in _TIME_FIELDS if row.get(field)}
        blank = dict.fromkeys(VALUE_FIELDS)
        return {**blank, **row, **times, **({} if is_safe(row, row["column_name"]) else blank)}

    def measurement(row: Row) -> Row:
        sketches = {
            name: sketch if is_safe(row, name) else _impersonal(sketch)
            for name, sketch in json.loads(row["sketches"]).items()
        }
        return {**row, "sketches": json.dumps(sketches), "execution_ts": as_utc(row["execution_ts"])}

    store.append("measurements", map(measurement, recording.figures["measurements"]))
    store.append("column_profiles", map(profile, recording.figures["column_profiles"]))


def _impersonal(sketch: Row) -> Row:
    kept = {key: sketch[key] for key in _IMPERSONAL if key in sketch}
    return {**kept, "load": _impersonal(sketch["load"])} if "load" in sketch else kept


def _with_todays_tags(graph: Graph, recording: Recording, node_ids: Collection[str]) -> Graph:
    """The store describes a node as it was when a run last touched it, if one has."""
    nodes = recording.record.project.nodes
    found: dict[str, Node] = {}
    for node_id in reachable(node_ids, lambda one: nodes[one].parents):
        node = nodes[node_id]
        stored = graph.nodes.get(node_id, node)
        columns = {**stored.columns, **node.columns}
        found[node_id] = replace(stored, tags=node.tags, meta=node.meta, columns=columns)
    return replace(graph, nodes={**graph.nodes, **found})
