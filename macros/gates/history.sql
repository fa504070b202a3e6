{# A gate runs inside its model's transaction, so what it needs of the store is read when the run starts. #}
{% macro read_for_gates(started) %}
  {% set state = provenance.run_state() %}
  {% set conditions = provenance.flattened(provenance.run_policies().watches.values() | map(attribute='conditions')) %}
  {% set questions = provenance.policy_questions() if conditions | selectattr('action', 'eq', 'block') | list else {} %}
  {% if not questions or not provenance.store_is_ready(questions) %}
    {% do return(none) %}
  {% endif %}
  {% do provenance.ask_store(questions, 'read the earlier row counts') %}
  {% if not state['is_started'] %}
    {% set remedy = provenance.missing_rights(provenance.inspect_store()) %}
    {% do provenance.give_up_on_store(remedy) if remedy else state.update({'is_started': provenance.log_start(started)}) %}
  {% endif %}
{% endmacro %}


{# What the store knows of the run's watches. #}
{% macro policy_questions() %}
  {% set watches = provenance.run_policies().watches.values() | list %}
  {% set datasets = {'dataset_fqn': watches | map(attribute='dataset_fqn') | list} %}
  {% set here = 'environment = ' ~ provenance.literal(provenance.environment()) ~ ' and ' ~ provenance.is_among('dataset_fqn', datasets.dataset_fqn) %}
  {% set counted = {'dataset_fqn': 'text', 'row_count': 'integer', 'execution_ts': 'timestamp'} %}
  {% set is_checked = provenance.is_good_count(here, ['policy_node_id']) ~ " and check_type = 'policy'" %}
  {% do return({
    'checked_counts': {
      'columns': dict(counted, policy_node_id='text'),
      'sql': provenance.latest_rows('pipeline_audit', counted | join(', ') ~ ', policy_node_id', is_checked,
        dict(datasets, policy_node_id=watches | map(attribute='owner_id') | list)),
    },
    'logged_counts': {'columns': counted, 'sql': provenance.logged_counts_query(datasets, here)},
    'expected': {
      'columns': {'node_id': 'text', 'ranges': 'text'},
      'sql': provenance.latest_rows('expected_ranges', 'node_id, ranges', 'environment = ' ~ provenance.literal(provenance.environment()),
        {'node_id': watches | map(attribute='node_id') | list}),
    },
    'acceptances': {
      'columns': {'dataset_fqn': 'text', 'actor': 'text', 'details': 'text', 'occurred_at': 'timestamp'},
      'sql': 'select * from ' ~ provenance.table('actions') ~ ' where ' ~ here ~ " and action = 'accept'",
    },
  }) %}
{% endmacro %}


{#
  The `row_count` to measure a change from, or the `problem` that keeps it from being known, and any `acceptance`
  that no passing check has used up yet, and what the detector `expected` of today.
  A store that cannot be written holds counts that may be long out of date.
#}
{% macro history_of(watch) %}
  {% set state = provenance.run_state() %}
  {% set answers = state.get('answers', {}) %}
  {% if not state.get('store_is_ready') or 'acceptances' not in answers %}
    {% set cause = "the start hook did not run" if 'store_is_ready' not in state
      else "the schema '" ~ provenance.setting('schema') ~ "' cannot be used" %}
    {% do return({'row_count': none, 'acceptance': none, 'expected': {}, 'problem': 'the last good row count is unknown because ' ~ cause}) %}
  {% endif %}

  {% set checked = provenance.latest_of(
    answers['checked_counts'] | selectattr('policy_node_id', 'eq', watch.owner_id), watch, 'execution_ts') %}
  {% set logged = provenance.latest_of(answers['logged_counts'], watch, 'execution_ts') %}
  {% set accepted = provenance.latest_of(answers['acceptances'], watch, 'occurred_at') %}
  {# A watcher compares with what it last saw, however often the dataset was built since. #}
  {% set is_own = watch.owner_id == watch.node_id %}
  {% set good = logged if not checked or (is_own and logged and logged.at > checked.at) else checked %}
  {% set ranges = fromjson(answers['expected'] | selectattr('node_id', 'eq', watch.node_id) | map(attribute='ranges') | first | default('{}', true)) %}
  {% set is_pending = accepted and (not checked or accepted.at > checked.at) %}
  {% do return({
    'row_count': good.row_count if good else state.get('counts_before', {}).get(watch.key),
    'acceptance': dict(fromjson(accepted.details), actor=accepted.actor) if is_pending else none,
    'expected': ranges.get(provenance.utc()[:10]) or ranges.get('later') or {},
    'problem': none,
  }) %}
{% endmacro %}


{# The last of the rows about a watch's dataset, with its time as `at`, or none. #}
{% macro latest_of(rows, watch, time) %}
  {% set rows = rows | selectattr('dataset_fqn', 'eq', watch.dataset_fqn) | sort(attribute=time) | list %}
  {% do return(dict(rows[-1], at=provenance.utc(rows[-1][time])) if rows else none) %}
{% endmacro %}


{# Each dataset's last good count in the log. A restored build counts from its restore. #}
{% macro logged_counts_query(datasets, here) %}
  {% set is_logged = provenance.is_good_count(here) ~ ' and not row_count_is_estimate' %}
  {% set columns = 'dataset_fqn, row_count, execution_ts' %}
  {{ provenance.latest_rows('provenance_log', columns, is_logged ~ " and status = 'success' and build_mode = 'full'", datasets) }}
  union all
  {{ provenance.latest_rows('source_reads', columns, is_logged, datasets) }}
  union all
  select dataset_fqn, row_count, occurred_at
  from (
    select environment, dataset_fqn, run_id, row_count, row_count_is_estimate, occurred_at
    from (select environment, dataset_fqn, run_id, occurred_at from {{ provenance.table('actions') }} where {{ here }} and action = 'restore') as restored
    join {{ provenance.table('provenance_log') }} as built using (environment, dataset_fqn, run_id)
  ) as entry
  where {{ is_logged }}
{% endmacro %}


{#
  Of the row `entry`, as SQL. A count that was rejected is not good, nor one that breached row_count_change: a loss would
  look mended on the next run, and the repair like a new breach.
#}
{% macro is_good_count(here, also_same=[]) %}
  {% set is_breach = here ~ " and check_type = 'policy' and (status = 'fail' or (status = 'warn' and metric = 'row_count_change'))" %}
  environment = {{ provenance.literal(provenance.environment()) }} and row_count is not null
    and {{ provenance.for_warehouse('has_no_match')(provenance.table('pipeline_audit'), ['run_id', 'dataset_fqn'] + also_same, is_breach) }}
{% endmacro %}


{# A table that the store has no count of, as when a policy or this package is new, is counted before it is replaced. #}
{% macro count_before_build(watch) %}
  {% set history = provenance.history_of(watch) %}
  {% if history.row_count is none and not history.problem and 'row_count_change' in watch.conditions | map(attribute='metric') | list %}
    {% set existing = load_cached_relation(this) %}
    {% set found = provenance.query_rows('select count(*) as figure_0 from ' ~ provenance.for_warehouse('all_rows')(model, existing))
      if existing and existing.is_table else [] %}
    {# An empty one may be of `--empty`. #}
    {% for count in found | map(attribute='figure_0') | select %}
      {% do provenance.run_state()['counts_before'].update({watch.key: count | int}) %}
    {% endfor %}
  {% endif %}
{% endmacro %}
