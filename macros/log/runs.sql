{% macro start_run() %}
  {% for problem in provenance.project_settings().problems %}
    {% do provenance.warn(problem) %}
  {% endfor %}
  {% set nodes = provenance.every_node() %}
  {% for node_id in selected_resources if node_id in nodes and 'provenance' in (nodes[node_id].config.meta or {}) %}
    {% for problem in provenance.node_settings(provenance.find_node(node_id)).problems %}
      {% do provenance.warn(problem) %}
    {% endfor %}
  {% endfor %}

  {% set run = provenance.current_run() %}
  {% set started = dict(run, event='started', occurred_at=run.started_at, details=provenance.may_build()) %}
  {% do provenance.run_state().update({'is_started': provenance.log_start(started), 'may_build': started.details}) %}
  {% do provenance.read_for_gates(started) if provenance.run_policies().watches %}
  {% if provenance.python_hook() %}
    {% do provenance.python_hook().run_started(selected_resources) %}
  {% endif %}
{% endmacro %}


{# Gives whether the event was written. Nearly every run finds the store current, so where a refusal does no harm, just try. #}
{% macro log_start(event) %}
  {% if provenance.catches_errors() and not provenance.try_statements([provenance.insert_if_current('run_events', event)]).error %}
    {% do return(true) %}
  {% elif not provenance.store_is_ready(may_wait=true) %}
    {% do return(false) %}
  {% endif %}
  {% set error = provenance.try_statements(provenance.inserts('run_events', [event])).error %}
  {% if error %}
    {% do provenance.give_up_on_store(provenance.with_remedy(error, {'exists': true, 'relations': ['store_format']})) %}
  {% endif %}
  {% do return(not error) %}
{% endmacro %}


{# Who is running what. #}
{% macro current_run() %}
  {% set state = provenance.run_state() %}
  {% if 'run' not in state %}
    {% set python = provenance.python_hook() %}
    {% set machine = python.machine() if python else {} %}
    {% set args = invocation_args_dict %}
    {% set command = 'source freshness' if args.which == 'freshness' else args.which %}
    {% set actor = provenance.first_variable([
      'DBT_PROVENANCE_ACTOR', 'GITHUB_ACTOR', 'GITLAB_USER_LOGIN', 'BUILD_REQUESTEDFOR', 'AIRFLOW_CTX_DAG_OWNER',
      'USER', 'USERNAME', 'LOGNAME']) %}
    {% set commit = provenance.first_variable([
      'DBT_PROVENANCE_GIT_COMMIT', 'DBT_CLOUD_GIT_SHA', 'GITHUB_SHA', 'CI_COMMIT_SHA', 'BUILD_SOURCEVERSION', 'GIT_COMMIT']) %}
    {% do state.update({'run': {
      'run_id': invocation_id,
      'environment': provenance.environment(),
      'started_at': provenance.utc(run_started_at),
      'project': project_name,
      'target': target.name,
      'command': machine.get('command') or command,
      'command_line': provenance.without_secrets(provenance.command_line(machine.get('command') or command, args)),
      'build_mode': 'clone' if command == 'clone' else 'empty' if args.get('empty') else 'sample' if args.get('sample') else 'full',
      'actor': provenance.without_secrets(actor or machine.get('user') or target.get('user')),
      'warehouse_user': provenance.without_secrets(target.get('user')),
      'git_commit': machine.get('git_commit') or commit,
      'dbt_version': dbt_version,
      'package_version': provenance.version(),
      'format_version': provenance.store_format_version(),
      'adapter': target.type,
      'host': machine.get('host'),
      'process_id': machine.get('process_id'),
    }}) %}
    {% do state['run'].update(provenance.scheduled_run(machine.get('flow_run_id'))) %}
  {% endif %}
  {% do return(state.run) %}
{% endmacro %}


{% macro first_variable(names) %}
  {% for name in names if env_var(name, '') %}
    {% do return(env_var(name)) %}
  {% endfor %}
  {% do return(none) %}
{% endmacro %}


{# Rebuilt from the flags that say what was built. The real one may hold secrets, so vars keep only their names. #}
{% macro command_line(command, args) %}
  {% set words = ['dbt', command] %}
  {% for flag in ['select', 'exclude', 'selector'] if args.get(flag) %}
    {% do words.append('--' ~ flag ~ ' ' ~ (args[flag] if args[flag] is string else args[flag] | join(' ')) | replace('fqn:', '')) %}
  {% endfor %}
  {# dbt v2 has `defer` on by default, which does nothing without a state. #}
  {% set has_state = args.get('state') or args.get('defer_state') %}
  {% for flag in ['full_refresh', 'empty', 'sample', 'defer', 'favor_state', 'fail_fast'] if args.get(flag) and (flag != 'defer' or has_state) %}
    {% do words.append('--' ~ flag | replace('_', '-')) %}
  {% endfor %}
  {% if args.get('vars') is mapping and args['vars'] %}
    {% do words.append('--vars {' ~ args['vars'] | join(': ..., ') ~ ': ...}') %}
  {% endif %}
  {% do return(words | join(' ')) %}
{% endmacro %}


{# The earlier runs here that never finished, or were cut off while Python recorded them. #}
{% macro unfinished_question(run) %}
  {% set sql %}
    select run_id, max(entry.host) as host, max(entry.process_id) as process_id, max(entry.warehouse_user) as warehouse_user,
      max(entry.occurred_at) as last_seen_at
    from (
      select *, case when host is not null then 1 else 0 end as has_python from {{ provenance.table('run_events') }}
      where environment = {{ provenance.literal(run.environment) }}
        and occurred_at > {{ provenance.time_literal(run_started_at - modules.datetime.timedelta(days=30)) }}
    ) as entry
    left join (select subject_id as sealed_id from {{ provenance.table('seals') }}) as seal on sealed_id = run_id
    where sealed_id is null
    group by run_id
    having count(case when event = 'interrupted' then 1 end) = 0
      and (count(case when event = 'finished' then 1 end) = 0 or max(has_python) = 1)
  {% endset %}
  {% do return({'sql': sql, 'columns': {
    'run_id': 'text', 'host': 'text', 'process_id': 'integer', 'warehouse_user': 'text', 'last_seen_at': 'timestamp'}}) %}
{% endmacro %}


{# An event for each of those that shows no sign of life. Where we cannot ask, a day of silence must do. #}
{% macro interruptions(run, unfinished) %}
  {% set python = provenance.python_hook() %}
  {% set events = [] %}
  {% for other in unfinished %}
    {% if python and other.host and other.host == run.host %}
      {% set is_alive = python.is_running(other.process_id) %}
    {% else %}
      {% set is_recent = provenance.seconds_at() - provenance.seconds_at(other.last_seen_at) < 86400 %}
      {% set is_alive = is_recent and provenance.for_warehouse('may_be_running')(other) %}
    {% endif %}
    {% if not is_alive %}
      {% do events.append({
        'run_id': other.run_id, 'environment': run.environment, 'event': 'interrupted', 'occurred_at': provenance.utc()}) %}
    {% endif %}
  {% endfor %}
  {% do return(events) %}
{% endmacro %}
