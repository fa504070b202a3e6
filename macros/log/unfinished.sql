{#
  Runs that started and have not logged their end. Each may have built any node that it selected, so
  what those hold is unknown until they are built again. That holds while a run is still going, too.
#}

{# The models, seeds and snapshots that this run may build. `dbt retry` does not say what it selected. #}
{% macro nodes_to_build() %}
  {% set nodes = provenance.every_node() %}
  {% set found = [] %}
  {% if invocation_args_dict.which not in ['test', 'freshness'] %}
    {% for id in (nodes if provenance.is_retry() or not selected_resources else selected_resources) %}
      {% do found.append(provenance.find_node(id)) if id.startswith(('model.', 'seed.', 'snapshot.')) and id in nodes %}
    {% endfor %}
  {% endif %}
  {% do return(found) %}
{% endmacro %}


{# Their ids, as the JSON that a run's `started` event holds. dbt's `tojson` may escape a name, which a search would then miss. #}
{% macro may_build() %}
  {% set ids = provenance.nodes_to_build() | rejectattr('config.materialized', 'eq', 'ephemeral') | map(attribute='unique_id') | list %}
  {% do return('["' ~ ids | join('", "') ~ '"]' if ids else '[]') %}
{% endmacro %}


{% macro is_retry() %}
  {% set typed = invocation_args_dict.get('invocation_command') or '' %}
  {% do return(provenance.current_run().command == 'retry' or typed.split()[1:2] == ['retry']) %}
{% endmacro %}


{# A deferred input is of another environment. #}
{% macro unfinished_builds_question(run) %}
  {% set is_deferred = invocation_args_dict.get('defer') and (invocation_args_dict.get('state') or invocation_args_dict.get('defer_state')) %}
  {% do return({
    'columns': {'run_id': 'text', 'environment': 'text', 'started_at': 'timestamp', 'may_build': 'text'},
    'sql': 'select * from ' ~ provenance.table('unfinished_runs') ~ ' where run_id <> ' ~ provenance.literal(run.run_id)
      ~ ('' if is_deferred else ' and environment = ' ~ provenance.literal(run.environment)),
  }) %}
{% endmacro %}
