"""Reads just the part of the store that one question needs, and takes it through the five steps."""

from dataclasses import replace
from datetime import datetime

from dbt_provenance.analysis.why.answer import Explanation
from dbt_provenance.analysis.why.detect import Changes
from dbt_provenance.analysis.why.drill_down import drill_down
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.habits import habits
from dbt_provenance.analysis.why.lost_keys import lost_keys
from dbt_provenance.analysis.why.rank import rank
from dbt_provenance.analysis.why.scope import with_upstream
from dbt_provenance.analysis.why.segment import look_at_data
from dbt_provenance.analysis.why.undoing import try_edits
from dbt_provenance.analysis.why.word import reconsidered, word
from dbt_provenance.errors import ProvenanceError, UnknownNameError
from dbt_provenance.graph.figures import Past
from dbt_provenance.graph.graph import Graph, Place, spelling
from dbt_provenance.graph.names import Names
from dbt_provenance.store.figure_reader import FigureReader
from dbt_provenance.store.store import Store
from dbt_provenance.store.warehouse import Warehouse
from dbt_provenance.tracing.project.query import dialect_of
from dbt_provenance.words import listed


def why(
    store: Store,
    graph: Graph,
    name: str,
    since: str | None = None,
    *,
    as_of: datetime | None = None,
    seconds_for_data: int = 0,
) -> Explanation:
    """Why a dataset or column changed. `since` names a good run, by its id or by a time.

    With `seconds_for_data` it reads the user's tables for that long at most. The answer may then hold their
    values, so it is only for a person who asks with their own credentials, and must not be stored or sent on.
    With `as_of`, give the graph of that moment.
    """
    place = _resolve(store, graph, name)
    return why_at(store, graph, place, since, as_of=as_of, seconds_for_data=seconds_for_data)


def why_at(
    store: Store,
    graph: Graph,
    place: Place,
    since: str | None = None,
    *,
    as_of: datetime | None = None,
    seconds_for_data: int = 0,
) -> Explanation:
    node = graph.nodes[place.node]
    if node.kind == "test":
        raise ProvenanceError(f"{node.name} is a test. Ask about the model or the column that it tests.")
    if node.is_ephemeral:
        readers = listed([graph.label(Place(one)) for one in graph.children(node.id)])
        advice = f" Ask about a model that reads it: {readers}." if readers else ""
        what = (
            "a function, so it holds no rows"
            if node.kind == "function"
            else "ephemeral, so it is never built"
        )
        raise ProvenanceError(f"{node.name} is {what}.{advice}")
    sources = [one.id for one in graph.nodes.values() if one.kind in ("source", "seed")]
    past = FigureReader(store, node.id, since, as_of).past(with_upstream(graph, node.id), sources)
    past = replace(past, dialect=dialect_of(store.warehouse.adapter_type))
    if not seconds_for_data:
        return explain(graph, past, place)
    with store.warehouse.time_limit(seconds_for_data):
        return explain(graph, past, place, store.warehouse)


def explain(graph: Graph, past: Past, target: Place, warehouse: Warehouse | None = None) -> Explanation:
    """The likely causes of a change in a dataset or a column. Without a warehouse, from the record alone."""
    facts = Facts(graph, past, target)
    changes = Changes(facts)
    suspects = rank(facts, changes)
    if not warehouse:
        return word(facts, changes, suspects, {})
    tried = try_edits(facts, suspects, changes.findings, warehouse)
    harmless = {edit for edit, sight in tried.items() if sight.is_refuted}
    excuses = habits(facts, suspects, warehouse)
    if harmless or excuses:
        kept = (one for one in changes.findings if one not in harmless)
        changes.findings = [replace(one, excuse=excuses[one]) if one in excuses else one for one in kept]
        suspects = rank(facts, changes)
    sights = tried | look_at_data(facts, [one for one in suspects if not one.is_inherited], warehouse)
    if all(one.is_inherited for one in suspects):
        lost = lost_keys(facts, changes, warehouse)
        suspects, sights = [*suspects, *lost], sights | {one.finding: lost[one] for one in lost}
    is_open = all(one.confidence == "low" for one in reconsidered(suspects, sights))
    if is_open and (found := drill_down(facts, warehouse)):
        changes.findings[:0] = found
        suspects, sights = rank(facts, changes), sights | found
    return word(facts, changes, suspects, sights)


def _resolve(store: Store, graph: Graph, name: str) -> Place:
    """A column that has gone can be asked about too."""
    names = Names(graph)
    try:
        return names.place(name)
    except UnknownNameError as unknown:
        dataset, _, column = name.rpartition(".")
        try:
            node_id = names.node(dataset)
        except ProvenanceError:
            raise unknown from None
        versions = FigureReader(store, node_id).schemas([node_id]).get(node_id, ())
        earlier = {one for version in versions for one in version.types}
        if found := spelling(column, earlier):
            return Place(node_id, found)
        raise
