{# DuckDB's SQL cannot catch an error, so for macros alone we look before we write. #}
{% macro duckdb__describe_store(database, schema) %}
  {% set here %}
    lower(database_name) = lower({{ provenance.literal(database) }}) and lower(schema_name) = lower({{ provenance.literal(schema) }})
  {% endset %}
  {% set sql %}
    select 'database' as kind, case when readonly then 'read-only' else 'writable' end as name
    from duckdb_databases() where lower(database_name) = lower({{ provenance.literal(database) }})
    union all select 'schema', schema_name from duckdb_schemas() where {{ here }}
    union all select 'relation', table_name from duckdb_tables() where {{ here }}
    union all select 'relation', view_name from duckdb_views() where {{ here }}
  {% endset %}
  {% set found = provenance.query_rows(sql) %}
  {% set access = found | selectattr('kind', 'eq', 'database') | map(attribute='name') | first %}
  {% do return({
    'exists': 'schema' in found | map(attribute='kind'),
    'relations': found | selectattr('kind', 'eq', 'relation') | map(attribute='name') | map('lower') | list,
    'may_grant': false,
    'problem': "the database '" ~ database ~ "' is " ~ (access or 'not attached') ~ '.' if access != 'writable' else none,
  }) %}
{% endmacro %}


{# `dbt.type_float` warns here that it means four bytes, which would fail a run under --warn-error. #}
{% macro duckdb__column_types() %}
  {% do return({'text': 'text', 'integer': 'bigint', 'number': 'double', 'boolean': 'boolean', 'timestamp': 'timestamp'}) %}
{% endmacro %}


{# DuckDB has no roles, and one project often targets both it and a warehouse that has. #}
{% macro duckdb__grant_statements(grants) %}
  {% do return([]) %}
{% endmacro %}


{% macro duckdb__build_inputs_view(log) %}
  select
    run_id, environment, node_id, dataset_fqn,
    input.node_id as input_node_id, input.dataset_fqn as input_dataset, input.run_id as input_run_id
  from (
    select
      run_id, environment, node_id, dataset_fqn,
      unnest(from_json(input_builds, '[{"node_id": "varchar", "dataset_fqn": "varchar", "run_id": "varchar"}]')) as input
    from {{ log }}
  )
{% endmacro %}


{# Only one process can hold a DuckDB file open for writing, and this one does. #}
{% macro duckdb__may_be_running(run) %}
  {% do return(target.path.startswith(('md:', 'motherduck:'))) %}
{% endmacro %}


{% macro duckdb__describe_tables(nodes) %}
  {% set names = nodes | map(attribute='identifier') | select | list + nodes | map(attribute='alias') | select | list %}
  {% set sql %}
    select lower(concat_ws('.', database_name, schema_name, table_name)) as fqn, estimated_size
    from duckdb_tables()
    where {{ provenance.is_among('lower(schema_name)', nodes | map(attribute='schema') | map('lower')) }}
      and {{ provenance.is_among('lower(table_name)', names | map('lower')) }}
  {% endset %}
  {% set found = provenance.fetch(sql, 'list tables') or [] %}
  {% set estimates = dict(zip(found | map(attribute='fqn'), found | map(attribute='estimated_size'))) %}
  {% set tables = {} %}
  {% for node in nodes %}
    {% set fqn = provenance.fqn(node) | lower %}
    {% if fqn in estimates %}
      {% set parts = [node['database'], node['schema'], node['identifier'] or node['alias']] | map('replace', '"', '""') %}
      {% do tables.update({node['unique_id']: {'name': '"' ~ parts | join('"."') ~ '"', 'estimate': estimates[fqn]}}) %}
    {% endif %}
  {% endfor %}
  {% do return(tables) %}
{% endmacro %}
