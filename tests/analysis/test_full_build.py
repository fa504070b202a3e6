"""The SQL on record is an incremental run's, and its filter need not read the model's own table."""

import pytest
from sqlglot import parse_one

from dbt_provenance.analysis.rows.full_build import drop_incremental_filters, has_first_run_filter
from dbt_provenance.tracing.project.incremental import combined
from dbt_provenance.tracing.trace import trace_sql
from dbt_provenance.warehouses import engine_for

ENGINE = engine_for("duckdb")
TABLES = {"db.s.sales": {"id": "int", "sold": "date"}, "db.s.marks": {"mark": "date"}}
SELECT = "select s.id from db.s.sales as s "


def steps(first, later):
    traced = (trace_sql(SELECT + one, "duckdb", TABLES) for one in (first, later))
    return combined(*traced, is_later_compiled=True).all_steps()


@pytest.mark.parametrize(
    ("first", "later", "stored", "left"),
    [
        ("", "where sold >= current_date - interval 3 days", None, "where true"),
        ("where id > 0", "where id > 0 and (s.sold > current_date - 3)", None, "where id > 0 and (true)"),
        ("", "where sold > (select max(mark) from db.s.marks)", None, "where true"),
        ("", "where sold > '<varies>'", "where sold > '2025-03-01'", "where true"),
        ("", "qualify max(sold) over () = sold", None, "qualify true"),
        ("where id > 0", "where id > 0 and id > 99", None, "where id > 0 and true"),
        ("where sold > '2020-01-01'", "where sold > '<varies>'", "where sold > '2020-01-01'", None),
        ("where sold > current_date - 90", "where sold > current_date - 90", None, None),
    ],
)
def test_what_only_later_runs_filter_by_is_dropped(first, later, stored, left):
    query = parse_one(SELECT + (stored or later), "duckdb")
    drop_incremental_filters(query, ("db", "s", "own"), ENGINE, steps(first, later))
    assert query.sql() == parse_one(SELECT + (left or stored or later), "duckdb").sql()


def test_a_filter_that_only_a_full_build_has_is_known():
    assert has_first_run_filter(steps("where id > 0", "where sold > current_date"), ENGINE)
    assert not has_first_run_filter(steps("where id > 0", "where id > 0 and sold > current_date"), ENGINE)
