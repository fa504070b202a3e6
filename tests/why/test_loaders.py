"""Sources whose loader rewrites old rows, or drops them. The product's own macros measure them."""

from dataclasses import dataclass

import pytest

from benchmarks.why.simulation import Simulation
from benchmarks.why.worlds import START, Model, World
from dbt_provenance.analysis.why import explain
from dbt_provenance.graph.graph import Place

DEALS = """
    select md5(n::text) as id, ['new', 'renewal', 'upsell'][1 + n % 3] as kind, 10.0::double as chance,
      n // 3 % 4 as store_id, false as is_closed,
      100 + n * 7919 % 900 as amount, {today} as created_at, {today} as synced_at
    from range({day} * 300, {day} * 300 + 300) as numbers (n)
"""
ADVANCE = """
    update deals set chance = chance + 30, is_closed = chance > 50, synced_at = {today}
    where not is_closed and md5(id || {day}) < '8'
"""
ROLL = "delete from deals where created_at <= {today} - interval 20 day"
OF_THE_LOAD = "synced_at = {today}"


def on(day, sql):
    return sql.format(day=day, today=f"(timestamp '{START:%F} 03:00' + to_days({day - 21}))")


@dataclass
class Pipeline(World):
    loader: str = ""

    def creation(self):
        days = [on(day, f"{self.loader}; insert into deals {DEALS}") for day in range(1, 21)]
        return [f"create table deals as {on(0, DEALS)}", *days]


def play(loader, fault="", days=4, last_loader=None):
    """The simulation after some days. `fault` is done after the last load."""
    sql = "select id, is_closed, amount * chance as value from {deals}"
    models = {"forecast": Model("forecast", "table", sql, ("deals",))}
    simulation = Simulation(Pipeline(0, lookups={"deals": 0}, models=models, loader=loader))
    for day in range(21, 21 + days):
        is_last = day == 20 + days
        steps = [last_loader if is_last and last_loader else loader, f"insert into deals {DEALS}"]
        simulation.database.execute(on(day, ";".join(steps + [fault] * is_last)))
        simulation.load()
        simulation.run()
    return simulation


def why(simulation):
    return explain(simulation.graph(), simulation.past(), Place("forecast", "value"), simulation)


@pytest.mark.parametrize("loader", [ADVANCE, ROLL])
@pytest.mark.parametrize("days", [2, 3, 8])
def test_its_ordinary_work_is_no_cause(loader, days):
    answer = why(play(loader, days=days))
    assert (answer.status, answer.causes) == ("healthy", ())


@pytest.mark.parametrize("loader", [ADVANCE, ROLL])
@pytest.mark.parametrize(("change", "kind"), [("null", "nulls"), ("amount * 100", "value_shift")])
def test_a_bad_load_is_found_with_all_of_its_rows(loader, change, kind):
    is_bad = f"{OF_THE_LOAD} and kind = 'renewal'"
    simulation = play(loader, f"update deals set amount = {change} where {is_bad}")
    cause = why(simulation).causes[0]
    assert (cause.node, cause.column, cause.kind) == ("deals", "amount", kind)
    assert str(cause.segment) == "kind = 'renewal'"
    assert "new or changed rows" in cause.evidence
    assert simulation.query(cause.query) == simulation.query(on(24, f"select * from deals where {is_bad}"))


def test_a_change_to_many_old_rows_is_not_held_against_those_that_were_left_alone():
    closing = "update deals set is_closed = true, synced_at = {today} where kind = 'upsell' and not is_closed"
    simulation = play(ADVANCE, closing)
    answer = explain(simulation.graph(), simulation.past(), Place("forecast", "is_closed"), simulation)
    assert str(answer.causes[0].segment) == "kind = 'upsell'"


def test_updates_that_stop_are_found():
    causes = why(play(ADVANCE, days=5, last_loader="select 1")).causes
    assert {one.node for one in causes} == {"deals"}
    assert any(one.evidence.startswith("deals got 300 new or changed rows (usually") for one in causes)


def test_a_sync_of_every_row_is_no_load():
    assert why(play(ADVANCE, "update deals set synced_at = {today}")).causes == ()


def test_a_source_that_only_gains_rows_is_scanned_once():
    last = play("select 1").past().measurements["deals"][-1]
    assert (last.load.column, last.load.rows, last.load.columns) == ("synced_at", 300, {})


@pytest.mark.parametrize("loader", [ADVANCE, "select 1"])
def test_a_numbered_reference_with_few_values_is_a_category(loader):
    cause = why(play(loader, "delete from deals where store_id = 1 and created_at = {today}")).causes[0]
    assert (cause.node, str(cause.segment)) == ("deals", "store_id = 1")


def play_with_column(sql, name, data_type, value):
    """Four days on which new rows get a further column. `{day}` in its `value` is 24 on the last."""
    models = {"forecast": Model("forecast", "table", sql, ("deals",))}
    simulation = Simulation(Pipeline(0, lookups={"deals": 0}, models=models))
    simulation.database.execute(f"alter table deals add column {name} {data_type}")
    for day in range(21, 25):
        simulation.database.execute(on(day, f"insert into deals by name {DEALS}"))
        simulation.database.execute(on(day, f"update deals set {name} = {value} where {name} is null"))
        simulation.load()
        simulation.run()
    return simulation


def test_a_number_that_is_parsed_from_text_is_traced_to_that_text():
    sql = "select kind, cast(price as double) as value from {deals}"
    price = "amount / 8 * case when {day} = 24 and kind = 'renewal' then 100 else 1 end"
    simulation = play_with_column(sql, "price", "text", price)
    [cause] = why(simulation).causes
    assert (cause.node, cause.column, cause.confidence) == ("deals", "price", "medium")


@pytest.mark.parametrize(("loader", "days"), [("", 2), (ROLL, 3)])
def test_copies_are_seen_where_no_one_column_is_the_key(loader, days, monkeypatch):
    lines = DEALS.replace("md5(n::text) as id", "md5((n // 2)::text) as id")
    monkeypatch.setitem(globals(), "DEALS", lines)
    assert why(play(loader, days=days)).causes == ()
    again = "insert into deals select * replace (synced_at + interval 1 minute as synced_at) from deals"
    [cause] = why(play(loader, f"{again} where {OF_THE_LOAD}", days=days)).causes
    assert (cause.node, cause.column, cause.kind) == ("deals", None, "duplicates")
    assert "are copies of others" in cause.evidence
    [cause] = why(play(loader, f"{again} where {OF_THE_LOAD} and kind = 'renewal'", days=days)).causes
    assert str(cause.segment) == "kind = 'renewal'"


def test_a_duration_is_traced_to_its_two_times():
    sql = "select kind, created_at, epoch(synced_at) - epoch(created_at) as value from {deals}"
    simulation = Simulation(
        Pipeline(0, lookups={"deals": 0}, models={"forecast": Model("forecast", "table", sql, ("deals",))})
    )
    earlier = "update deals set created_at = created_at - to_minutes((30 + amount % 9) * {}) where {}"
    simulation.database.execute(earlier.format(1, "true"))
    for day in range(21, 25):
        simulation.database.execute(on(day, f"insert into deals {DEALS}"))
        times = f"case when {day} = 24 and kind = 'renewal' then 4 else 1 end"
        simulation.database.execute(earlier.format(times, "created_at = synced_at"))
        simulation.load()
        simulation.run()
    [cause] = why(simulation).causes
    assert (cause.node, cause.confidence, str(cause.segment)) == ("deals", "medium", "kind = 'renewal'")


def test_a_change_of_unit_in_some_rows_is_not_taken_for_a_smaller_one_in_all():
    simulation = play(
        ADVANCE, f"update deals set amount = amount * 100 where {OF_THE_LOAD} and md5(id) < '8'"
    )
    assert "change of unit" not in why(simulation).causes[0].evidence


@pytest.mark.parametrize("is_staffed", [True, False])
def test_a_queue_that_piles_up_on_a_new_day_of_the_week_is_no_cause(is_staffed, monkeypatch):
    """Each day's last deals get their amount the next day, and on one day most of them do."""
    waiting = "case when n % 300 < 280 then 100 + n * 7919 % 900 end as amount"
    monkeypatch.setitem(globals(), "DEALS", DEALS.replace("100 + n * 7919 % 900 as amount", waiting))
    fill = "update deals set amount = 500, synced_at = {today} where amount is null"
    idle = "update deals set amount = null where created_at = {today} and md5(id) < 'a'"
    assert why(play(fill, "select 1" if is_staffed else idle)).causes == ()


@pytest.mark.parametrize(
    ("rows", "days", "causes"),
    [("store_id = 1", 9, [("deals", "amount")]), ("amount = 100", 9, []), ("store_id = 1", 5, [])],
)
def test_old_rows_that_change_with_no_load_count_if_that_is_new_and_they_are_many(rows, days, causes):
    answer = why(
        play(ADVANCE.replace("'8'", "'1'"), f"update deals set amount = amount * 1.3 where {rows}", days)
    )
    found = [one for one in answer.causes if "old rows" in one.evidence]
    assert [(one.node, one.column) for one in found] == causes
    assert not any(one.query for one in found)


def test_a_new_whole_number_is_traced_from_the_model_that_makes_a_code_of_it():
    sql = "select cast(ledger as text) as account, case when ledger in (4100, 4200) then amount end as value"
    ledger = "case when kind <> 'renewal' then 4100 when {day} = 24 then 4250 else 4200 end"
    simulation = play_with_column(sql + " from {deals}", "ledger", "int", ledger)
    [cause] = explain(simulation.graph(), simulation.past(), Place("forecast"), simulation).causes
    assert (cause.node, cause.column, str(cause.segment)) == ("deals", "ledger", "account = '4250'")


def test_copies_are_placed_by_the_loader_s_time_where_the_business_date_lags(monkeypatch):
    lines = DEALS.replace("md5(n::text) as id", "md5((n // 2)::text) as id")
    late = f"select * replace (created_at - to_days((hash(id) % 5)::int) as created_at) from ({lines})"
    monkeypatch.setitem(globals(), "DEALS", late)
    simulation = play(ADVANCE, f"insert into deals select * from ({late}) where kind = 'renewal'")
    [cause] = why(simulation).causes
    copied = simulation.query("select id from deals group by id having count(*) > 2")
    assert {one["id"] for one in simulation.query(cause.query)} >= {one["id"] for one in copied} > set()
