{#
  What the lineage schema holds. The tables are in tables.sql. Each feature defines its own views, and lists them here.

  Stores outlive releases: add tables, add columns at the end, and raise `store_format_version`.
  The next run then migrates the store by creating what it lacks.
#}
{% macro store_format_version() %}
  {% do return(2) %}
{% endmacro %}


{# The last format in which each view gained columns. #}
{% macro reshaped_views() %}
  {% do return({'runs': 2, 'transformations': 2, 'current_builds': 2}) %}
{% endmacro %}


{# By name, each table's `columns` with their types, and its `indexes`, each as the list of columns that SQL takes. #}
{% macro table_definitions() %}
  {% set state = provenance.run_state() %}
  {% if 'tables' not in state %}
    {% set re, tables = modules.re, {} %}
    {% for name, columns, indexes in re.findall('(\\w+) \\(([^)]*)\\)([^;]*);', provenance.table_layout()) %}
      {% do tables.update({name: {'columns': dict(re.findall('(\\w+) (\\w+)', columns)), 'indexes': re.findall('\\((.*?)\\)', indexes) | list}}) %}
    {% endfor %}
    {% do state.update({'tables': tables}) %}
  {% endif %}
  {% do return(state['tables']) %}
{% endmacro %}


{#
  The views that this warehouse can have, each after those that it reads. A run that finds them all needs none of their SQL.
  A fixed number of joins is no stand-in for recursion: `trust` would call a distant dataset trusted.
#}
{% macro view_names() %}
  {% set declared = provenance.warehouse() %}
  {% do return(
    'runs unfinished_runs transformations reported_events reported_runs reported_history dataset_readers graph_history'.split()
    + 'lineage_edges column_lineage expected_columns column_traces traces nodes incidents current_builds outbox'.split()
    + (['build_inputs'] if declared['json_items'] else [])
    + (['dataset_closure', 'column_closure', 'column_tags', 'trust'] if declared['recursive_union'] else [])
  ) %}
{% endmacro %}


{# The SQL of each of those. #}
{% macro view_definitions() %}
  {% set defined = {
    'incidents': provenance.incidents_view(), 'trust': provenance.trust_view(),
    'current_builds': provenance.current_builds_view(), 'outbox': provenance.outbox_view(),
  } %}
  {% for group in [provenance.log_views(), provenance.report_views(), provenance.graph_views(), provenance.transitive_views()] %}
    {% do defined.update(group) %}
  {% endfor %}
  {% set views = {} %}
  {% for name in provenance.view_names() %}
    {% do views.update({name: defined[name]}) %}
  {% endfor %}
  {% do return(views) %}
{% endmacro %}


{% macro store_database() %}
  {% do return(provenance.setting('database') or target.get('database')) %}
{% endmacro %}


{# Always with its database, since a schema may be mistaken for a database of the same name. #}
{% macro store_schema() %}
  {% set state = provenance.run_state() %}
  {% if 'store_schema' not in state %}
    {% set database = provenance.store_database() %}
    {% set parts = [provenance.name_as_configured(database, 'database')] if database else [] %}
    {% do state.update({'store_schema': (parts + [provenance.name_as_configured(provenance.setting('schema'), 'schema')]) | join('.')}) %}
  {% endif %}
  {% do return(state['store_schema']) %}
{% endmacro %}


{# One of the lineage schema's tables or views, as SQL. #}
{% macro table(name) %}
  {% do return(provenance.store_schema() ~ '.' ~ name) %}
{% endmacro %}


{# The warehouse's name for each type that a table may use. #}
{% macro column_types() %}
  {% do return(provenance.warehouse()['types'] or {
    'text': dbt.type_string(), 'integer': dbt.type_bigint(), 'number': dbt.type_float(), 'boolean': dbt.type_boolean(),
    'timestamp': dbt.type_timestamp(),
  }) %}
{% endmacro %}
