{# We replace or drop only views that carry this comment. #}
{% macro audited_view_comment() %}
  {% do return('Audit columns, kept by dbt-provenance.') %}
{% endmacro %}


{# For `dbt run-operation`, before removing the package: drop this project's audited views in the current target. #}
{% macro drop_audited_views() %}
  {% set existing = provenance.audited_names() if provenance.can_hash_rows() else {} %}
  {% for node in graph.nodes.values() if node.resource_type in ['model', 'seed', 'snapshot'] %}
    {% set view = existing.get(provenance.fqn(node) | lower ~ '__audited') %}
    {% if view and view.is_ours and provenance.attempt(['drop view if exists ' ~ view.name], 'drop ' ~ view.name) %}
      {% do log('Dropped ' ~ view.name, info=true) %}
    {% endif %}
  {% endfor %}
{% endmacro %}


{#
  Each relation named like an audited view, by its fqn in lower case: its `name` as SQL, and whether it `is_ours`.
  With `views_suffice`, tables are left out where listing them takes time.
#}
{% macro audited_names(views_suffice=false) %}
  {% do return(adapter.dispatch('audited_names', 'provenance')(views_suffice)) %}
{% endmacro %}

{% macro default__audited_names(views_suffice=false) %}
  {% set sql = provenance.duckdb_audited_names_query(views_suffice) if target.type == 'duckdb' else provenance.postgres_audited_names_query() %}
  {% set found = {} %}
  {% for row in provenance.fetch(sql, 'list audited views') or [] %}
    {% set parts = [row.database_name, row.schema_name, row.relation_name] %}
    {% do found.update({parts | join('.') | lower: {
      'name': '"' ~ parts | map('replace', '"', '""') | join('"."') ~ '"',
      'is_ours': row.comment == provenance.audited_view_comment(),
    }}) %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}


{% macro duckdb_audited_names_query(views_suffice=false) %}
  select database_name, schema_name, view_name as relation_name, comment
  from duckdb_views() where not internal and ends_with(lower(view_name), '__audited')
  {% if not views_suffice %}
    union all
    select database_name, schema_name, table_name, null
    from duckdb_tables() where ends_with(lower(table_name), '__audited')
  {% endif %}
{% endmacro %}


{% macro postgres_audited_names_query() %}
  select
    current_database() as database_name, nspname as schema_name, relname as relation_name,
    obj_description(pg_class.oid, 'pg_class') as comment
  from pg_catalog.pg_class
  join pg_catalog.pg_namespace on pg_namespace.oid = relnamespace
  where right(relname, 9) = '__audited'
{% endmacro %}
