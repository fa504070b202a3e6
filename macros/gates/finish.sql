{# dbt v2 gives no result for a microbatch model that failed. #}
{% macro with_stopped_models(results) %}
  {% set state = provenance.run_state() %}
  {% set met = (state.get('blocks', {}) | list + state.get('last_good', {}) | list) | unique(case_sensitive=true) | list %}
  {% set reported = results | map(attribute='node') | map(attribute='unique_id') | list if met else [] %}
  {% set stopped = [] %}
  {% for node_id in met if node_id not in reported %}
    {% do stopped.append({'node': graph.nodes[node_id], 'status': 'error', 'timing': [], 'execution_time': 0, 'message': none, 'adapter_response': {}}) %}
  {% endfor %}
  {% do return(results | list + stopped) %}
{% endmacro %}


{# Settle what the gates left open, and mark the builds that they stopped. To dbt those are errors like any other. #}
{% macro disarm_gates(builds, results) %}
  {% set blocks = provenance.gate_state()['blocks'] %}
  {% do provenance.remove_hooks() %}
  {% do provenance.guarded('put back what the gates could not judge', provenance.settle_last_good) %}
  {% do provenance.mark_undone_batches(results) %}
  {% for row in (builds | map(attribute='row') if blocks else []) if row['node_id'] in blocks %}
    {% set block = blocks[row['node_id']] %}
    {% set message = block.reason ~ (' ' ~ row['error_message'] if block.get('is_after_error') and row['error_message'] else '') %}
    {% do row.update({'status': 'blocked', 'row_count': block.row_count, 'error_message': message, 'is_in_place': true if block.is_in_place else false}) %}
  {% endfor %}
{% endmacro %}


{# Judge what no gate has, and add the verdicts, the rejected builds' figures and the incidents to the log's entries. #}
{% macro settle_policies(builds, run, entries) %}
  {% set state = provenance.gate_state() %}
  {% if state.get('is_superseded') or run.build_mode != 'full' %}
    {% do return(none) %}
  {% endif %}
  {% set policies = provenance.run_policies() %}
  {% set rows = builds | map(attribute='row') | list if policies.watches else [] %}
  {% set rows = dict(zip(rows | map(attribute='node_id'), rows)) %}

  {% set judged = [] %}
  {% for key in provenance.watches_reached(policies, rows) %}
    {% set watch = policies.watches[key] %}
    {% set verdicts = state['verdicts'].get(key) or (provenance.judge(watch) if key not in state['being_judged']
      else provenance.verdicts_on(watch, provenance.unmeasured(watch.conditions, 'it cannot be read'))) %}
    {% do judged.append(dict(watch, verdicts=verdicts)) %}
    {% set failed = verdicts | selectattr('status', 'eq', 'fail') | map(attribute='message') | join('; ') %}
    {% if failed and key not in state['verdicts'] and key not in state['being_judged'] and invocation_args_dict.which != 'freshness' %}
      {% do provenance.kept_for_run('ungated', []).append('In ' ~ provenance.name_of(provenance.find_node(watch.node_id)) ~ ', ' ~ failed ~ '.') %}
    {% endif %}
    {% for verdict in verdicts %}
      {% do entries.pipeline_audit.append(provenance.audit_row(watch, verdict, run)) %}
    {% endfor %}
    {% if key in rows and rows[key].row_count is none %}
      {% do rows[key].update({'row_count': verdicts[0].row_count}) %}
    {% endif %}
  {% endfor %}

  {% for node_id, block in state['blocks'].items() if block.get('measured') and node_id in rows %}
    {% set row = dict(rows[node_id], row_count=block['measured']['row']['row_count']) %}
    {% for table, figures in provenance.measurement_rows([dict(block['measured'], row=row)], is_rejected=true).items() %}
      {% do entries[table].extend(figures) %}
    {% endfor %}
  {% endfor %}
  {% do entries.update({'incident_events': provenance.incident_events(judged, run)}) %}
{% endmacro %}


{# The keys of the watches that have something to say: of what was built or rejected, and of what was read. #}
{% macro watches_reached(policies, rows) %}
  {% set state = provenance.run_state() %}
  {% set keys = provenance.sources_checked_for_freshness() | map(attribute='unique_id') | list %}
  {% for node_id, row in rows.items() if row['status'] != 'skipped' %}
    {# A build that was stopped may not have read its inputs. #}
    {% for key in policies.guards.get(node_id, []) if row['status'] == 'success' or key in state['being_judged'] %}
      {% do keys.append(key) %}
    {% endfor %}
    {% if row['status'] == 'success' or (row['status'] == 'blocked' and node_id in state['verdicts']) %}
      {% do keys.append(node_id) %}
    {% endif %}
  {% endfor %}
  {% do return(keys | select('in', policies.watches) | unique(case_sensitive=true) | list) %}
{% endmacro %}


{% macro audit_row(watch, verdict, run) %}
  {% do return({
    'run_id': run.run_id, 'environment': run.environment, 'node_id': watch.node_id, 'dataset_fqn': watch.dataset_fqn,
    'check_id': verdict.check_id, 'check_type': 'policy', 'check_name': verdict.condition, 'column_name': verdict.column,
    'status': verdict.status, 'severity': 'error' if verdict.action == 'block' else 'warn', 'failures': verdict.failures,
    'message': verdict.message ~ ('. Accepted by ' ~ verdict.accepted_by if verdict.accepted_by else ''),
    'execution_ts': verdict.checked_at, 'max_loaded_at': none,
    'policy_node_id': watch.owner_id, 'metric': verdict.metric, 'observed': verdict.observed, 'row_count': verdict.row_count,
  }) %}
{% endmacro %}
