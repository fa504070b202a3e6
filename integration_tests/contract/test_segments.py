"""The queries with which `why` looks at the data. Their table joins the shop's, and has two loads."""

from contextlib import nullcontext
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from types import SimpleNamespace

import pytest

from benchmarks.why.simulation import SketchMacros
from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.findings import Finding, faults_at
from dbt_provenance.analysis.why.rank import Suspect
from dbt_provenance.analysis.why.segment import look_at_data
from dbt_provenance.graph.figures import Past
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.measurements import Measurement, Sketch, measurement_of
from dbt_provenance.graph.runs import Run
from tests.graph.builders import GraphBuilder

START = datetime(2025, 1, 4, tzinfo=timezone.utc)
BAD = "o.id = 4 and p.method = 'voucher'"
COLUMNS = {
    "loaded_at": "o.loaded_at",
    "method": "p.method",
    "quantity": "i.quantity",
    "missing": f"case when {BAD} then null else q.amount_cents end",
    "scaled": f"case when {BAD} then 100 else 1 end * q.amount_cents",
    "repeated": f"case when {BAD} then 0 else o.id * 1000 + p.id * 100 + q.id * 10 + i.id end",
    "order_id": f"case when {BAD} then 999 else o.id end",
    "flagged": f"case when {BAD} then true else false end",
    "signed": f"case when {BAD} or p.method = 'card' then 1 else -1 end",
    "dated": f"case when {BAD} then date '1970-01-01' else date '2025-01-01' end",
    "code": f"case when {BAD} and q.id < 3 then 'ABC' when {BAD} then 'abcd' else 'abc' end",
}
JOINED = " cross join ".join(
    ["raw.orders as o", "raw.payments as p", "raw.payments as q", "raw.order_items as i"]
)
CODE = Sketch("text", 0, length=3, case="lower")


def table_in(shop):
    selected = ", ".join(f"{sql} as {shop.engine.quote(name)}" for name, sql in COLUMNS.items())
    return f"(select {selected} from {JOINED})"


def facts_of(shop, table, keys=(), history=None):
    stored = shop.rows(
        "select column_name, data_type from lineage.expected_columns where node_id like 'source.%'"
    )
    types = {name.lower(): data_type for name, data_type in stored}
    schema = {name: types[name] for name in ("loaded_at", "method", "quantity")}
    builder = GraphBuilder().source("t", *COLUMNS).source("orders", "id")
    builder.add(
        "joined", {"method": "t.method"}, rows="join:t.order_id join:orders.id", materialization="view"
    )
    for name, sql in (("t", table), ("orders", "raw.orders")):
        builder.nodes[name] = replace(builder.nodes[name], quoted=sql)
    builder.schemas["t"] = schema | {"order_id": "double"} | dict.fromkeys(keys, types["quantity"])
    sketches = {"code": CODE} | dict.fromkeys(keys, Sketch("number", 192))
    runs = [Run(f"run{n}", "e", "shop", "run", "dev", START + timedelta(days=n)) for n in range(2)]
    history = history or [
        Measurement(run.id, run.started_at, rows, {"loaded_at": Sketch("time", rows, age=3600), **sketches})
        for run, rows in zip(runs, (144, 192), strict=True)
    ]
    return Facts(builder.build(), Past(runs, {}, {"t": history}), Place("joined"))


def sight_of(shop, facts, suspect):
    warehouse = SimpleNamespace(
        engine=shop.engine, query=shop.warehouse.query, transaction=nullcontext, execute=len
    )
    [sight] = look_at_data(facts, [suspect], warehouse).values()
    return sight


def test_the_repeated_key_of_a_small_table_is_named(shop):
    facts, place = facts_of(shop, table_in(shop), keys=["repeated"]), Place("t", "repeated")
    finding = Finding(place, "duplicates", "symptom", 0, 1, "", faults_at(place, "repeats"))
    assert str(sight_of(shop, facts, Suspect(facts, finding)).segment) == "repeated = 0"


@pytest.mark.parametrize(
    ("column", "kind", "metric"),
    [
        ("missing", "nulls", "null_rate"),
        ("scaled", "value_shift", "size"),
        ("repeated", "duplicates", "repeat_rate"),
        ("order_id", "value_shift", None),
        ("flagged", "value_shift", "true_rate"),
        ("signed", "value_shift", "negative_rate"),
        ("code", "value_shift", "misfit_rate"),
        ("dated", "value_shift", "far_rate"),
    ],
)
def test_the_segment_and_the_query_for_its_rows(shop, column, kind, metric):
    table = table_in(shop)
    facts, place = facts_of(shop, table), Place("t", column)
    moves = {"size": (1000, 3000, 1), "negative_rate": (0.25, 0, -1)}.get(metric, (0, 0.25, 1))
    figures = dict(zip(("expected", "observed", "direction"), moves, strict=True))
    anomaly = SimpleNamespace(metric=metric, scope="new", until=None, is_rewritten=False, **figures)
    finding = Finding(place, kind, "symptom", 0, 1, "", faults_at(place, "values"), anomaly=anomaly)
    suspect = Suspect(
        facts, finding if metric else replace(finding, faults=faults_at(place, "unmatched"), anomaly=None)
    )
    suspect.take(Finding(Place("joined"), "volume", "symptom", 0, 1, "", faults_at(Place("joined"), "fewer")))

    sight = sight_of(shop, facts, suspect)
    assert str(sight.segment) == "method = 'voucher'"
    assert len(shop.rows(sight.query.replace(table, f"{table} as bad" if metric else table, 1))) == 12


def test_the_macros_count_the_codes_that_the_query_shows_and_the_gaps_in_a_key(shop):
    macros, quote = SketchMacros(), shop.engine.quote
    macros.column_types = lambda: shop.engine.declared["types"]
    old = {"length": CODE.length, "case": CODE.case, "misfits": 0}
    misfits = macros.key_figures(quote("code"), "text", old)["misfits"]
    assert shop.rows(f"select {misfits} from {table_in(shop)} as coded") == [(12,)]
    skipped = macros.key_figures("(id * 2)", "number", {})["skipped"]
    assert shop.rows(f"select {skipped} from raw.payments") == [(3,)]


def test_the_row_whose_number_was_edited_is_named(shop):
    columns = {name: shop.engine.quote(name) for name in ("quantity", "scaled", "method")}
    table = (
        "(select id as {quantity}, amount_cents as {scaled}, method as {method} from raw.payments)".format(
            **columns
        )
    )
    history = [
        measurement_of(f"run{n}", START, {"quantity": [1, 2, 3, 4], "scaled": [900, second, 950, 500]})
        for n, second in enumerate([22, 2200])
    ]
    facts, place = facts_of(shop, table, history=history), Place("t", "scaled")
    finding = Finding(place, "value_shift", "origin", 0, 1, "", faults_at(place, "values"))
    assert str(sight_of(shop, facts, Suspect(facts, finding)).segment) == "quantity = 2"
