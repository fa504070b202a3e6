import pytest

from dbt_provenance.graph.lineage import Input, Lineage, TracedColumn
from dbt_provenance.graph.project import Node
from dbt_provenance.store.graph_facets import lineage_facet


def stored(expression, code, reads="a"):
    column = TracedColumn("c", "resolved", (Input("t", reads, "DIRECT", "TRANSFORMATION"),), expression)
    node = Node("model.shop.m", "model", "m", code=code)
    facet = lineage_facet(node, Lineage("resolved", None, (column,)), "t1", ())
    return facet.digest, facet.rows["column_trace_versions"][0]["expression"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("2025-01-01", "2025-06-30"),
        ("2025-01-01 09:00:00.12+00:00", "2025-01-02 09:30:00+00:00"),
        ("20250101", "20250102"),
        ("0b8f1f0e-8c5f-4d55-9d0c-6d1f6f6c2a11", "11111111-1111-4111-8111-111111111111"),
    ],
)
def test_a_value_from_jinja_starts_no_version_and_cannot_go_stale(first, second):
    code = f"-- since {first}\nselect a > '{{{{ value }}}}' as c from t"
    before, after = (stored(f"a > '{value}'", code) for value in (first, second))
    assert before == after
    assert after[1] == "a > '<varies>'"


def test_what_the_model_spells_out_is_stored():
    code = "select {{ column }} between '2020-01-01' and '{{ var('end') }}' as c from t"
    _, expression = stored("a_20190101 BETWEEN '2020-01-01' AND '2025-01-01'", code, reads="a_20190101")
    assert expression == "a_20190101 BETWEEN '2020-01-01' AND '<varies>'"


def test_any_other_value_of_a_variable_starts_a_version():
    code = "select a * {{ var('rate') }} as c from t"
    assert stored("a * 2", code)[0] != stored("a * 3", code)[0]
