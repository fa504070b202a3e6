{#
  The orchestrator's run that this invocation is part of, from what the orchestrator puts in the environment.
  An orchestrator's own word comes before OpenLineage's, whose parent is often one task, and whose root may be another job's run.
#}
{% macro scheduled_run(flow_run_id=none) %}
  {# Dagster tells dbt only the start of its run's id, in the name of a target folder: step-run-invocation. #}
  {% set dagster = env_var('DAGSTER_DBT_CLI', '') and modules.re.findall('-([0-9a-f]{7})-[0-9a-f]{7}$', env_var('DBT_TARGET_PATH', '')) | join %}
  {% set prefect = env_var('PREFECT__FLOW_RUN_ID', '') or flow_run_id %}
  {% if env_var('DBT_PROVENANCE_JOB_RUN_ID', '') %}
    {% set found = ['custom', env_var('DBT_PROVENANCE_JOB', ''), env_var('DBT_PROVENANCE_JOB_RUN_ID')] %}
  {% elif env_var('AIRFLOW_CTX_DAG_RUN_ID', '') %}
    {% set found = ['airflow', env_var('AIRFLOW_CTX_DAG_ID', ''), env_var('AIRFLOW_CTX_DAG_RUN_ID')] %}
  {% elif dagster %}
    {% set found = ['dagster', env_var('DAGSTER_RUN_JOB_NAME', ''), dagster] %}
  {% elif prefect %}
    {% set found = ['prefect', '', prefect] %}
  {% elif env_var('DBT_CLOUD_RUN_ID', '') %}
    {% set found = ['dbt_cloud', env_var('DBT_CLOUD_JOB_ID', ''), env_var('DBT_CLOUD_RUN_ID')] %}
  {% else %}
    {% set found = provenance.openlineage_root() if provenance.first_variable(['OPENLINEAGE_CONTEXT', 'OPENLINEAGE_ROOT_PARENT_ID', 'OPENLINEAGE_PARENT_ID']) else none %}
  {% endif %}
  {% do return({'orchestrator': found[0], 'parent_job': found[1] or none, 'parent_run_id': found[2]} if found else {}) %}
{% endmacro %}


{# Python warns of a variable that cannot be read. #}
{% macro openlineage_root() %}
  {% set context = fromjson(env_var('OPENLINEAGE_CONTEXT'), {}) if env_var('OPENLINEAGE_CONTEXT', '') else {} %}
  {% set parent = context.get('parent') if context is mapping else none %}
  {% set root = (parent.get('root') or parent) if parent is mapping else none %}
  {% if root is mapping and root.get('job') is mapping and root.get('run') is mapping and root['run'].get('runId') %}
    {% do return(['openlineage', root['job'].get('name', '') | string, root['run']['runId'] | string]) %}
  {% endif %}
  {% set path = (provenance.first_variable(['OPENLINEAGE_ROOT_PARENT_ID', 'OPENLINEAGE_PARENT_ID']) or '') | trim %}
  {% set parts = path.split('://')[-1].split('/') %}
  {% do return(['openlineage', parts[1:-1] | join('/'), parts[-1]] if parts | length > 2 and parts[-1] else none) %}
{% endmacro %}
