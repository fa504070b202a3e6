"""A gross fault is followed to every number that it changes, whatever SQL lies between."""

import pytest

from benchmarks.why.faults import Fault
from benchmarks.why.shapes import trials
from benchmarks.why.simulation import Simulation
from benchmarks.why.worlds import Fact, World, add_model
from dbt_provenance.analysis.why import explain
from dbt_provenance.graph.graph import Place

SUMMED = "select lookup_id, sum(amount) as amount from {orders} group by 1"
BY_KEY = "select l.id, l.cost, s.amount from {lookup} as l left join {summed} as s on s.lookup_id = l.id"


@pytest.mark.parametrize("seed", [6, 10, 87, 162, 164], ids="seed {}".format)
def test_through_random_chains_of_sql(seed):
    done = list(trials(seed))
    assert len(done) > 5
    assert [(one.fault.origin, one.fault.name) for one in done if not one.is_right] == []


def answer_after(load, column="amount", summed=SUMMED):
    orders = Fact("orders", "lookup", 300, 0, 1, 0, {"channel": {"web": 1}}, "100 + 50 * {u}", 0)
    world = World(0, [orders], {"lookup": 30})
    add_model(world, "summed", "view", summed)
    add_model(world, "by_key", "table", BY_KEY)
    simulation = Simulation(world)
    for day in range(5):
        simulation.load(Fault("", "orders", load) if day == 4 else None)
        simulation.run()
    return explain(simulation.graph(), simulation.past(), Place("by_key", column))


def causes_after(*arguments, **options):
    return [(one.node, one.kind) for one in answer_after(*arguments, **options).causes]


def test_copies_reach_the_sums_of_a_view_that_is_looked_up():
    assert causes_after("from loaded union all from loaded") == [("orders", "duplicates")]


def test_lost_rows_reach_the_other_side_s_columns_only_where_a_row_has_several_matches():
    lost = "from loaded where false"
    assert causes_after(lost, "cost") == []
    assert causes_after(lost, "cost", "select lookup_id, amount from {orders}") == [("orders", "stale")]


def test_a_total_that_stands_still_is_what_new_rows_with_no_match_look_like():
    unmatched = "select * replace (id as lookup_id) from loaded"
    assert causes_after(unmatched) == [("orders", "value_shift")]


RENAMED = "select * replace ('new' as channel) from loaded"
REGROUPED = "select lookup_id, sum(amount) as amount from (select distinct * from {orders}) group by 1"


def test_a_column_that_only_regroups_rows_on_the_way_is_no_cause_without_an_effect():
    answer = answer_after(RENAMED, summed=REGROUPED)
    assert (answer.causes, answer.summary[:18]) == ((), "No cause was found")
    assert "channel" in answer.notes[0]
    assert causes_after(RENAMED.replace("'new'", "null"), summed=REGROUPED) == [("orders", "nulls")]
    assert causes_after(RENAMED, summed=SUMMED.replace("group", "where channel = 'web' group")) == [
        ("orders", "value_shift")
    ]
