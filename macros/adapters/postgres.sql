{# An E'' string means the same whatever standard_conforming_strings is. #}
{% macro postgres__text_style() %}
  {% do return({'prefix': '' if target.type == 'redshift' else 'E', 'escapes': [['\\', '\\\\'], ["'", "''"]]}) %}
{% endmacro %}


{# The same as dbt's type macros give, which it would compile for every run. #}
{% macro postgres__column_types() %}
  {% set text = 'varchar(max)' if target.type == 'redshift' else 'text' %}
  {% do return({'text': text, 'integer': 'bigint', 'number': 'float', 'boolean': 'boolean', 'timestamp': 'timestamp'}) %}
{% endmacro %}


{# Run PL/pgSQL and catch its errors in the server. Session settings carry the outcome back. #}
{% macro postgres_block(body, begin=false) %}
  {% set sql %}
    do {{ provenance.dollar_quoted("
      declare answer text := '';
      begin
        perform set_config('lock_timeout', '30s', true);
        " ~ body ~ "
        perform set_config('provenance.answer', answer, true), set_config('provenance.error', '', true);
      exception when others or query_canceled then
        perform set_config('provenance.answer', '', true), set_config('provenance.error', sqlerrm, true);
      end") }};
    select current_setting('provenance.answer'), current_setting('provenance.error')
  {% endset %}
  {% set answer, error = adapter.add_query(sql, auto_begin=begin, abridge_sql_log=true)[1].fetchone() %}
  {% do return({'value': fromjson(answer) if answer else none, 'error': error or none}) %}
{% endmacro %}


{# Text cannot hold its own hash, so nothing in it can close the quote. #}
{% macro dollar_quoted(text) %}
  {% set tag = '$q' ~ local_md5(text) ~ '$' %}
  {% do return(tag ~ text ~ tag) %}
{% endmacro %}


{% macro postgres__try_statements(statements) %}
  {% if target.type == 'redshift' %}
    {% do return(provenance.default__try_statements(statements)) %}
  {% endif %}
  {% set body = [] %}
  {% for sql in statements %}
    {% do body.append('execute ' ~ provenance.dollar_quoted(sql) ~ ';') %}
  {% endfor %}
  {% set outcome = provenance.postgres_block(body | join('\n'), begin=true) %}
  {% do adapter.commit() %}
  {% do return(outcome) %}
{% endmacro %}


{% macro postgres__try_query(sql) %}
  {% if target.type == 'redshift' %}
    {% do return(provenance.default__try_query(sql)) %}
  {% endif %}
  {% set as_json = "select coalesce(json_agg(found), '[]') from (" ~ sql ~ '\n) as found' %}
  {% do return(provenance.postgres_block('execute ' ~ provenance.dollar_quoted(as_json) ~ ' into answer;')) %}
{% endmacro %}


{# The lock belongs to a transaction, since a pooler may hand the session to someone else. #}
{% macro postgres__with_lock(name, macro, arguments) %}
  {% if target.type == 'redshift' %}
    {% do return(macro(*arguments)) %}
  {% endif %}
  {% set key = provenance.literal(name ~ ' ' ~ provenance.setting('schema')) %}
  {% do adapter.execute('begin') %}
  {% do provenance.postgres_block('perform pg_advisory_xact_lock(hashtext(' ~ key ~ '));') %}
  {% set value = macro(*arguments) %}
  {% do adapter.execute('commit') %}
  {% do return(value) %}
{% endmacro %}


{# pg_catalog also lists what we may not read, which information_schema hides. #}
{% macro postgres__describe_store(database, schema) %}
  {% if target.type == 'redshift' %}
    {% do return(provenance.default__describe_store(database, schema)) %}
  {% endif %}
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


{% macro postgres__create_store_schema() %}
  {% do return('create schema if not exists ' ~ provenance.quote(provenance.setting('schema'))) %}
{% endmacro %}


{% macro postgres__index_statements(table, indexes) %}
  {% set statements = [] %}
  {% for columns in indexes if target.type != 'redshift' %}
    {% do statements.append('create index on ' ~ provenance.table(table) ~ ' (' ~ columns | join(', ') ~ ')') %}
  {% endfor %}
  {% do return(statements) %}
{% endmacro %}


{# Each relation by name: `all tables in schema` would also expose whatever else is kept there. #}
{% macro postgres__grant_statements(grants) %}
  {% set tables = provenance.table_definitions() | list %}
  {% set statements = [] %}
  {% for privilege, roles in grants.items() %}
    {% set relations = [] %}
    {% for name in tables + (provenance.view_definitions() | list if privilege == 'select' else []) %}
      {% do relations.append(provenance.table(name)) %}
    {% endfor %}
    {% for role in roles %}
      {% set grantee = 'public' if role | lower == 'public' else provenance.quote(role) %}
      {% do statements.append('grant usage on schema ' ~ provenance.quote(provenance.setting('schema')) ~ ' to ' ~ grantee) %}
      {% do statements.append('grant ' ~ privilege ~ ' on ' ~ relations | join(', ') ~ ' to ' ~ grantee) %}
    {% endfor %}
  {% endfor %}
  {% do return(statements) %}
{% endmacro %}


{% macro postgres__build_inputs_view(log) %}
  {% if target.type == 'redshift' %}
    {% do return(none) %}
  {% endif %}
  select
    entry.run_id, entry.environment, entry.node_id, entry.dataset_fqn,
    input.node_id as input_node_id, input.dataset_fqn as input_dataset, input.run_id as input_run_id
  from {{ log }} as entry
  cross join json_to_recordset(entry.input_builds::json) as input (node_id text, dataset_fqn text, run_id text)
{% endmacro %}


{% macro postgres__may_be_running(run) %}
  {% if target.type == 'redshift' %}
    {% do return(provenance.default__may_be_running(run)) %}
  {% endif %}
  {% set sql %}
    select pid from pg_catalog.pg_stat_activity
    where datname = current_database() and pid <> pg_backend_pid() and usename = {{ provenance.literal(run.warehouse_user) }}
      and application_name = current_setting('application_name')
  {% endset %}
  {% do return(provenance.try_query(sql).value != []) %}
{% endmacro %}


{#
  The estimate is the planner's: rows a page when last analysed, times the pages now. A new table has
  none, so `most_rows` (a page holds at most 291) says whether it is worth sampling.
#}
{% macro postgres__describe_tables(nodes) %}
  {% if target.type == 'redshift' %}
    {% do return(provenance.default__describe_tables(nodes)) %}
  {% endif %}
  {% set values = [] %}
  {% for node in nodes if node['database'] == target.database %}
    {% do values.append(node['unique_id']) %}
    {% for part in [node['schema'], node['identifier'] or node['alias']] %}
      {% do values.append(part if '"' ~ part ~ '"' in node['relation_name'] else part | lower) %}
    {% endfor %}
  {% endfor %}
  {% if not values %}
    {% do return({}) %}
  {% endif %}

  {% set sql %}
    select
      wanted.node_id,
      format('%I.%I', namespace.nspname, relation.relname) as name,
      size.pages,
      size.pages * 291 as most_rows,
      case when relation.relpages > 0 and relation.reltuples > 0
        then round(relation.reltuples / relation.relpages * size.pages) end as estimate
    from (values ({{ provenance.literals(values) | batch(3) | map('join', ', ') | join('), (') }})) as wanted (node_id, schema_name, table_name)
    join pg_catalog.pg_namespace as namespace on namespace.nspname = wanted.schema_name
    join pg_catalog.pg_class as relation on relation.relnamespace = namespace.oid and relation.relname = wanted.table_name
    cross join lateral (
      select coalesce(
        case when relation.relkind = 'p' then (select sum(pg_relation_size(relid)) from pg_partition_tree(relation.oid)) end,
        pg_relation_size(relation.oid), 0
      )::bigint / current_setting('block_size')::int as pages
    ) as size
    where relation.relkind in ('r', 'p', 'm') and relation.relispopulated
      and has_schema_privilege(namespace.oid, 'usage') and has_any_column_privilege(relation.oid, 'select')
  {% endset %}
  {% set tables = provenance.fetch(sql, 'list tables') or [] %}
  {% do return(dict(zip(tables | map(attribute='node_id'), tables))) %}
{% endmacro %}


{% macro postgres__sample_row_count(table) %}
  {% set share = [1, 1000 / table.pages] | min %}
  {% set sample = provenance.fetch(
    'select count(*) as row_count from ' ~ table.name ~ ' tablesample system (' ~ share * 100 ~ ') repeatable (0)',
    'estimate the size of ' ~ table.name) %}
  {% do return(sample[0].row_count / share if sample else none) %}
{% endmacro %}
