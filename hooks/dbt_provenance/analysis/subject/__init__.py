"""Where one person's data is, for an access or erasure request.

`search` spreads keys over the graph from one column's value, with `links` to say what is joined
and `probes` to ask the warehouse. `holdings` then finds the rows, there and in `copies`, and
`coverage` says where those may not be all. `plan` orders their erasure.
"""

from dbt_provenance.analysis.rows.built_sql import UnstoredValues
from dbt_provenance.analysis.rows.reading import require_supported
from dbt_provenance.analysis.subject.answer import Subject
from dbt_provenance.analysis.subject.copies import copies_of
from dbt_provenance.analysis.subject.coverage import KeyCoverage
from dbt_provenance.analysis.subject.holdings import Holdings
from dbt_provenance.analysis.subject.links import Links
from dbt_provenance.analysis.subject.plan import erasure_plan
from dbt_provenance.analysis.subject.probes import Probes
from dbt_provenance.analysis.subject.search import Search
from dbt_provenance.errors import ProvenanceError
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.store.store import Store
from dbt_provenance.store.unfinished import read_unknown_builds


def find_subject(
    store: Store, graph: Graph, start: Place, value: str, limit: int, unstored: UnstoredValues
) -> Subject:
    """`limit` bounds the rows shown of each dataset. Nothing is written."""
    warehouse = store.warehouse
    require_supported(warehouse, "subject")
    if start.column is None or graph.nodes[start.node].relation is None:
        raise ProvenanceError("Name a column of a stored dataset, such as raw.customers.email.")
    if not value.strip():
        raise ProvenanceError("The value is empty, so it identifies nobody.")
    probes = Probes(warehouse, graph)
    links = Links(store, graph, unstored)
    search = Search(graph, probes, links)
    search.run(Place(graph.builder_of(start.node) or start.node, start.column), value)
    holdings = Holdings(
        graph, probes, search, KeyCoverage(graph, probes, links, search, read_unknown_builds(store)), limit
    )
    holdings.collect(copies_of(store, graph))
    plan = erasure_plan(store.engine, graph, holdings.found, holdings.gaps)
    return Subject(start, holdings.found, holdings.clear, holdings.gaps, plan)
