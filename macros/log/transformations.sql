{# Which of the builds' ids the store has, and whether with `compiled` SQL. #}
{% macro transformations_question(builds, run) %}
  {% set sql %}
    select transformation_id, count(compiled_sql) as compiled
    from {{ provenance.table('transformation_log') }}
    where environment = {{ provenance.literal(run.environment) }}
      and {{ provenance.narrowed_to('transformation_id', builds | map(attribute='row.transformation_id') | select) }}
    group by transformation_id
  {% endset %}
  {% do return({'columns': {'transformation_id': 'text', 'compiled': 'integer'}, 'sql': sql}) %}
{% endmacro %}


{# The code behind each id that the store lacks. Compiled SQL comes from the first full build that succeeds. #}
{% macro new_transformations(builds, run, stored) %}
  {% set compiled = dict(zip(stored | map(attribute='transformation_id'), stored | map(attribute='compiled'))) %}
  {% set rows = [] %}
  {% for build in builds if build['row']['transformation_id'] and not compiled.get(build['row']['transformation_id']) %}
    {% set sql = build.sql if build.row.status == 'success' and run.build_mode == 'full' else none %}
    {% do rows.append(provenance.transformation_row(build.node, sql, run)) if sql or build.row.transformation_id not in compiled %}
  {% endfor %}
  {% do return(rows) %}
{% endmacro %}


{% macro transformation_row(node, sql, run) %}
  {% set logic = provenance.logic_of(node) %}
  {% do return({
    'transformation_id': logic.id,
    'environment': run.environment,
    'node_id': node.unique_id,
    'run_id': run.run_id,
    'recorded_at': run.ended_at,
    'raw_code': provenance.without_secrets(logic.code),
    'compiled_sql': provenance.storable_sql(node, sql),
    'config': provenance.without_secrets(tojson(logic.config)),
    'uses': provenance.without_secrets(tojson(logic.uses)),
    'variables': provenance.without_secrets(tojson(logic.variables, sort_keys=true)),
  }) %}
{% endmacro %}
