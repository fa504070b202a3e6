{# The adapter splits statements with sqlparse, which misreads a backslash before a quote. So one is written as its code. #}
{% macro trino__declaration() %}
  {% do return({
    "title": "Trino",
    "day_before": "cast({} as timestamp(6)) - interval '20' hour",
    "sample": "{} tablesample system ({percent})",
    "copy_table": "create table {copy}{options} as select * from {original}",
    "deleting_needs": "a connector such as Iceberg or Delta Lake",
    "epoch_seconds": "to_unixtime(case when typeof({}) like '%time zone' then cast({} as timestamp(6) with time zone) else with_timezone(cast({} as timestamp(6)), 'UTC') end)",
    "column_catalog": "select table_schema as schema_name, table_name as relation_name, column_name, data_type, ordinal_position as ordinal from {}.information_schema.columns",
    "types": {"text": "varchar", "integer": "bigint", "number": "double", "boolean": "boolean", "timestamp": "timestamp(6)"},
    "text_literal": "U&'{}'",
    "text_escapes": [["\\", "\\005C"], ["'", "''"]],
    "statement_bytes": 900000,
    "autocommits": true,
    "catalog": "select table_catalog as database_name, table_schema as schema_name, table_name as relation_name, case table_type when 'BASE TABLE' then 'table' else 'view' end as kind, cast(null as bigint) as row_count from {}.information_schema.tables",
    "catalog_is_local": true,
    "other_databases": false,
    "counting_response": "CREATE TABLE",
    "json_items": "cross join unnest(cast(json_parse({}) as array(json))) as items (item)",
    "json_field": "json_extract_scalar(item, '$.{}')",
    "seconds_since": "date_diff('second', with_timezone({}, 'UTC'), current_timestamp)",
    "appends_by_default": true,
    "md5": "lower(to_hex(md5(to_utf8({}))))",
    "stamp_casts": {"timestamp": "cast({} as timestamp(6))"},
    "as_utc": "case when regexp_like(cast({} as varchar), ':[0-9.]+ ?[A-Z+-]') then cast(at_timezone(cast({} as timestamp(6) with time zone), 'UTC') as timestamp(6)) else cast({} as timestamp(6)) end",
    "hashes_rows": "typed",
    "hex_as_number": "cast(from_base({}, 16) as decimal(38, 0))",
    "value_texts": [["timestamp.*zone", "to_iso8601(at_timezone({}, 'UTC'))"], ["decimal|timestamp", "regexp_replace(regexp_replace(cast({} as varchar), '([.][0-9]*[1-9])0+$', '$1'), '[.]0+$', '')"], ["varbinary", "lower(to_hex({}))"], ["json", "json_format({})"], ["array|map|row", "json_format(cast({} as json))"], ["", "cast({} as varchar)"]]
  }) %}
{% endmacro %}
