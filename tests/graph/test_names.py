import pytest

from dbt_provenance.errors import AmbiguousNameError, ProvenanceError, UnknownNameError
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.names import resolve, resolve_node
from dbt_provenance.graph.project import Relation
from tests.graph.builders import GraphBuilder

ORDERS, SOURCE = "model.shop.orders", "source.shop.raw.orders"


@pytest.fixture(scope="module")
def graph():
    builder = GraphBuilder()
    builder.node(ORDERS, "model", name="orders", relation=Relation("db", "marts", "fct_orders"))
    builder.node(SOURCE, "source", name="raw.orders", relation=Relation("db", "landing", "orders"))
    builder.node("metric.shop.orders", "metric", name="orders")
    builder.node("exposure.shop.board", "exposure", name="board")
    builder.node("model.shop.dates", "model", name="dates")
    builder.node("model.utils.dates", "model", name="dates", package="utils")
    for version in (1, 2):
        details = {"version": version, "latest_version": 2}
        builder.node(f"model.shop.people.v{version}", "model", name=f"people_v{version}", details=details)
    builder.schemas[ORDERS] = dict.fromkeys(["amount", "Id", "id", "a.b", "Größe"], "int")
    builder.schemas[SOURCE] = {"AMOUNT": "int"}
    return builder.build()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("orders", (ORDERS,)),
        (" ORDERS ", (ORDERS,)),
        (ORDERS, (ORDERS,)),
        ("db.marts.fct_orders", (ORDERS,)),
        ('"db"."marts"."fct_orders"."amount"', (ORDERS, "amount")),
        ("marts.fct_orders.amount", (ORDERS, "amount")),
        ("fct_orders", (ORDERS,)),
        (f"{ORDERS}.Id", (ORDERS, "Id")),
        ("orders.a.b", (ORDERS, "a.b")),
        ("orders.größe", (ORDERS, "Größe")),
        ("raw.orders", (SOURCE,)),
        ("raw.orders.amount", (SOURCE, "AMOUNT")),
        ("board", ("exposure.shop.board",)),
        ("utils.dates", ("model.utils.dates",)),
        ("people", ("model.shop.people.v2",)),
        ("people.v1", ("model.shop.people.v1",)),
    ],
)
def test_every_way_to_name_a_place(graph, name, expected):
    assert resolve(graph, name) == Place(*expected)


@pytest.mark.parametrize(
    ("name", "suggestion"),
    [
        ("ordres", "orders"),
        ("orders.amont", "amount"),
        ("ordres.amount", "orders"),
        ("raw.order", "raw.orders"),
    ],
)
def test_a_mistyped_name_gets_suggestions(graph, name, suggestion):
    with pytest.raises(UnknownNameError) as caught:
        resolve(graph, name)
    assert caught.value.suggestions[0] == suggestion


@pytest.mark.parametrize("name", ["dates", "orders.ID"])
def test_an_ambiguous_name_lists_candidates_that_each_resolve(graph, name):
    with pytest.raises(AmbiguousNameError) as caught:
        resolve(graph, name)
    assert len({resolve(graph, candidate) for candidate in caught.value.candidates}) == 2


@pytest.mark.parametrize("name", ["", ".", "orders.", "x." * 5000])
def test_nonsense_is_refused(graph, name):
    with pytest.raises(ProvenanceError):
        resolve(graph, name)


def test_a_column_is_refused_where_a_node_is_needed(graph):
    with pytest.raises(ProvenanceError, match="is a column"):
        resolve_node(graph, "orders.amount")
