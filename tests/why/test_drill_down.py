"""Changes that are diluted in a table's sketches, after 30 days of rows and just three runs."""

from dataclasses import replace

import pytest

from benchmarks.why.simulation import Simulation
from benchmarks.why.worlds import START, Model, World
from dbt_provenance.analysis.why import explain
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.graph.project import ColumnDoc

LOAD = """
    select md5(n::text) as id, 'shop ' || hash(n) % 12 as shop,
      ['card', 'paypal', 'cash'][1 + (hash(n + 1) % 3)::int] as method,
      case when hash(n + 2) % 10 = 0 then 'failed' else 'paid' end as outcome,
      case when hash(n + 3) % 5 > 0 then exp(2 + hash(n + 4) % 1000 / 400 + hash({day}) % 10 / 40)
      end as amount,
      timestamp '{start:%F}' + to_days({day} - 2) + to_seconds(n % 1000 * 86) as paid_at
    from range(({day} + 50) * 1000, ({day} + 51) * 1000) as numbers (n)
"""
TAKINGS = (
    "select paid_at::date as day, sum(amount) as amount from {payments} where outcome = 'paid' group by 1"
)
NEWEST = "paid_at::date = (select max(paid_at::date) from payments)"
SHOP = "shop = 'shop 3'"


def load(day):
    return LOAD.format(day=day, start=START)


class Shops(World):
    def creation(self):
        return ["create table payments as " + " union all ".join(map(load, range(-29, 1)))]


def play(fault="select 1", each_day="select 1", bad_days=1):
    """The last of three loads is `loaded` when `fault` is done, and each one is for `each_day`."""
    models = {"takings": Model("takings", "table", TAKINGS, ("payments",))}
    simulation = Simulation(Shops(0, lookups={"payments": 0}, models=models))
    for day in (1, 2, 3):
        simulation.database.execute(f"""
            create or replace temporary table loaded as {load(day)};
            {each_day}; {fault if day > 3 - bad_days else "select 1"};
            insert into payments from loaded""")
        simulation.load()
        simulation.run()
    return simulation


def why(simulation, reads_data=True, past=None):
    place = Place("takings", "amount")
    return explain(simulation.graph(), past or simulation.past(), place, simulation if reads_data else None)


@pytest.mark.parametrize(
    ("change", "days", "kind", "said"),
    [
        ("amount * 2.5", 1, "value_shift", "the typical amount rose from"),
        ("amount / 2", 2, "value_shift", "the typical amount fell from"),
        ("null", 1, "nulls", "amount is null in 100% of"),
    ],
)
def test_a_change_in_one_shop_is_found_in_the_rows(change, days, kind, said):
    simulation = play(f"update loaded set amount = {change} where {SHOP}", bad_days=days)
    assert why(simulation, reads_data=False).causes == ()
    [cause] = why(simulation).causes
    assert (cause.node, cause.column, cause.kind, str(cause.segment)) == ("payments", "amount", kind, SHOP)
    assert (cause.run.id, cause.evidence.startswith(f"in payments where {SHOP}, {said}")) == (
        f"run{3 - days}",
        True,
    )
    newest = f"paid_at::date > (select max(paid_at::date) - {days} from payments)"
    bad = simulation.query(f"select * from payments where {SHOP} and {newest}")
    found = simulation.query(cause.query)
    assert all(one in bad for one in found) and len(found) > 0.9 * len(bad)


def test_a_healthy_day_has_none():
    assert why(play()).summary.startswith("Nothing is wrong")


def test_nor_has_one_whose_newest_rows_always_differ():
    """One shop's amounts are filled in a day late."""
    late = f"""
        update payments set amount = exp(2 + hash(id) % 1000 / 400) where amount is null and hash(id) % 5 > 0
          and {SHOP} and {NEWEST};
        update loaded set amount = null where {SHOP}"""
    assert why(play(each_day=late)).causes == ()


def test_nor_has_one_whose_newest_day_holds_the_rows_that_were_written_again():
    again = "update payments set paid_at = paid_at + interval 1 day where hash(id) % 4 > 0 and " + NEWEST
    assert why(play(each_day=again)).causes == ()


def test_a_load_that_is_short_is_seen_before_the_record_knows_any():
    simulation = play("delete from loaded where hash(id) % 2 = 0")
    assert why(simulation, reads_data=False).causes == ()
    [cause] = why(simulation).causes
    assert (cause.node, cause.kind, cause.segment, cause.query) == ("payments", "volume", None, None)


@pytest.mark.parametrize("column", ["amount", "paid_at", "shop"])
def test_a_column_that_was_tagged_since_the_run_is_not_read(column):
    simulation = play(f"update loaded set amount = amount * 2.5 where {SHOP}")
    graph = simulation.graph()
    nodes = {
        **graph.nodes,
        "payments": replace(graph.nodes["payments"], columns={column: ColumnDoc(column, tags=("pii",))}),
    }
    tagged = Graph(nodes, graph.edges, graph.schemas, graph.lineage)
    assert explain(tagged, simulation.past(), Place("takings", "amount"), simulation).causes == ()


def test_neither_an_old_nan_nor_a_later_load_changes_the_answer():
    simulation = play(f"update loaded set amount = amount * 2.5 where {SHOP}")
    rows = simulation.query(why(simulation).causes[0].query)
    simulation.database.execute(f"""
        update payments set amount = 'nan'
        where id = (select min(id) from payments where paid_at < '2024-12-30');
        insert into payments select * replace (paid_at + interval 2 hour as paid_at) from ({load(4)})""")
    assert simulation.query(why(simulation).causes[0].query) == rows


def test_a_time_that_stands_for_none_tells_no_days():
    unset = "update payments set paid_at = '0001-01-01'; update loaded set paid_at = '0001-01-01'"
    assert why(play(each_day=unset)).causes == ()


def test_what_came_before_a_good_run_is_no_cause():
    simulation = play(f"update loaded set amount = amount * 2.5 where {SHOP}", bad_days=2)
    assert why(simulation, past=replace(simulation.past(), since=1)).causes == ()


@pytest.mark.parametrize(
    ("value", "segment"),
    [
        ("failed", "method = 'paypal' and outcome = 'failed'"),
        ("held", "outcome = 'held' and method = 'paypal'"),
    ],
)
def test_a_category_that_rose_names_where_it_did(value, segment):
    simulation = play(f"update loaded set outcome = '{value}' where method = 'paypal' and outcome = 'paid'")
    cause = why(simulation).causes[0]
    assert (cause.column, str(cause.segment)) == ("outcome", segment)
    assert set(cause.to_dict()["segment"]["within"]) == {"column", "values"}
    assert {(one["method"], one["outcome"]) for one in simulation.query(cause.query)} == {("paypal", value)}
