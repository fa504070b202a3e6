"""The segment and the query, on a source whose old rows are updated as a connector would."""

import pytest

from benchmarks.why.accuracy import plant
from benchmarks.why.faults import Fault
from benchmarks.why.simulation import Simulation
from benchmarks.why.worlds import START, Fact, Model, World, add_model
from dbt_provenance.analysis.why import explain
from dbt_provenance.graph.graph import Place

LOAD = """
    select 'ch_' || md5(n::text) as id, 'cus_' || md5((n * 7 % 300)::text) as customer_id,
      case when n % 10 > 0 then 'txn_' || md5(n::text) end as receipt,
      case when n % 10 > 0 then 'paid' else 'failed' end as outcome, 'pending' as status,
      ['usd', 'eur', 'gbp'][1 + n % 3] as currency,
      (100 + n * 7919 % 900) * (1 - 2 * (n % 13 = 0)::int) as amount,
      n % 13 = 0 as is_refund, false as is_deleted, {day} as batch_id,
      today - to_seconds(80000 - n % 1000 * 70) as created, today as _fivetran_synced
    from range({day} * 1000, {day} * 1000 + 1000) as numbers (n),
      (select timestamp '{start}' + to_days({day} - 1) as today)
"""
SALES = """
    select c.*, u.city from {charges} as c left join {customers} as u on u.id = c.customer_id
    where not c.is_deleted and c.receipt is not null
"""
SPEND = """
    select customer_id, sum(amount) as amount, sum((status = 'settled')::int) as settled
    from {sales} group by 1
"""


class Shop(World):
    def creation(self):
        return [
            f"create table charges as {self.day(0)}",
            "create table customers as select 'cus_' || md5(n::text) as id, 'city ' || n % 9 as city "
            "from range(300) as numbers (n)",
        ]

    def day(self, day):
        return LOAD.format(day=day, start=f"{START:%Y-%m-%d %H:%M}")


def after(fault, column="amount"):
    """The first cause, and how many rows its query gives."""
    [cause, *_], simulation = causes_after(fault, column)
    return cause, len(simulation.query(cause.query))


def causes_after(fault, column):
    """`fault` is done after the fifth day's load."""
    models = {
        "sales": Model("sales", "table", SALES, ("charges", "customers")),
        "spend": Model("spend", "table", SPEND, ("sales",)),
    }
    shop = Shop(0, lookups={"charges": 0, "customers": 0}, models=models)
    simulation = Simulation(shop)
    for day in range(1, 6):
        simulation.load()
        simulation.database.execute(f"""
            create or replace temporary table loaded as {shop.day(day)};
            update charges
            set status = 'settled', _fivetran_synced = (select max(_fivetran_synced) from loaded)
            where status = 'pending';
            {fault if day == 5 else ""};
            insert into charges from loaded""")
        simulation.run()
    return explain(
        simulation.graph(), simulation.past(), Place("spend", column), simulation
    ).causes, simulation


@pytest.mark.parametrize(
    ("fault", "column", "segment", "rows"),
    [
        ("update loaded set amount = amount * 100 where currency = 'gbp'", "amount", "currency = 'gbp'", 334),
        ("update loaded set amount = amount * 100", "amount", None, 1000),
        ("update loaded set amount = abs(amount)", "amount", "is_refund = TRUE", 77),
        ("update charges set is_deleted = currency = 'eur'", "is_deleted", "currency = 'eur'", 1667),
        ("update loaded set receipt = substr(receipt, 5)", "receipt", None, 900),
        ("insert into loaded from loaded", "id", None, 2000),
    ],
)
def test_the_query_gives_just_the_bad_rows(fault, column, segment, rows):
    cause, found = after(fault)
    assert (cause.node, cause.column, cause.segment and str(cause.segment), found) == (
        "charges",
        column,
        segment,
        rows,
    )


def test_keys_that_stop_matching_are_found_by_a_column_that_was_not_asked_about():
    cause, found = after("update loaded set customer_id = 'cus_' || md5(customer_id) where currency = 'eur'")
    assert (cause.column, str(cause.segment), cause.confidence) == (
        "customer_id",
        "currency = 'eur'",
        "medium",
    )
    assert (cause.path, found) == (("charges", "sales", "spend"), 333)


def orders_world():
    categories = {"channel": {"web": 2, "app": 1}, "status": {"new": 2, "paid": 1, "sent": 1}}
    orders = Fact("orders", "lookup", 250, 0.05, 1, 0, categories, "100 + 50 * {u}", 0, rewritten=0.2)
    world = World(0, [orders], {"lookup": 24})
    sql = "select loaded_at::date as day, sum(amount) as amount from {orders} where loaded_at > '2020-01-01'"
    add_model(world, "daily", "table", f"{sql} and channel <> 'till' group by 1")
    return world


def after_three_bad_loads(replaced):
    """The causes, and how many of those loads' rows the first one's query leaves out."""
    simulation = Simulation(orders_world())
    plant(simulation, Fault("", ""), days=10)
    first = simulation.world.facts[0].next_id
    plant(simulation, Fault("", "orders", f"select * replace ({replaced}) from loaded"), days=3)
    causes = explain(simulation.graph(), simulation.past(), Place("daily", "amount"), simulation).causes
    return causes, len(simulation.query(f"from orders where id >= {first} except ({causes[0].query})"))


def test_rows_that_come_with_no_time_are_nulls_and_not_late():
    causes, missed = after_three_bad_loads("null as loaded_at")
    assert ([(one.kind, one.column) for one in causes], missed) == ([("nulls", "loaded_at")], 0)


def test_a_fault_that_spreads_through_rewritten_loads_is_told_from_its_first_day():
    causes, missed = after_three_bad_loads("amount * 100 as amount")
    assert (causes[0].run.id, missed) == ("run10", 0)


def test_nulls_are_not_placed_among_the_values_that_they_replaced():
    simulation = Simulation(orders_world())
    plant(simulation, Fault("", ""), days=10)
    load = "select * replace (if(channel = 'app', null, channel) as channel) from loaded"
    plant(simulation, Fault("", "orders", load), days=1)
    cause = explain(simulation.graph(), simulation.past(), Place("daily", "amount"), simulation).causes[0]
    assert (cause.kind, cause.segment) == ("nulls", None)
    assert simulation.query(cause.query) == simulation.query("from orders where channel is null")


def test_a_status_that_only_the_newest_rows_ever_have_is_no_new_value():
    renamed = "update loaded set status = 'on hold' where currency = 'gbp'"
    cause, found = after(renamed, "settled")
    assert (str(cause.segment), found) == ("status = 'on hold'", 334)


@pytest.mark.parametrize(
    ("copied", "segment"),
    [("loaded where currency = 'eur'", "currency = 'eur'"), ("charges where batch_id = 3", "batch_id = 3")],
)
def test_a_batch_is_the_segment_of_copies_only_if_nothing_else_is(copied, segment):
    assert str(after(f"insert into loaded from {copied}")[0].segment) == segment


def test_a_segment_of_the_load_must_hold_the_older_copies_too():
    old = "(from charges where batch_id = 2 and currency = 'gbp' limit 300)"
    copies = f"insert into loaded from loaded where currency = 'eur' union all {old}"
    assert str(after(copies)[0].segment) in ("currency is 'eur' or 'gbp'", "batch_id is 2 or 5")


@pytest.mark.parametrize(
    ("rows", "segment"), [("currency = 'eur'", "currency = 'eur'"), ("hash(id) % 3 = 0", None)]
)
def test_keys_whose_lack_of_a_match_a_default_hides_count_if_they_have_a_segment(rows, segment, monkeypatch):
    """Otherwise they may be new customers, whose own rows come later."""
    monkeypatch.setitem(
        globals(), "SALES", SALES.replace("u.city", "md5(coalesce(u.id, '')) as customer_key")
    )
    monkeypatch.setitem(globals(), "SPEND", "select count(distinct customer_key) as customers from {sales}")
    causes = causes_after(f"update loaded set customer_id = 'cus_' || md5(id) where {rows}", "customers")[0]
    assert [(one.column, str(one.segment)) for one in causes] == [("customer_id", segment)] * bool(segment)
