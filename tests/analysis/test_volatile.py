import pytest

from dbt_provenance.analysis.rows.constructs import parse_model, unstable_columns
from dbt_provenance.analysis.volatile import _volatile_in


@pytest.mark.parametrize(
    ("dialect", "sql", "is_stable"),
    [
        ("postgres", "now()", False),
        ("postgres", "current_date", False),
        ("postgres", "localtimestamp(3)", False),
        ("postgres", "clock_timestamp()", False),
        ("postgres", "gen_random_uuid()", False),
        ("postgres", "uuid_generate_v1mc()", False),
        ("postgres", "uuid_generate_v5(space, name)", True),
        ("postgres", "to_timestamp(seconds)", True),
        ("duckdb", "current_localtimestamp()", False),
        ("duckdb", "current_status_timestamp", True),
        ("duckdb", "'now()'", True),
        ("duckdb", "today()", False),
        ("duckdb", "uuidv7()", False),
        ("spark", "rand(7)", False),
        ("snowflake", "uuid_string()", False),
        ("snowflake", "uuid_string(space, name)", True),
    ],
)
def test_rows_and_diff_agree_on_what_reads_the_clock_or_draws_at_random(dialect, sql, is_stable):
    assert ("x" not in unstable_columns(parse_model(f"select {sql} as x from t", dialect))) == is_stable
    assert (not list(_volatile_in(sql))) == is_stable
