"""The queries with which `why` looks at the data. Their table joins the shop's, and has two loads."""

from contextlib import nullcontext
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from types import SimpleNamespace

import pytest

from dbt_provenance.analysis.why.facts import Facts
from dbt_provenance.analysis.why.findings import Finding, faults_at
from dbt_provenance.analysis.why.rank import Suspect
from dbt_provenance.analysis.why.segment import look_at_data
from dbt_provenance.graph.figures import Past
from dbt_provenance.graph.graph import Place
from dbt_provenance.graph.measurements import Measurement, Sketch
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
}
JOINED = " cross join ".join(
    ["raw.orders as o", "raw.payments as p", "raw.payments as q", "raw.order_items as i"]
)


def facts_of(shop, table):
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
    builder.schemas["t"] = schema | {"order_id": "double"}
    runs = [Run(f"run{n}", "e", "shop", "run", "dev", START + timedelta(days=n)) for n in range(2)]
    history = [
        Measurement(run.id, run.started_at, rows, {"loaded_at": Sketch("time", rows, age=3600)})
        for run, rows in zip(runs, (144, 192), strict=True)
    ]
    return Facts(builder.build(), Past(runs, {}, {"t": history}), Place("joined"))


@pytest.mark.parametrize(
    ("column", "kind", "metric"),
    [
        ("missing", "nulls", "null_rate"),
        ("scaled", "value_shift", "size"),
        ("repeated", "duplicates", "repeat_rate"),
        ("order_id", "value_shift", None),
    ],
)
def test_the_segment_and_the_query_for_its_rows(shop, column, kind, metric):
    selected = ", ".join(f"{sql} as {shop.engine.quote(name)}" for name, sql in COLUMNS.items())
    table = f"(select {selected} from {JOINED})"
    facts, place = facts_of(shop, table), Place("t", column)
    anomaly = SimpleNamespace(
        metric=metric, scope="new", expected=1000 if metric == "size" else 0, until=None
    )
    finding = Finding(place, kind, "symptom", 0, 1, "", faults_at(place, "values"), anomaly=anomaly)
    suspect = Suspect(
        facts, finding if metric else replace(finding, faults=faults_at(place, "unmatched"), anomaly=None)
    )
    suspect.take(Finding(Place("joined"), "volume", "symptom", 0, 1, "", faults_at(Place("joined"), "fewer")))
    warehouse = SimpleNamespace(
        engine=shop.engine, query=shop.warehouse.query, transaction=nullcontext, execute=len
    )

    [sight] = look_at_data(facts, [suspect], warehouse).values()
    assert str(sight.segment) == "method = 'voucher'"
    assert len(shop.rows(sight.query.replace(table, f"{table} as bad" if metric else table, 1))) == 12
