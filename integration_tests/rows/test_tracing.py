"""Steps through several models, changed inputs, limits and the condition."""

import pytest

from dbt_provenance.analysis.rows.answer import TracedDataset
from dbt_provenance.errors import ProvenanceError, WarehouseError
from integration_tests.rows.bench import found

TOTALS = "select customer, sum(amount) as total from mart.paid group by 1"


@pytest.fixture(autouse=True)
def shop(bench):
    bench.source(
        "orders", "id int, customer int, amount float8", [(1, 1, 0.1), (2, 1, 0.2), (3, 2, 5), (4, 1, -1)]
    )
    bench.model("paid", "select * from mart.orders where amount > 0", kind="view")
    bench.model("totals", TOTALS)


def kinds(trace):
    return [(notice.kind, notice.node) for notice in trace.notices]


def test_one_step_or_back_to_the_sources(bench):
    assert found(bench.trace("totals", "customer = 1")) == {"paid": [1, 2]}
    trace = bench.trace("totals", "totals.customer = 1", steps=None)
    assert found(trace) == {"paid": [1, 2], "orders": [1, 2]}
    assert [(each.step, each.traced) for each in trace.inputs] == [(1, True), (2, False)]
    assert not trace.inputs_changed


def test_output_is_bounded_but_counts_and_later_steps_are_whole(bench):
    trace = bench.trace("totals", "true", steps=None, limit=1)
    assert [(len(each.rows), each.total, each.truncated) for each in trace.inputs] == [(1, 3, True)] * 2


def test_a_change_to_other_rows_is_mentioned(bench):
    bench.execute("insert into mart.orders values (5, 7, 1)")
    trace = bench.trace("totals", "customer = 1")
    assert kinds(trace) == [("inputs_changed", "totals")]
    assert "add 1 and remove 0" in trace.notices[0].message


def test_a_change_to_the_rows_asked_about_shows_their_inputs_of_now(bench):
    bench.execute("insert into mart.orders values (5, 1, 1)")
    trace = bench.trace("totals", "customer = 1")
    assert kinds(trace) == [("not_reproduced", "totals")]
    assert found(trace) == {"paid": [1, 2, 5]}


def test_a_stale_table_on_the_way_is_not_given_inputs_that_did_not_make_it(bench):
    bench.model("report", "select customer from mart.totals")
    bench.execute("update mart.orders set amount = 9 where id = 1")
    trace = bench.trace("report", "true", steps=None)
    assert kinds(trace) == [("not_reproduced", "totals")]
    assert found(trace)["orders"] == [3]


def test_tracing_stops_at_a_declined_model_and_says_so(bench):
    bench.model("first", "select * from mart.orders order by id limit 2")
    bench.model("report", "select id from mart.first")
    trace = bench.trace("report", "id = 2", steps=None)
    assert found(trace) == {"first": [2]}
    assert kinds(trace) == [("declined", "first")]


def test_a_users_own_row_hash_decides_rows(bench):
    hashed = "select id, md5(cast(id as text)) as _row_hash from mart.orders"
    trace = bench.check(f"select id from ({hashed}) as hashed where _row_hash = md5('3')", "id = 3")
    assert found(trace) == {"orders": [3]}


def test_clocks_and_audit_columns_are_not_compared(bench):
    stamps = "select id, clock as loaded, 'a' as _run_id from (select *, now() as clock from mart.orders) t"
    bench.model("stamped", stamps)
    bench.execute("update mart.stamped set _run_id = 'b'")
    trace = bench.trace("stamped", "id = 3 and _run_id = 'b'")
    assert (found(trace), kinds(trace)) == ({"orders": [3]}, [])


def test_rows_that_differ_only_by_chance_are_said_to_be_alike(bench):
    bench.model("drawn", "select customer, random() as draw from mart.orders")
    trace = bench.trace("drawn", "draw = (select max(draw) from mart.drawn where customer = 1)")
    assert kinds(trace) == [("alike_rows", "drawn")]


@pytest.mark.parametrize(
    "new_rows",
    [
        "where amount > 0 and id > (select max(id) from mart.added)",
        "where amount > 0 and not exists (select 1 from mart.added a where a.id = o.id)",
        "left join mart.added a using (id) where a.id is null and amount > 0",
    ],
)
def test_an_incremental_model_is_traced_as_a_full_build(bench, new_rows):
    bench.model("added", "select id from mart.paid")
    sql = f"select o.id from mart.orders o {new_rows}"
    bench.datasets["added"] = TracedDataset("added", "added", "mart.added", sql, incremental=True)
    trace = bench.trace("added", "id = 2")
    assert (found(trace), kinds(trace), trace.unmatched) == ({"orders": [2]}, [], ())


@pytest.mark.parametrize(
    ("value", "stored_as"),
    [
        ("amount / 3", "real"),
        ("amount + 0.25", "smallint"),
        ("timestamp '2025-01-01 10:00:00.25'", "timestamp(0)"),
    ],
)
def test_a_value_that_its_column_rounded_is_still_the_same(bench, value, stored_as):
    bench.model("typed", f"select id, cast({value} as {stored_as}) as rounded from mart.orders")
    schema = {"id": "integer", "rounded": stored_as}
    sql = f"select id, {value} as rounded from mart.orders"
    bench.datasets["typed"] = TracedDataset("typed", "typed", "mart.typed", sql, schema)
    trace = bench.trace("typed", "id = 3")
    assert (found(trace), kinds(trace)) == ({"orders": [3]}, [])


def test_awkward_names_and_types_survive(bench):
    columns = '\'{"a": 1}\'::json as "It\'s {a} ""J""", 12345678901234567.89::numeric(20, 2) as direct'
    bench.model("odd", f"select id as c1, {columns}, array[id] as kept from mart.orders")
    bench.model("report", "select * from mart.odd")
    [row] = bench.trace("report", "c1 = 3", steps=None).inputs[0].rows
    assert row.pop('It\'s {a} "J"') == {"a": 1}
    assert row == {"c1": 3, "direct": "12345678901234567.89", "kept": [3]}


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("true; drop table mart.totals", "one condition"),
        ("true) as t; drop table mart.totals; --", "not a valid condition"),
        ("delete from mart.totals", "one condition"),
        ("customer = 'open", "not a valid condition"),
        ("", "one condition"),
        ("nextval('s') > 0", "may only read"),
        (
            "customer in (with gone as (delete from mart.totals returning 1) select * from gone)",
            "may only read",
        ),
        ("custmer = 1", "Its columns are: customer, total"),
    ],
)
def test_the_condition_is_one_expression_that_only_reads(bench, where, message):
    with pytest.raises(ProvenanceError, match=message):
        bench.trace("totals", where)
    assert bench.rows("select count(*) from mart.totals") == [(2,)]


def test_a_function_that_writes_is_refused_by_postgres(bench):
    if bench.adapter_type != "postgres":
        pytest.skip("DuckDB's functions cannot write to tables")
    bench.execute(
        "create function wipe() returns bool language sql as 'delete from mart.orders; select true'"
    )
    with pytest.raises(WarehouseError, match="read-only"):
        bench.trace("totals", "wipe()")
