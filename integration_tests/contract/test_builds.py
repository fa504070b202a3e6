"""What plain dbt commands leave in the warehouse."""

import hashlib
import json
import re
from datetime import datetime

import pytest

from dbt_provenance.graph.measurements import size_of, sketch_of
from integration_tests.contract.shop import AWKWARD, naive, now
from integration_tests.harness.openlineage_spec import validate

HASHED_AS_JSON = ("snowflake", "bigquery")
VIEWS = {"stg_customers", "stg_order_items", "stg_orders", "stg_payments"}
SAME_SIZE = {
    "countries": 2,
    "awkward": 2,
    "broken": 2,
    "customers": 2,
    "product_sales": 2,
    "after_guarded": 1,
}


def sizes(shop, orders, days):
    snapshots = {} if "snapshots" in shop.warehouse.lacks else {"customer_tiers": 2}
    growing = dict.fromkeys(["orders", "order_log", "guarded"], orders) | {"daily_revenue": days}
    return SAME_SIZE | snapshots | growing


def view_or_table(shop, view, table):
    return f"lineage.{table if 'correlated subqueries' in shop.warehouse.lacks else view}"


def test_every_build_succeeds(shop):
    for run in [*shop.builds, shop.recording]:
        assert run.code == 0, run.output
    assert shop.blocked.code == 1


def test_nothing_goes_wrong_in_recording(shop):
    for run in [*shop.builds, shop.blocked]:
        assert not re.findall(r"(?i).*provenance.*(?:could not|refused).*", run.output)
    assert ", 0 unresolved" in shop.first.output
    assert "provenance: logged" not in shop.second.output


def test_every_run_is_logged_and_recorded(shop):
    runs = shop.rows("select run_id, status, is_recorded from lineage.runs order by started_at")
    assert runs == [*((run.id, "success", True) for run in shop.builds), (shop.blocked.id, "error", True)]


def test_the_log_has_each_build_and_its_rows(shop):
    for run, expected in zip(
        shop.builds, [sizes(shop, 3, 2), sizes(shop, 4, 3), sizes(shop, 4, 3)], strict=True
    ):
        logged = shop.logged(run, "dataset_fqn, status, row_count")
        assert {logged.pop(name)[1] for name in VIEWS} == {"success"}
        assert {name: logged[name] for name in logged if not name.startswith("provenance_")} == {
            name: (shop.project.fqn(name), "success", rows) for name, rows in expected.items()
        }


def test_sources_are_counted(shop):
    counts = f"select dataset_fqn, row_count from lineage.source_reads where run_id = '{shop.second.id}'"
    expected = {"customers": 2, "products": 2, "order_items": 3, "payments": 4, "orders": 4}
    assert dict(shop.rows(counts)) == {shop.project.fqn(name, "raw"): rows for name, rows in expected.items()}


def test_tests_are_logged(shop):
    for run in shop.builds:
        where = f"run_id = '{run.id}' and node_id = 'model.tea_shop.orders' and column_name = 'order_id'"
        assert (
            shop.rows(f"select status, failures from lineage.pipeline_audit where {where}")
            == [("pass", 0)] * 2
        )


def test_edges_pass_through_an_ephemeral_model(shop):
    edges = view_or_table(shop, "lineage_edges", "edge_versions")
    parents = shop.rows(
        f"select parent_dataset from {edges} where dataset_fqn = '{shop.project.fqn('orders')}'"
    )
    assert sorted(parents) == [(shop.project.fqn("stg_orders"),), (shop.project.fqn("stg_payments"),)]


def test_column_lineage_is_stored(shop):
    edges = view_or_table(shop, "column_lineage", "column_edge_versions")
    assert shop.rows(
        f"select parent_dataset, lower(parent_column), subtype from {edges} "
        f"where dataset_fqn = '{shop.project.fqn('daily_revenue')}' and lower(column_name) = 'revenue' "
        "and type = 'DIRECT'"
    ) == [(shop.project.fqn("orders"), "amount", "AGGREGATION")]


def test_the_store_is_only_appended_to_and_in_batches(shop):
    sent = "\n".join(shop.first.requests + shop.third.requests).replace("`", "").replace('"', "").lower()
    for table in ("provenance_log", "pipeline_audit"):
        assert len(re.findall(rf"into (?:\w+\.)?lineage\.{table}\b", sent)) == 2, table
    assert not re.search(r"\b(update|delete from|merge into) (\w+\.)?lineage\.", sent)


def test_times_are_utc_in_any_zone(shop):
    for run in shop.builds:
        assert all(run.began < naive(at) < run.ended for (at,) in shop.logged(run, "execution_ts").values())


def test_text_is_stored_as_it_was_written(shop):
    [(code,)] = shop.rows("select raw_code from lineage.transformations where node_id like '%.awkward'")
    assert code.startswith(f"{{# {AWKWARD} #}}\n")


def test_quoted_names_are_traced_and_measured(shop):
    where = "node_id = 'model.tea_shop.awkward'"
    edges = (
        f"select lower(column_name) as child, parent_column from lineage.column_edge_versions where {where}"
    )
    assert {(child, parent.lower()) for child, parent in shop.rows(edges)} == {
        ("select", "code"),
        ("mixed_case", "name"),
    }
    profiles = f"select lower(column_name), distinct_count from lineage.column_profiles where {where}"
    assert set(shop.rows(profiles)) == {("select", 2), ("mixed_case", 2)}


def test_columns_are_measured(shop):
    for run, days in [(shop.first, 2), (shop.second, 3)]:
        [(nulls, distinct, earliest)] = shop.rows(
            "select null_count, distinct_count, min_time from lineage.column_profiles where "
            f"run_id = '{run.id}' and node_id like '%.guarded' and lower(column_name) = 'order_date'"
        )
        assert (nulls, distinct, naive(earliest)) == (0, days, datetime(2025, 1, 1))


def test_sketches_are_those_that_python_computes(shop):
    """The second build had only the macros."""
    expected = {
        "amount_cents": sketch_of([900, 2200, 950, 500], now()),
        "method": sketch_of(["card", "card", "voucher", "card"], now()),
    }
    for run in shop.builds:
        stored = measured(shop, run)
        for name, sketch in expected.items():
            found = stored["payments"][2][name]
            figures = {
                key: list(one) if isinstance(one, tuple) else one for key, one in sketch._asdict().items()
            }
            assert found == {key: pytest.approx(one) for key, one in figures.items() if one is not None}
        age = (run.ended - datetime(2025, 1, 3 if run is shop.first else 4, 1)).total_seconds()
        assert stored["orders"][2]["loaded_at"]["age"] == pytest.approx(size_of(age), abs=1)
        assert stored["orders"][2]["loaded_at"]["zeros"] == 0
        assert stored["customers"][2]["email"] == {"kind": "text", "values": 2, "distinct": 2}


def test_a_table_is_scanned_only_if_its_inputs_changed(shop):
    built = {run.id: measured(shop, run, "model") for run in shop.builds}
    assert not {name: gap for found in built.values() for name, (_, gap, _) in found.items() if gap}
    assert built[shop.second.id]["after_guarded"][0] == "whole"
    is_skipped = bool(shop.engine.declared["checksum"])
    assert built[shop.third.id]["broken"][0] == ("unchanged" if is_skipped else "whole")
    assert built[shop.third.id]["broken"][2] == built[shop.first.id]["broken"][2] != {}


def measured(shop, run, kind="source"):
    rows = shop.rows(
        "select node_id, coverage, gap, sketches from lineage.measurements "
        f"where run_id = '{run.id}' and node_id like '{kind}.%'"
    )
    return {
        node_id.rpartition(".")[2]: (coverage, gap, json.loads((sketches or "{}").lower()))
        for node_id, coverage, gap, sketches in rows
    }


def test_each_row_is_stamped_with_the_run_that_wrote_it(shop):
    first, second = shop.first.id, shop.second.id
    assert shop.rows("select _run_id from analytics.orders order by order_id") == [(first,)] * 3 + [(second,)]
    assert shop.rows("select distinct _run_id from analytics.customers") == [(shop.third.id,)]


def test_rows_are_hashed_where_the_engine_can(shop):
    ada, bo = (one for (one,) in shop.rows("select _row_hash from analytics.customers order by customer_id"))
    fields = (
        '"country"="DE","customer_id"="1","email"="ada@example.com","full_name"="Ada",'
        '"lifetime_value"="31","order_count"="2"'
    )
    if shop.engine.declared["hashes_rows"] != "any":
        assert (ada, bo) == (None, None)
    elif shop.engine.name in HASHED_AS_JSON:
        assert ada != bo and re.fullmatch("[0-9a-f]{64}", ada + bo)
    else:
        assert ada == hashlib.md5(fields.encode()).hexdigest()


def test_an_audited_view_knows_the_run_that_added_each_row(shop):
    if not shop.engine.declared["hashes_rows"]:
        assert re.search(rf"(?i)WARNING.*audit.*{shop.engine.title}", shop.first.output)
        return
    stamps = shop.rows("select _run_id from analytics.order_log__audited order by order_id")
    assert stamps == [(shop.first.id,)] * 3 + [(shop.second.id,)]


def test_a_gate_stops_the_children_and_keeps_the_rejected_rows_from_readers(shop):
    builds = shop.logged(shop.blocked, "status")
    assert (builds["guarded"], builds["after_guarded"]) == (("blocked",), ("skipped",))
    assert shop.rows("select count(*) as n from analytics.guarded") == [(4,)]
    held = shop.rows("select run_id from lineage.current_builds where node_id = 'model.tea_shop.guarded'")
    assert held == [(shop.third.id,)]


def test_a_failed_build_is_logged_without_a_stack_trace(shop):
    status, message = shop.logged(shop.blocked, "status, error_message")["broken"]
    assert status == "error"
    assert 0 < len(message.splitlines()) < 20


def test_the_reporting_views_read_the_log(shop):
    def rows(columns, view):
        where = f"dataset_fqn = '{shop.project.fqn('order_log')}'"
        return shop.rows(f"select {columns} from analytics.provenance_{view} where {where}")

    assert rows("run_id, row_count", "latest_builds") == [(shop.third.id, 4)]
    assert rows("builds, success_rate", "success_rates") == [(3, 1)]
    assert set(rows("row_count, row_count_change", "row_count_trends")) == {(3, None), (4, 1), (4, 0)}
    assert {round(one * 3000) for (one,) in rows("relative_change", "row_count_trends") if one} == {1000}
    [(age,)] = rows("age_hours", "freshness")
    assert 0 < age < 1


def test_each_build_sends_an_event_with_column_lineage(shop):
    events = [
        event
        for event in shop.events
        if event["eventType"] == "COMPLETE" and event["job"]["name"].endswith(".daily_revenue")
    ]
    assert len(events) == len(shop.builds)
    for event in events:
        validate(event)
        [output] = event["outputs"]
        assert output["name"].lower().endswith("analytics.daily_revenue")
        fields = {name.lower(): field for name, field in output["facets"]["columnLineage"]["fields"].items()}
        assert "amount" in {parent["field"].lower() for parent in fields["revenue"]["inputFields"]}
