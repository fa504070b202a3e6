"""What the data adds to the record, on DuckDB."""

from dataclasses import replace

from benchmarks.why.faults import Fault
from benchmarks.why.simulation import Simulation
from benchmarks.why.worlds import Fact, Model, World
from dbt_provenance.analysis.why import explain
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.measurements import bucket_of

CHANNELS = {"channel": {"web": 1, "app": 1, "till": 1}}


def two_sides():
    """Orders and their payments, which are joined on a key that both gain with each load."""
    facts = [
        Fact(name, "lookup", 300, 0, 1, 0, CHANNELS, "100 + 50 * {u}", 0) for name in ("orders", "payments")
    ]
    sql = "select o.loaded_at, p.amount from {orders} as o join {payments} as p on p.id = o.id"
    world = World(
        0, facts, {"lookup": 10}, models={"sales": Model("sales", "table", sql, ("orders", "payments"))}
    )
    load = world.load
    # Both get the same rows.
    world.load = lambda fact, day: load(replace(facts[0], next_id=(day + 20) * 1000), day)
    return Simulation(world, sees_gaps=False)


def answer_after(fault, days=(False, False, False, True)):
    simulation = two_sides()
    for is_bad in days:
        simulation.load(fault if is_bad else None)
        simulation.run()
    return explain(simulation.graph(), simulation.past(), Place("sales", "amount"), simulation)


def test_only_the_side_whose_keys_changed_is_a_cause():
    shifted = "select * replace (id + 9000000 * (channel = 'app')::int as id) from loaded"
    for origin in ("orders", "payments"):
        [cause] = answer_after(Fault("", origin, shifted)).causes
        assert (cause.node, cause.column, cause.confidence) == (origin, "id", "high")
        assert str(cause.segment) == "channel = 'app'"


def test_neither_side_is_sure_if_the_keys_look_as_before():
    shifted = "select * replace (id + 500 * (channel = 'app')::int as id) from loaded"
    causes = answer_after(Fault("", "payments", shifted)).causes
    assert {(one.node, one.confidence) for one in causes} == {("orders", "low"), ("payments", "low")}


def test_a_new_value_that_shares_a_bucket_is_in_the_segment():
    words = [f"new {number}" for number in range(200)]
    sharing = next(one for one in words if bucket_of(one) == bucket_of("web"))
    alone = next(one for one in words if bucket_of(one) not in map(bucket_of, CHANNELS["channel"]))
    renamed = f"case when id % 4 = 0 then '{sharing}' when id % 4 = 1 then '{alone}' else channel end"
    simulation = two_sides()
    simulation.world.models["sales"].sql = "select p.channel as amount from {payments} as p"
    for day in range(5):
        # With no time and no first key, nothing tells the new rows from the old.
        changed = f"null as id, null as loaded_at, {renamed if day == 4 else 'channel'} as channel"
        simulation.load(Fault("", "payments", f"select * replace ({changed}) from loaded"))
        simulation.run()
    [cause] = explain(simulation.graph(), simulation.past(), Place("sales", "amount"), simulation).causes
    assert set(cause.segment.values) == {sharing, alone}
