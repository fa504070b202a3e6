{#
  Spark 3.4 and later. It reads a `timestamp` in the session's zone, its `float` has four bytes, and it would
  replace `${env:NAME}` with the variable even inside quotes. Hive tables cannot hold a `timestamp_ntz`, so in a
  user's table a stamp is an instant.
#}
{% macro spark__declaration() %}
  {% do return({
    "title": "Spark",
    "day_before": "{} - interval '20' hour",
    "checksum": "hash({})",
    "copy_table": "create table {copy}{options} as select * from {original}",
    "refill_table": ["set spark.sql.sources.partitionOverwriteMode = static", "insert overwrite table {table} select {columns} from {copy}"],
    "deleting_needs": "tables in Delta or Iceberg format",
    "epoch_seconds": "cast(case when typeof({}) = 'timestamp' then cast({} as timestamp) else cast(cast(cast({} as timestamp_ntz) as string) || 'Z' as timestamp) end as double)",
    "types": {"text": "string", "integer": "bigint", "number": "double", "boolean": "boolean", "timestamp": "timestamp_ntz"},
    "text_pattern": "'(?:[^'\\\\]|\\\\.|'')*'|\"(?:[^\"\\\\]|\\\\.)*\"",
    "text_escapes": [["\\", "\\\\"], ["'", "\\'"], ["\n", "\\n"], ["\r", "\\r"], ["$", "\\u0024"]],
    "time_literal": "timestamp_ntz '{}'",
    "autocommits": true,
    "json_items": "lateral view explode(from_json({}, 'array<map<string, string>>')) items as item",
    "json_field": "item['{}']",
    "seconds_since": "cast(current_timestamp() as double) - cast(cast(cast({} as string) || 'Z' as timestamp) as double)",
    "hashes_rows": "any",
    "hex_as_number": "cast(conv({}, 16, 10) as decimal(28, 0))",
    "stamp_casts": {"timestamp": "cast({} || 'Z' as timestamp)"},
    "appends_by_default": true,
    "commented_view": ["create or replace view {view} comment {comment} as {select}"]
  }) %}
{% endmacro %}
