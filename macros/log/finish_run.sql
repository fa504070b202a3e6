{#
  Write all that the macros know of a run, in one transaction where there are those. `results` are dbt's, or mappings of
  the same shape. `status` and `ended_at` are for Python, which also logs runs whose hooks never ran.
  The rows stay in the run's state under `log`, for later steps and for Python.
#}
{% macro finish_run(results, status=none, ended_at=none) %}
  {% set state = provenance.run_state() %}
  {% set run = provenance.current_run() %}
  {% set watches = provenance.run_policies().watches %}
  {% set results = provenance.with_stopped_models(results) if watches else results | list %}
  {% set failed = results | map(attribute='status') | map('string') | select('in', ['error', 'fail', 'runtime error', 'partial success']) | list %}
  {% do run.update({'ended_at': provenance.utc(ended_at), 'status': status or ('error' if failed else 'success')}) %}

  {% set builds = provenance.builds_from(results, run) %}
  {% do provenance.guarded('finish with the gates', provenance.disarm_gates, [builds, results]) if watches %}
  {% set entries = {
    'provenance_log': builds | map(attribute='row') | list,
    'pipeline_audit': provenance.checks_from(results, run) if results | selectattr('node.resource_type', 'in', ['test', 'unit_test', 'source']) | list else [],
  } %}
  {% do state.update({'log': entries}) %}

  {% set waiting = provenance.inputs_built_earlier(builds, run) %}
  {% set questions = dict(provenance.edge_questions(builds, run), transformations=provenance.transformations_question(builds, run)) %}
  {% if waiting %}
    {% do questions.update({'held': provenance.held_question(waiting, run), 'unfinished_builds': provenance.unfinished_builds_question(run)}) %}
  {% endif %}
  {% do questions.update(provenance.policy_questions()) if watches %}
  {% do questions.update({'incidents': provenance.incidents_question(watches.values(), run), 'unlogged_blocks': provenance.unlogged_blocks_question(run)}) %}
  {% do questions.update({'unfinished': provenance.unfinished_question(run)} if not state.get('is_superseded') else {}) %}
  {% set measured = provenance.datasets_to_measure(builds, run) %}
  {% set sketched = measured['items'] | selectattr('is_sketched') | list %}
  {% do questions.update(provenance.measure_questions(sketched, run)) if sketched %}
  {% set declared = provenance.warehouse() %}
  {% set listing = provenance.for_warehouse('listing_question')(provenance.nodes_scanned(measured['items'])) if declared['catalog_is_local'] and measured['items'] else {} %}
  {% if not provenance.store_is_ready(dict(questions, **listing)) %}
    {% do return(false) %}
  {% endif %}
  {% set answers = provenance.ask_store(questions, 'read the store') or {} %}
  {% if declared['catalog'] and not declared['catalog_is_local'] and measured['items'] and provenance.catches_errors() %}
    {% set answers = dict(answers, **provenance.ask_catalog_apart(measured['items'], builds)) %}
  {% endif %}

  {% do provenance.note_input_builds(waiting, answers.get('held', []), answers.get('unfinished_builds', []), run) if waiting %}
  {% do entries.update(dict(provenance.measure(measured['items'], builds, answers), source_reads=measured['source_reads'])) %}
  {% if watches or answers.get('incidents') or answers.get('unlogged_blocks') %}
    {% do provenance.guarded('check the policies', provenance.settle_policies, [builds, run, entries]) %}
  {% endif %}
  {% do provenance.hand_over_figures(entries, answers) %}
  {% do entries.update({'transformation_log': provenance.new_transformations(builds, run, answers.get('transformations', []))}) %}
  {% do entries.update(provenance.edge_changes(builds, run, answers)) %}
  {% do entries.update({'fingerprints': ('fingerprints' in state and provenance.guarded('take fingerprints', provenance.finish_fingerprints, [builds, run])) or []}) %}
  {% set started = [] if state.get('is_started') else [dict(run, event='started', occurred_at=run.started_at)] %}
  {% set others = answers.get('unfinished', []) | rejectattr('run_id', 'eq', run.run_id) | list %}
  {% do entries.update({'run_events': started + (provenance.interruptions(run, others) if others else []) + [{
    'run_id': run.run_id, 'environment': run.environment, 'event': 'finished', 'occurred_at': run.ended_at, 'status': run.status,
  }]}) %}

  {% set statements = [] %}
  {% for table, rows in entries.items() %}
    {% do statements.extend(provenance.inserts(table, rows)) %}
  {% endfor %}
  {% do state.update({'is_logged': provenance.append(statements, 'write the log')}) %}
  {% if not state.is_logged %}
    {# If a table has gone, `record` and the next run will find it back. #}
    {% do provenance.try_macro(provenance.prepare_store, []) %}
  {% endif %}
  {% do provenance.guarded('renew the audited views', provenance.renew_audited_views, [builds, run]) if builds | selectattr('settings.audit') | list %}
  {% do return(state.is_logged) %}
{% endmacro %}
