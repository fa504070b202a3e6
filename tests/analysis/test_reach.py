import json

import pytest

from dbt_provenance.analysis.reach import MAX_PATH_IN_JSON, impact, upstream
from dbt_provenance.graph.graph import Edge
from dbt_provenance.graph.project import Relation
from tests.graph.builders import GraphBuilder, place


@pytest.fixture
def shop():
    return (
        GraphBuilder()
        .source("raw", "id", "amount", "status", "note")
        .add("stg", {"id": "raw.id", "amount": "upper:raw.amount", "status": "raw.status"})
        .add("paid", {"id": "stg.id"}, rows="where:stg.status", owners=("finance",))
        .add("totals", {"total": "sum:stg.amount", "n": ""})
        .add("below_paid", {"n": ""}, parents=["paid"])
        .add("below_totals", {"n": "totals.n"})
    )


def columns(reach):
    return {one.node.id: list(one.columns) for one in reach.nodes}


def test_a_value_reaches_only_what_is_computed_from_it(shop):
    assert columns(impact(shop.build(), place("raw.amount"))) == {"stg": ["amount"], "totals": ["total"]}


def test_a_filter_reaches_its_model_and_all_below(shop):
    reach = impact(shop.build(), place("raw.status"))
    assert [(one.node.id, one.whole) for one in reach.nodes] == [
        ("stg", False),
        ("paid", True),
        ("below_paid", True),
    ]
    assert [step.effect for step in reach.nodes[-1].arrival.path] == ["value", "rows", "dataset"]
    assert reach.owners == {"finance": ["paid"]}
    assert reach.selector == "stg paid below_paid"


def test_an_unread_column_reaches_nothing_and_its_selector_is_not_empty(shop):
    reach = impact(shop.build(), place("raw.note"))
    assert (reach.nodes, reach.selector) == ((), "source:raw")


def test_a_dataset_reaches_every_descendant_with_the_columns_that_it_feeds(shop):
    assert columns(impact(shop.build(), place("stg"))) == {
        "paid": ["id"],
        "totals": ["total"],
        "below_paid": [],
        "below_totals": [],
    }


@pytest.mark.parametrize(("depth", "nodes"), [(0, []), (1, ["stg"]), (2, ["stg", "paid"])])
def test_depth_counts_hops(shop, depth, nodes):
    assert impact(shop.build(), place("raw.status"), depth).node_ids == nodes


def test_unresolved_lineage_may_be_affected_unless_a_proven_path_exists(shop):
    shop.add("opaque", {}, status="unresolved", parents=["stg"])
    shop.add("below", {"n": ""}, parents=["opaque"])
    shop.add("both", {"total": "totals.total"}, parents=["opaque"])
    reach = impact(shop.build(), place("stg.amount"))
    certain = {one.node.id: one.certain for one in reach.nodes}
    assert certain == {"totals": True, "opaque": False, "below": False, "both": True}


def test_a_column_that_is_only_named_breaks_that_model_alone(shop):
    shop.add("wasteful", {"id": "raw.id"}, reads=["raw.note"]).add("below", {"id": "wasteful.id"})
    [reached] = impact(shop.build(), place("raw.note")).nodes
    assert (reached.node.id, reached.whole, reached.steps[0].effect) == ("wasteful", False, "named")


def test_tests_follow_the_columns_that_they_name(shop):
    on_stg = {"attached_node": "stg"}
    shop.node("unique_id", "test", parents=("stg",), details={**on_stg, "column": "ID"})
    shop.node("positive", "test", parents=("stg",), details={**on_stg, "column": "amount"})
    shop.node("singular", "test", parents=("stg",))
    refers = {"attached_node": "paid", "column": "amount", "arguments": {"to": "ref('stg')", "field": "id"}}
    shop.node("refers", "test", parents=("paid", "stg"), details=refers)

    def tests(name):
        reach = impact(shop.build(), place(name), depth=1)
        return {one.node.id: one.certain for one in reach.nodes if one.node.kind == "test"}

    assert tests("stg.id") == {"unique_id": True, "refers": True, "singular": False}
    assert tests("stg.amount") == {"positive": True, "singular": False}


def test_metrics_follow_their_measures_and_filters(shop):
    elements = {"measures": {"revenue": "amount * 2", "orders": "1"}, "dimensions": {"state": "status"}}
    shop.node("semantic", "semantic_model", parents=("stg",), details=elements)
    shop.node("revenue", "metric", parents=("semantic",), details={"measures": ["revenue"]})
    filtered = {"measures": ["orders"], "filters": ["{{ Dimension('order__state') }} = 'paid'"]}
    shop.node("paid_orders", "metric", parents=("semantic",), details=filtered)
    shop.node("board", "exposure", parents=("revenue",))
    graph = shop.build()
    assert impact(graph, place("stg.amount")).node_ids == ["semantic", "totals", "revenue", "board"]
    assert {"paid_orders", "revenue"} & set(impact(graph, place("stg.status")).node_ids) == {"paid_orders"}


def test_upstream_follows_values_and_on_request_rows(shop):
    graph = shop.build()
    assert columns(upstream(graph, place("paid.id"))) == {"raw": ["id"], "stg": ["id"]}
    with_rows = {"raw": ["id", "status"], "stg": ["id", "status"]}
    assert columns(upstream(graph, place("paid.id"), rows=True)) == with_rows
    assert upstream(graph, place("below_paid")).node_ids == ["raw", "stg", "paid"]


def test_upstream_of_an_untraced_column_is_uncertain(shop):
    shop.add("opaque", {}, status="unresolved", parents=["stg"]).add("below", {"x": "opaque.x"})
    reach = upstream(shop.build(), place("below.x"))
    assert {one.node.id: one.certain for one in reach.nodes} == {"raw": False, "stg": False, "opaque": True}


def test_cycles_end():
    graph = GraphBuilder().add("a", {"x": "b.x a.x"}).add("b", {"x": "a.x"}, rows="join:a.x").build()
    assert impact(graph, place("a")).node_ids == upstream(graph, place("a.x")).node_ids == ["b"]
    assert set(impact(graph, place("a.x")).node_ids) == {"a", "b"}


def test_a_chain_deeper_than_the_stack():
    builder = GraphBuilder().source("m0", "x")
    for index in range(1, 3000):
        builder.add(f"m{index}", {"x": f"m{index - 1}.x"})
    nodes = json.loads(json.dumps(impact(builder.build(), place("m0.x")).to_dict()))["nodes"]
    assert [one["node"] for one in nodes] == [f"m{index}" for index in range(1, 3000)]
    assert len(nodes[MAX_PATH_IN_JSON - 1]["path"]) == MAX_PATH_IN_JSON + 1
    assert nodes[-1]["path"] is None


def test_case_is_ignored_unless_a_dataset_has_both_spellings():
    builder = GraphBuilder().source("raw", "Id", "id", "NAME")
    graph = builder.add("m", {"upper": "raw.Id", "lower": "raw.id", "name": "raw.name"}).build()
    assert columns(impact(graph, place("raw.Id"))) == {"m": ["upper"]}
    assert columns(impact(graph, place("raw.NAME"))) == {"m": ["name"]}
    assert columns(upstream(graph, place("m.NAME"))) == {"raw": ["NAME"]}


def test_a_source_over_a_seed_joins_the_two():
    builder = GraphBuilder().node("seed", "seed", relation=Relation("db", "s", "raw")).source("raw", "id")
    graph = builder.add("m", {"id": "raw.id"}).build()
    assert columns(impact(graph, place("seed.id"))) == {"raw": ["id"], "m": ["id"]}
    assert upstream(graph, place("m.id")).node_ids == ["seed", "raw"]


def test_an_ephemeral_model_reaches_those_that_inline_it(shop):
    shop.node("inlined", "model", materialization="ephemeral", parents=("stg",))
    graph = shop.add("reader", {"id": "stg.id"}, parents=["inlined"]).build()
    assert impact(graph, place("inlined")).node_ids == ["reader"]
    assert upstream(graph, place("inlined")).node_ids == ["raw", "stg"]
    assert "inlined" not in impact(graph, place("stg")).node_ids


def test_an_outside_reader_with_only_a_reported_edge_may_be_affected(shop):
    shop.node("bi.sheet", "external").edges.append(Edge("totals", "bi.sheet", "reported"))
    reach = impact(shop.build(), place("totals.total"))
    assert [(one.node.id, one.certain, one.steps[0].origin) for one in reach.nodes] == [
        ("bi.sheet", False, "reported")
    ]
    assert reach.selector == "totals"


def test_a_model_named_like_a_folder_is_selected_exactly(shop):
    graph = shop.add("other", {}, path="models/totals/other.sql").build()
    assert impact(graph, place("stg.amount")).selector == "stg totals,package:shop,file:totals.sql"
