{# pg_catalog also lists what we may not read, which information_schema hides. #}
{% macro postgres__describe_store(database, schema, names) %}
  {% set sql %}
    select relation.relname as name, pg_has_role(coalesce(relation.relowner, namespace.nspowner), 'usage') as is_ours
    from pg_catalog.pg_namespace as namespace
    left join pg_catalog.pg_class as relation on relation.relnamespace = namespace.oid and relation.relkind in ('r', 'p', 'v', 'm')
    where namespace.nspname = {{ provenance.literal(schema) }}
  {% endset %}
  {% set found = provenance.try_query(sql) %}
  {% set rows = found.value or [] %}
  {% do return({
    'exists': rows | length > 0,
    'relations': rows | map(attribute='name') | select | list,
    'may_grant': rows | selectattr('name', 'eq', 'store_format') | selectattr('is_ours') | list | length > 0,
    'problem': found.error if database == target.database
      else "Postgres cannot reach the database '" ~ database ~ "' from '" ~ target.database ~ "'. Remove vars.provenance.database.",
  }) %}
{% endmacro %}


{% macro postgres__index_statements(table, indexes) %}
  {% set statements = [] %}
  {% for columns in indexes %}
    {% do statements.append('create index on ' ~ provenance.table(table) ~ ' (' ~ columns ~ ')') %}
  {% endfor %}
  {% do return(statements) %}
{% endmacro %}


{% macro postgres__may_be_running(run) %}
  {% set sql %}
    select pid from pg_catalog.pg_stat_activity
    where datname = current_database() and pid <> pg_backend_pid() and usename = {{ provenance.literal(run.warehouse_user) }}
      and application_name = current_setting('application_name')
  {% endset %}
  {% set others = provenance.try_query(sql) %}
  {% do return(others.error or others.value) %}
{% endmacro %}


{# A window would read each dataset's whole history. This reads the end of its index. #}
{% macro postgres__latest_rows(select, source, keys, count) %}
  {% set literals = [] %}
  {% for values in keys.values() %}
    {% do literals.append(provenance.literals(values)) %}
  {% endfor %}
  (values ({{ zip(*literals) | map('join', ', ') | unique(case_sensitive=true) | join('), (') }})) as wanted
  cross join lateral (
    {{ select }} {{ source }}{% for column in keys %} and entry.{{ column }} = wanted.column{{ loop.index }}{% endfor %}
    order by execution_ts desc limit {{ count }}
  ) as latest
{% endmacro %}


{# Steps through an index from one dataset to the next, and reads only the end of each one's history. #}
{% macro postgres__recent_builds() %}
  {% set log = provenance.here('provenance_log') ~ ' as entry' %}
  with recursive datasets (fqn) as (
    select min(dataset_fqn) from {{ log }}
    union all
    select (select min(dataset_fqn) from {{ log }} where dataset_fqn > fqn) from datasets where fqn is not null
  )
  select build.*
  from datasets
  cross join lateral (
    select * from {{ log }}
    where dataset_fqn = fqn and execution_ts >= coalesce(
      (select max(execution_ts) from {{ log }} where dataset_fqn = fqn and status = 'success'),
      (select max(execution_ts) from {{ log }} where dataset_fqn = fqn and status <> 'skipped'))
    offset 0
  ) as build
{% endmacro %}
