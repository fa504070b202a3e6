{# The adapter splits statements with sqlparse, which misreads a backslash before a quote. So no literal holds one. #}
{% macro redshift__declaration() %}
  {% do return({
    "title": "Redshift",
    "day_before": "{} - interval '20 hours'",
    "column_catalog": "select table_schema as schema_name, table_name as relation_name, column_name, data_type, ordinal_position as ordinal from svv_columns",
    "copy_table": "create table {copy}{options} as select * from {original}",
    "replace_table": ["drop table {table}", "create table {table} as select * from {copy}"],
    "epoch_seconds": "datediff(second, timestamp '1970-01-01 00:00:00', case when cast({} as text) like '% %+%' or cast({} as text) like '% %-%' then cast({} as timestamptz) at time zone 'UTC' else cast({} as timestamp) end)",
    "deletes_rows": true,
    "types": {"text": "varchar(65535)", "integer": "bigint", "number": "float", "boolean": "boolean", "timestamp": "timestamp"},
    "text_literal": "replace(replace('{}', '~b', chr(92)), '~t', '~')",
    "text_pattern": "'(?:[^'\\\\]|\\\\.|'')*'|\\$\\$.*?\\$\\$",
    "text_escapes": [["~", "~t"], ["\\", "~b"], ["'", "''"]],
    "plain_values": [["bool", "cast({} as int)"], ["super", "json_serialize({})"], ["geo", "st_asewkt({})"], ["varb|binary", "to_hex({})"]],
    "time_as_text": "to_char({}, 'YYYY-MM-DD HH24:MI:SS.US')",
    "text_bytes": 65535,
    "statement_bytes": 1000000,
    "autocommits": true,
    "transactional_ddl": true,
    "catalog": "select current_database() as database_name, nspname as schema_name, relname as relation_name, case when relkind = 'v' then 'view' when relkind = 'r' and has_schema_privilege(pg_namespace.oid, 'usage') and has_table_privilege(pg_class.oid, 'select') then 'table' else 'other' end as kind, cast(reltuples as bigint) as row_count from pg_catalog.pg_class join pg_catalog.pg_namespace on pg_namespace.oid = relnamespace",
    "other_databases": false,
    "reshapes_views": false,
    "has_grants": true,
    "create_schema": "create schema if not exists {schema}",
    "views_hold_columns": true,
    "as_utc": "case when cast({} as text) ~ '.*:[0-9.]+ ?(Z|[+-][0-9:]+)$' then cast({} as timestamptz) at time zone 'UTC' else cast({} as timestamp) end",
    "hashes_rows": "typed",
    "hex_as_number": "cast(strtol({}, 16) as decimal(38, 0))",
    "value_texts": [["bool", "case when {} then 'true' when not {} then 'false' end"], ["timestamp with time|timestamptz", "to_char({} at time zone 'UTC', 'YYYY-MM-DD HH24:MI:SS.US') || 'Z'"], ["timestamp", "to_char({}, 'YYYY-MM-DD HH24:MI:SS.US')"], ["date", "to_char({}, 'YYYY-MM-DD')"], ["super", "json_serialize({})"], ["varb|binary", "to_hex({})"], ["geo", "st_asewkt({})"], ["", "cast({} as varchar(65535))"]]
  }) %}
{% endmacro %}
