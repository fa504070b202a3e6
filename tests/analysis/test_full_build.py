"""The SQL on record is an incremental run's, and its filter need not read the model's own table."""

import pytest
from sqlglot import parse_one

from dbt_provenance.analysis.rows.full_build import drop_incremental_filters, is_full_build_known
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
        ("", "where id in ('<varies>')", "where id in (1, 2)", "where true"),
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


@pytest.mark.parametrize(
    "column",
    [
        "count(*) filter (where sold > '2024-01-01')",
        "(select count(*) from db.s.sales where sold > '2024-01-01')",
    ],
)
def test_a_column_keeps_a_condition_of_the_same_form(column):
    query = parse_one(f"select {column} from db.s.sales where sold > '2025-03-01'")
    drop_incremental_filters(query, ("db", "s", "own"), ENGINE, steps("", "where sold > '<varies>'"))
    assert query.sql() == parse_one(f"select {column} from db.s.sales where true").sql()


@pytest.mark.parametrize(
    ("later", "is_known"),
    [
        ("where id > 0 and sold > current_date", True),
        ("where sold > current_date", False),
        ("where id > 0 and sold > '<varies>'", False),
    ],
)
def test_whether_any_run_s_sql_gives_the_full_build(later, is_known):
    assert is_full_build_known(steps("where id > 0", later), ENGINE) == is_known
