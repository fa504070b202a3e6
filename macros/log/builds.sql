{#
  For each model, seed and snapshot among the results: its `node`, the `sql` that it ran, its `inputs`
  as [node, fqn], its own `settings` over the project's, and its `row` for provenance_log.
#}
{% macro builds_from(results, run) %}
  {% set defaults = provenance.project_settings().valid %}
  {% set builds = [] %}
  {% for result in results if result.node.resource_type in ['model', 'seed', 'snapshot'] %}
    {% set node = graph['nodes'][result.node.unique_id] %}
    {% set has_settings = 'provenance' in (node['config']['meta'] or {}) or 'provenance' in (node['meta'] or {}) %}
    {% set settings = dict(defaults, **provenance.node_settings(node).valid) if has_settings else defaults %}
    {% if settings['enabled'] and node['config']['materialized'] != 'ephemeral' %}
      {% set sql = result.node.compiled_code or none %}
      {% set inputs = [] %}
      {% for parent in provenance.parents_of(node)['inputs'] %}
        {% do inputs.append([parent, provenance.fqn_as_read(parent, sql)]) %}
      {% endfor %}
      {% do builds.append({
        'node': node, 'sql': sql, 'inputs': inputs, 'settings': settings,
        'row': provenance.log_row(result, node, inputs, run),
      }) %}
    {% endif %}
  {% endfor %}
  {% do return(builds) %}
{% endmacro %}


{% macro log_row(result, node, inputs, run) %}
  {% set outcome = result.status | string %}
  {% set is_clone = run['build_mode'] == 'clone' %}
  {# A clone of a relation that exists already does nothing, though dbt calls it a success. #}
  {% set is_skipped = outcome in ['skipped', 'no-op', 'reused'] or (is_clone and outcome == 'success' and not result.adapter_response) %}
  {% set status = 'skipped' if is_skipped else 'success' if outcome == 'success' else 'error' %}
  {% set starts = result.timing | map(attribute='started_at') | select | list if not is_skipped %}
  {% set ends = result.timing | map(attribute='completed_at') | select | list if not is_skipped %}
  {% set affected = (result.adapter_response or {}).get('rows_affected') %}

  {% set input_builds = [] %}
  {% if is_clone and node.defer_relation and not is_skipped %}
    {% do input_builds.append({'node_id': node.unique_id, 'dataset_fqn': provenance.fqn(node.defer_relation), 'run_id': none}) %}
  {% elif not is_skipped %}
    {% for parent, fqn in inputs %}
      {% do input_builds.append({'node_id': parent['unique_id'], 'dataset_fqn': fqn, 'run_id': none}) %}
    {% endfor %}
  {% endif %}

  {% do return({
    'run_id': run['run_id'],
    'table_name': node['alias'],
    'row_count': none,
    'transformation_id': none if is_clone else provenance.logic_of(node)['id'],
    'execution_ts': provenance.utc(ends | max) if ends else run['ended_at'],
    'node_id': node['unique_id'],
    'dataset_fqn': provenance.fqn(node),
    'status': status,
    'environment': run['environment'],
    'resource_type': node['resource_type'],
    'materialization': node['config']['materialized'],
    'build_mode': run['build_mode'],
    'started_at': provenance.utc(starts | min) if starts else none,
    'duration_seconds': none if is_skipped else result.execution_time | round(3),
    'rows_affected': affected if status == 'success' and affected is integer and affected >= 0 else none,
    'row_count_is_estimate': false,
    'error_message': provenance.redact_error(result.message, result.node.compiled_code) if status == 'error' and result.message else none,
    'input_builds': input_builds,
  }) %}
{% endmacro %}


{# Fill in the run whose build each input held when its reader started. Runs may overlap. #}
{% macro note_input_builds(builds, run) %}
  {% set built_here = builds | map(attribute='row') | selectattr('status', 'eq', 'success') | map(attribute='dataset_fqn') | list %}
  {% set built_here = set(built_here) %}
  {% set waiting = [] %}
  {% for row in builds | map(attribute='row') %}
    {% for input in row['input_builds'] if not input['node_id'].startswith('source.') %}
      {% if input['dataset_fqn'] in built_here %}
        {% do input.update({'run_id': run['run_id']}) %}
      {% else %}
        {% do waiting.append([input, row['started_at'] or row['execution_ts']]) %}
      {% endif %}
    {% endfor %}
  {% endfor %}
  {% if not waiting %}
    {% do return(none) %}
  {% endif %}

  {% set fqns = waiting | map(attribute='0.dataset_fqn') | list %}
  {% set is_input = provenance.is_among('dataset_fqn', fqns) %}
  {% set start = 'timestamp ' ~ provenance.literal(run.started_at) %}
  {% set sql %}
    select dataset_fqn, run_id, cast(execution_ts as {{ provenance.column_types().text }}) as built_at
    from (
      {{ provenance.latest_rows(
        'provenance_log', 'dataset_fqn, run_id, execution_ts', provenance.is_held() ~ ' and execution_ts <= ' ~ start, {'dataset_fqn': fqns}) }}
      union all
      select dataset_fqn, run_id, execution_ts from {{ provenance.table('provenance_log') }}
      where {{ is_input }} and {{ provenance.is_held() }} and execution_ts > {{ start }}
      union all
      select dataset_fqn, run_id, occurred_at from {{ provenance.table('actions') }} where {{ is_input }} and action = 'restore'
    ) as held
    order by execution_ts
  {% endset %}
  {% set earlier = dict((provenance.fetch(sql, 'look up earlier builds') or []) | groupby('dataset_fqn', case_sensitive=true)) %}
  {% for input, read_at in waiting %}
    {% for build in earlier.get(input.dataset_fqn, []) if build.built_at | replace('T', ' ') <= read_at %}
      {% do input.update({'run_id': build.run_id}) %}
    {% endfor %}
  {% endfor %}
{% endmacro %}


{# The code behind each id that the store lacks. Compiled SQL comes from the first full build that succeeds. #}
{% macro new_transformations(builds, run) %}
  {% set ids = builds | map(attribute='row.transformation_id') | select | list %}
  {% if not ids %}
    {% do return([]) %}
  {% endif %}
  {% set sql %}
    select transformation_id, count(compiled_sql) as compiled
    from {{ provenance.table('transformation_log') }}
    where environment = {{ provenance.literal(run.environment) }} and {{ provenance.is_among('transformation_id', ids) }}
    group by transformation_id
  {% endset %}
  {% set stored = provenance.fetch(sql, 'look up known transformations') or [] %}
  {% set compiled = dict(zip(stored | map(attribute='transformation_id'), stored | map(attribute='compiled'))) %}

  {% set rows = [] %}
  {% for build in builds if not compiled.get(build['row']['transformation_id']) %}
    {% set sql = build.sql if build.row.status == 'success' and run.build_mode == 'full' else none %}
    {% if sql or build.row.transformation_id not in compiled %}
      {% set logic = provenance.logic_of(build.node) %}
      {% do rows.append({
        'transformation_id': logic.id,
        'environment': run.environment,
        'node_id': build.node.unique_id,
        'run_id': run.run_id,
        'recorded_at': run.ended_at,
        'raw_code': provenance.without_secrets(logic.code),
        'compiled_sql': provenance.without_secrets(sql),
        'config': provenance.without_secrets(tojson(logic.config)),
        'uses': provenance.without_secrets(tojson(logic.uses)),
      }) %}
    {% endif %}
  {% endfor %}
  {% do return(rows) %}
{% endmacro %}
