{# Fill in the run of each input that this run built. Gives the other inputs, each with the time when it was read. #}
{% macro inputs_built_earlier(builds, run) %}
  {% set built_here = set(builds | map(attribute='row') | selectattr('status', 'eq', 'success') | map(attribute='dataset_fqn') | list) %}
  {% set waiting = [] %}
  {% for row in builds | map(attribute='row') %}
    {% for input in row['input_builds'] if not input['node_id'].startswith('source.') %}
      {% if input['dataset_fqn'] in built_here %}
        {% do input.update({'run_id': run['run_id']}) %}
      {% else %}
        {% do waiting.append({'input': input, 'read_at': row['started_at'] or row['execution_ts']}) %}
      {% endif %}
    {% endfor %}
  {% endfor %}
  {% do return(waiting) %}
{% endmacro %}


{# The builds that those inputs may have held. Runs may overlap, so there may be several of one. #}
{% macro held_question(waiting, run) %}
  {% set fqns = waiting | map(attribute='input') | map(attribute='dataset_fqn') | list %}
  {% set is_input = provenance.narrowed_to('dataset_fqn', fqns) %}
  {% set start = provenance.time_literal(run.started_at) %}
  {% set sql %}
    {{ provenance.latest_rows(
      'provenance_log', 'dataset_fqn, run_id, environment, execution_ts', provenance.is_held() ~ ' and execution_ts <= ' ~ start, {'dataset_fqn': fqns}) }}
    union all
    select dataset_fqn, run_id, environment, execution_ts from {{ provenance.table('provenance_log') }}
    where {{ is_input }} and {{ provenance.is_held() }} and execution_ts > {{ start }}
    union all
    select dataset_fqn, run_id, environment, occurred_at from {{ provenance.table('actions') }} where {{ is_input }} and action = 'restore'
  {% endset %}
  {% do return({'columns': {'dataset_fqn': 'text', 'run_id': 'text', 'environment': 'text', 'execution_ts': 'timestamp'}, 'sql': sql}) %}
{% endmacro %}


{# Fill in the run whose build each of those inputs held when its reader started. #}
{% macro note_input_builds(waiting, held, unfinished, run) %}
  {% set earlier = dict(held | groupby('dataset_fqn', case_sensitive=true) | list) %}
  {% for one in waiting %}
    {% set last = {'at': '', 'environment': run.environment} %}
    {% for build in earlier.get(one.input.dataset_fqn, []) | sort(attribute='execution_ts') if provenance.utc(build.execution_ts) <= one.read_at %}
      {% do one.input.update({'run_id': build.run_id}) %}
      {% do last.update({'at': provenance.utc(build.execution_ts), 'environment': build.environment}) %}
    {% endfor %}
    {% do provenance.note_unfinished_run(one.input, unfinished, last, one.read_at) if unfinished %}
  {% endfor %}
{% endmacro %}


{# If a run that began since the `last` build may have built the input and has not finished, the input names that run instead. #}
{% macro note_unfinished_run(input, unfinished, last, read_at) %}
  {% for other in unfinished | sort(attribute='started_at') if other.environment == last.environment
      and (other.may_build is none or ('"' ~ input.node_id ~ '"') in other.may_build) %}
    {% if last.at < provenance.utc(other.started_at) and provenance.utc(other.started_at) <= read_at %}
      {% do input.update({'run_id': none, 'unfinished_run_id': other.run_id}) %}
    {% endif %}
  {% endfor %}
{% endmacro %}
