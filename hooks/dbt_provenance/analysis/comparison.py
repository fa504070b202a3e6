"""What differs between two moments of the store. (`review` compares two versions of the code.)"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any, Literal, NamedTuple

from dbt_provenance.analysis.history import code_changes
from dbt_provenance.graph.derivation import clause_changes, contrast, described, has_alternatives
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.lineage import Lineage
from dbt_provenance.graph.project import Node
from dbt_provenance.graph.runs import Build
from dbt_provenance.store.run_reader import read_transformations
from dbt_provenance.store.store import Store

DifferenceKind = Literal[
    "added",
    "removed",
    "retyped",
    "recomputed",
    "rows_changed",
    "now_reads",
    "no_longer_reads",
    "described",
    "tested",
    "sql",
    "failed_sql",
    "recorded",
]
_DESCRIPTIONS = ("fqn", "materialization", "path", "description", "owners", "tags")


class Difference(NamedTuple):
    """Of `sql`, and of `failed_sql` that did not build, `after` is a unified diff."""

    node: str
    column: str | None
    kind: DifferenceKind
    before: str | None = None
    after: str | None = None


def compare_moments(before: Graph, after: Graph, code: Sequence[Difference]) -> list[Difference]:
    """All that differs, with the `code` from `compare_code`, each node's together and in build order."""
    edits = (one for one in code if one.node in before.nodes and one.node in after.nodes)
    found = [*compare_graphs(before, after), *edits, *_descriptions(before, after), *_tests(before, after)]
    levels = {**before.levels, **after.levels}
    return sorted(found or _records(before, after), key=lambda one: (levels[one.node], one.node))


def compare_code(store: Store, before: Mapping[str, Build], after: Mapping[str, Build]) -> list[Difference]:
    """The diffs that `history` gives, from one attempt at each node to another."""
    pairs = [
        (before[node_id], build)
        for node_id, build in after.items()
        if node_id in before and before[node_id].transformation_id != build.transformation_id
    ]
    ids = [one.transformation_id for pair in pairs for one in pair if one.transformation_id]
    code = read_transformations(store, ids) if ids else {}
    return [
        Difference(new.node_id, None, "sql" if new.status == "success" else "failed_sql", after=change.diff)
        for old, new in pairs
        for change in code_changes([old, new], code)
    ]


def compare_graphs(before: Graph, after: Graph) -> list[Difference]:
    """What bears on the data, in build order. Tests, descriptions and reformatted SQL do not."""
    gone = before.in_build_order(before.nodes.keys() - after.nodes.keys())
    found = [Difference(node_id, None, "removed") for node_id in gone]
    for node_id in after.in_build_order(after.nodes):
        if node_id not in before.nodes:
            found.append(Difference(node_id, None, "added"))
        else:
            found += [*_edges(before, after, node_id), *_columns(before, after, node_id)]
    nodes = {**before.nodes, **after.nodes}
    return [one for one in found if nodes[one.node].kind != "test"]


def _edges(before: Graph, after: Graph, node_id: str) -> Iterator[Difference]:
    old, new = before.parents(node_id), after.parents(node_id)
    for parent in sorted(old.keys() - new.keys()):
        yield Difference(node_id, None, "no_longer_reads", before=before.label(Place(parent)))
    for parent in sorted(new.keys() - old.keys()):
        yield Difference(node_id, None, "now_reads", after=after.label(Place(parent)))
    earlier, later = before.lineage.get(node_id), after.lineage.get(node_id)
    if earlier and later and _row_logic_differs(earlier, later):
        gone, fresh = (
            "\n".join(described(step) for step in clauses) or None
            for clauses in clause_changes(earlier, later)
        )
        yield Difference(node_id, None, "rows_changed", gone, fresh)


def _columns(before: Graph, after: Graph, node_id: str) -> Iterator[Difference]:
    old, new = before.schemas.get(node_id), after.schemas.get(node_id)
    if not old or not new:
        return
    yield from (Difference(node_id, name, "removed", before=old[name]) for name in old if name not in new)
    for name, data_type in new.items():
        earlier, later = before.traced(Place(node_id, name)), after.traced(Place(node_id, name))
        if name not in old:
            yield Difference(node_id, name, "added", after=(later and later.expression) or data_type)
            continue
        if old[name] != data_type:
            yield Difference(node_id, name, "retyped", old[name], data_type)
        if not (earlier and later):
            continue
        if before.lineage[node_id].is_dated != after.lineage[node_id].is_dated:
            if earlier.expression != later.expression and not has_alternatives(later):
                yield Difference(node_id, name, "recomputed", earlier.expression, later.expression)
        elif earlier.logic != later.logic:
            yield Difference(node_id, name, "recomputed", *contrast(earlier, later))


def _row_logic_differs(earlier: Lineage, later: Lineage) -> bool:
    """The digests of two releases cannot be compared, and the later may find more edges."""
    if earlier.is_dated != later.is_dated:
        return not {one[:4] for one in earlier.rows} <= {one[:4] for one in later.rows}
    return earlier.row_logic != later.row_logic


def _descriptions(before: Graph, after: Graph) -> Iterator[Difference]:
    for node_id, new in after.nodes.items():
        old = before.nodes.get(node_id, new)
        if old == new:
            continue
        yield from _fields(node_id, None, _described(old), _described(new))
        for name in {**old.columns, **new.columns}:
            docs = (asdict(one.columns[name]) if name in one.columns else {} for one in (old, new))
            yield from _fields(node_id, name, *docs)


def _described(node: Node) -> dict[str, Any]:
    meta = {f"meta.{key}": value for key, value in node.meta.items()}
    return {**{key: getattr(node, key) for key in _DESCRIPTIONS}, **meta, **node.details}


def _fields(
    node_id: str, column: str | None, old: Mapping[str, Any], new: Mapping[str, Any]
) -> Iterator[Difference]:
    keys = [key for key in {**old, **new} if (old.get(key) or None) != (new.get(key) or None)]

    def lines(fields: Mapping[str, Any]) -> str | None:
        written = (f"{key}: {json.dumps(fields[key], ensure_ascii=False)}" for key in keys if fields.get(key))
        return "\n".join(written) or None

    if keys:
        yield Difference(node_id, column, "described", lines(old), lines(new))


def _tests(before: Graph, after: Graph) -> Iterator[Difference]:
    def only_in(graph: Graph, other: Graph) -> Iterator[tuple[str, Node]]:
        for test in (graph.nodes[one] for one in sorted(graph.nodes.keys() - other.nodes.keys())):
            if test.kind == "test":
                tested = test.details.get("attached_node", "")
                yield tested if tested in graph.nodes else test.id, test

    yield from (Difference(node, None, "tested", before=test.name) for node, test in only_in(before, after))
    yield from (Difference(node, None, "tested", after=test.name) for node, test in only_in(after, before))


def _records(before: Graph, after: Graph) -> Iterator[Difference]:
    """Where nothing else differs: columns that were first recorded, or traced otherwise from equal code."""

    def record(graph: Graph, node_id: str) -> tuple[object, ...]:
        return graph.nodes[node_id], [*graph.schemas.get(node_id, {})], graph.lineage.get(node_id)

    for node_id in after.nodes:
        if record(before, node_id) != record(after, node_id):
            yield Difference(node_id, None, "recorded")
