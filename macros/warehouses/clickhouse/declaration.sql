{% macro clickhouse__declaration() %}
  {% do return({
    "title": "ClickHouse",
    "day_before": "{} - interval 20 hour",
    "checksum": "cityHash64(toString(tuple({})))",
    "copy_table": "create table {copy}{options} as select * from {original}",
    "refill_table": ["truncate table {table}", "insert into {table} ({columns}) select {columns} from {copy}"],
    "replace_table": [],
    "types": {
      "text": "Nullable(String)", "integer": "Nullable(Int64)", "number": "Nullable(Float64)", "boolean": "Nullable(Bool)",
      "timestamp": "Nullable(DateTime64(6, 'UTC'))"
    },
    "text_pattern": "'(?:[^'\\\\]|\\\\.|'')*'",
    "text_escapes": [["\\", "\\\\"], ["'", "\\'"], ["\n", "\\n"], ["\r", "\\r"]],
    "time_literal": "toDateTime64('{}', 6, 'UTC')",
    "name_bytes": 200,
    "epoch_seconds": "toFloat64(toDateTime64({}, 6, 'UTC'))",
    "column_catalog": "select database as schema_name, table as relation_name, name as column_name, type as data_type, position as ordinal from system.columns",
    "deletes_rows": true,
    "autocommits": true,
    "table_options": " engine = MergeTree order by tuple()",
    "create_schema": "create database if not exists {}",
    "catalog": "select '' as database_name, database as schema_name, name as relation_name, multiIf(engine like '%MergeTree', 'table', engine = 'View', 'view', 'other') as kind, total_rows as row_count from system.tables",
    "catalog_is_local": true,
    "catalog_is_exact": true,
    "json_items": "array join JSONExtractArrayRaw(coalesce({}, '[]')) as item",
    "json_field": "JSONExtract(item, '{}', 'Nullable(String)')",
    "seconds_since": "dateDiff('second', {}, now64(6, 'UTC'))",
    "md5": "lower(hex(MD5({})))",
    "stamp_casts": {"text": "cast({} as Nullable(String))", "timestamp": "cast({} as Nullable(DateTime64(6, 'UTC')))"},
    "as_utc": "cast({} as Nullable(DateTime64(6, 'UTC')))",
    "star_without": "except ({})"
  }) %}
{% endmacro %}
