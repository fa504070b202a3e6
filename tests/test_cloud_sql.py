"""What the cloud warehouses document, and their stand-ins would not notice."""

import pytest
from sqlglot import exp

from dbt_provenance.analysis.data_diff.values import PairedColumn
from dbt_provenance.graph.project import Relation
from dbt_provenance.warehouses import engine_for


@pytest.mark.parametrize(
    ("name", "data_type", "expected"),
    [
        ("snowflake", "GEOGRAPHY", "cast(st_asewkt(x) as varchar)"),
        ("snowflake", "VECTOR", "cast(cast(x as array) as varchar)"),
        ("snowflake", "MAP", "cast(cast(x as variant) as varchar)"),
        ("snowflake", "VARIANT", "cast(x as varchar)"),
        ("databricks", "geometry(4326)", "cast(st_asewkt(x) as string)"),
        ("redshift", "boolean", "cast(cast(x as integer) as varchar(max))"),
        ("redshift", "super", "cast(json_serialize(x) as varchar(max))"),
        ("redshift", "geometry", "cast(st_asewkt(x) as varchar(max))"),
        ("redshift", "binary varying", "cast(upper(to_hex(x)) as varchar(max))"),
        ("bigquery", "ARRAY<INT64>", "cast(case when not x is null then to_json_string(x) end as string)"),
        ("bigquery", "INT64", "cast(x as string)"),
    ],
)
def test_a_value_with_no_cast_to_text_gets_one(name, data_type, expected):
    engine = engine_for(name)
    assert engine.sql(engine.as_text(exp.column("x"), data_type)).lower() == expected


@pytest.mark.parametrize(
    ("partitions", "field"),
    [({"field": "day"}, "day"), ({"field": "day", "time_ingestion_partitioning": True}, "_partitiontime")],
)
def test_a_model_that_demands_a_partition_filter_gets_one(partitions, field):
    engine, config = engine_for("bigquery"), {"partition_by": partitions}
    assert engine.all_rows("t", config) == "t"
    rows = engine.all_rows("t", config | {"require_partition_filter": True})
    assert rows.lower() == f"(select * from t where {field} is null or not {field} is null)"


def test_trailing_blanks_are_a_difference():
    engine = engine_for("redshift")
    column = PairedColumn(engine, ("name", "name"), ("character varying",) * 2, 0)
    assert "(a || '.') = (b || '.')" in engine.sql(column.differs(exp.column("a"), exp.column("b")))


def test_bigquery_is_not_asked_about_another_session_s_temporary_tables():
    relations = {Relation("shop", dataset, "t") for dataset in ("_SESSION", "raw")}
    engine = engine_for("bigquery")
    [query] = engine.columns_queries(relations, lambda name, part: name)
    assert "shop.raw.INFORMATION_SCHEMA" in engine.sql(query)
