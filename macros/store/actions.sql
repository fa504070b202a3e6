{# Of a row of the log, as SQL. A build that did not succeed may be in place all the same. In format 1, a blocked one was unless rolled back. #}
{% macro is_held() %}
  {% set in_format_1 = 'false' if provenance.warehouse()['transactional_ddl'] else "status = 'blocked' and row_count is not null" %}
  {% do return("(status = 'success' or coalesce(is_in_place, " ~ in_format_1 ~ '))') %}
{% endmacro %}


{#
  The statement that records an action, to run in the transaction that does it. `run_id` is the run
  that the action is about, and `details` a mapping that holds no row values. It is recorded in
  the `environment` where it had its effect, which by default is the target's.
#}
{% macro action_insert(action, node_id=none, dataset_fqn=none, run_id=none, reason=none, details=none, environment=none) %}
  {% set person = provenance.current_run() %}
  {% set row = {
    'action': action, 'environment': environment or provenance.environment(), 'node_id': node_id, 'dataset_fqn': dataset_fqn,
    'run_id': run_id, 'actor': person.actor, 'warehouse_user': person.warehouse_user, 'occurred_at': provenance.utc(),
    'reason': provenance.without_secrets(reason), 'details': details,
  } %}
  {% set action_id = local_md5(tojson(row)) %}
  {# Python, where it is installed, seals these when dbt ends. #}
  {% do provenance.kept_for_run('actions', {}).update({action_id: row['environment']}) %}
  {% do return(provenance.inserts('actions', [dict(row, action_id=action_id)])[0]) %}
{% endmacro %}
