{# Mark the builds that a gate stopped. To dbt they are errors like any other. #}
{% macro note_blocks(builds) %}
  {% set blocks = provenance.run_state().get('blocks', {}) %}
  {% for row in (builds | map(attribute='row') if blocks else []) if row['node_id'] in blocks %}
    {% set block = blocks[row['node_id']] %}
    {% do row.update({'status': 'blocked', 'row_count': block.row_count, 'error_message': block.reason}) %}
  {% endfor %}
{% endmacro %}


{# Judge what no gate has, and add the verdicts, the rejected builds' profiles and the incidents to the log's entries. #}
{% macro settle_policies(builds, run, entries) %}
  {% set state = provenance.run_state() %}
  {% if state.get('is_superseded') or run.build_mode != 'full' %}
    {% do return(none) %}
  {% endif %}
  {% set policies = provenance.run_policies() %}
  {% set rows = builds | map(attribute='row') | list if policies.watches else [] %}
  {% set rows = dict(zip(rows | map(attribute='node_id'), rows)) %}

  {% set judged = [] %}
  {% for key in provenance.watches_reached(policies, rows) %}
    {% set watch = policies.watches[key] %}
    {% set verdicts = state.get('verdicts', {}).get(key) or provenance.judge(watch, after_run=true) %}
    {% do judged.extend([dict(watch, verdicts=verdicts)] if verdicts else []) %}
    {% for verdict in verdicts %}
      {% do entries.pipeline_audit.append(provenance.audit_row(watch, verdict, run)) %}
    {% endfor %}
    {% if verdicts and key in rows and rows[key].row_count is none %}
      {% do rows[key].update({'row_count': verdicts[0].row_count}) %}
    {% endif %}
  {% endfor %}

  {% for node_id, block in state.get('blocks', {}).items() if 'profile' in block and node_id in rows %}
    {% for row in provenance.profile_rows(block.profile, block.types, rows[node_id]) %}
      {% do entries.column_profiles.append(dict(row, is_rejected=true)) %}
    {% endfor %}
  {% endfor %}
  {% do entries.update({'incident_events': provenance.incident_events(judged, run)}) %}
{% endmacro %}


{# The keys of the watches that have something to say: of what was built or rejected, and of what was read. #}
{% macro watches_reached(policies, rows) %}
  {% set known = provenance.run_state().get('verdicts', {}) %}
  {% set keys = provenance.sources_checked_for_freshness() | map(attribute='unique_id') | list %}
  {% for node_id, row in rows.items() if row['status'] != 'skipped' %}
    {% do keys.extend(policies.guards.get(node_id, [])) %}
    {% if row['status'] == 'success' or (row['status'] == 'blocked' and node_id in known) %}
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
