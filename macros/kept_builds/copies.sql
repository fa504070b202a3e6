{#
  Where kept builds live: beside the model's schema, in `<schema>__kept`, as `<table>__<time>_<build>`.
  The catalog is the only list of them, so a copy may be dropped by hand.
#}

{% macro kept_schema(database, schema) %}
  {% set name = provenance.plain_name(schema, 57) ~ '__kept' %}
  {# Postgres takes no database in `create schema`, and DuckDB may have several attached. #}
  {% set prefix = provenance.quote(database) ~ '.' if target.type == 'duckdb' else '' %}
  {% do return({'name': name, 'sql': prefix ~ provenance.quote(name)}) %}
{% endmacro %}


{# The name sorts by time, to the millisecond. Its hash ties it to its `row` of the log. #}
{% macro kept_name(row) %}
  {% set time = modules.re.sub('[^0-9]', '', row.execution_ts)[:17] %}
  {% do return(provenance.plain_name(row.table_name, 31) ~ '__' ~ time ~ '_' ~ local_md5(row.run_id ~ row.dataset_fqn)[:12]) %}
{% endmacro %}


{# Postgres cuts a name at 63 bytes. The hash keeps apart names that had to be shortened or simplified. #}
{% macro plain_name(name, length) %}
  {% set plain = modules.re.sub('[^a-z0-9_]', '_', name | lower) %}
  {% do return(name if plain == name and name | length <= length else plain[:length - 9] ~ '_' ~ local_md5(name)[:8]) %}
{% endmacro %}


{# The log's rows for the builds that have a copy, each with `kept_database`, `kept_schema` and `kept_table`. #}
{% macro kept_builds_query(condition) %}
  select entry.*, kept_database, kept_schema, kept_table
  from {{ provenance.table('provenance_log') }} as entry
  join ({{ provenance.kept_tables_query() }}) as copies
    on right(kept_table, 12) = left(md5(entry.run_id || entry.dataset_fqn), 12)
  where {{ condition }}
{% endmacro %}


{% macro kept_tables_query() %}
  {% do return(adapter.dispatch('kept_tables_query', 'provenance')()) %}
{% endmacro %}

{% macro default__kept_tables_query() %}
  select '' as kept_database, '' as kept_schema, '' as kept_table where 1 = 0
{% endmacro %}

{% macro duckdb__kept_tables_query() %}
  select database_name as kept_database, schema_name as kept_schema, table_name as kept_table
  from duckdb_tables() where right(schema_name, 6) = '__kept'
{% endmacro %}

{% macro postgres__kept_tables_query() %}
  select current_database()::text as kept_database, nspname::text as kept_schema, relname::text as kept_table
  from pg_catalog.pg_class
  join pg_catalog.pg_namespace on pg_namespace.oid = relnamespace
  where right(nspname, 6) = '__kept' and relkind = 'r'
{% endmacro %}


{% macro can_keep_builds() %}
  {% do return(target.type in ['duckdb', 'postgres']) %}
{% endmacro %}
