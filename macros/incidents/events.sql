{# The incident_events rows for a run. `judged` holds its watches, each with its `verdicts`. #}
{% macro incident_events(judged, run) %}
  {% set answers = provenance.run_state().get('answers', {}) %}
  {% if 'incidents' not in answers %}
    {% do return([]) %}
  {% endif %}
  {% set by_dataset = dict(judged | groupby('dataset_fqn', case_sensitive=true) | list) %}
  {% set latest = provenance.latest_incidents(answers['incidents']) %}
  {% set events = provenance.unlogged_breaches(answers['unlogged_blocks'], latest, run) %}

  {% set datasets = {} %}
  {% for fqn in (by_dataset | list + latest | list) | unique(case_sensitive=true) %}
    {% set dataset = provenance.standing_of(fqn, by_dataset.get(fqn, []), latest.get(fqn)) %}
    {% do datasets.update({dataset.fqn: dataset}) %}
  {% endfor %}
  {% set in_breach = datasets.values() | selectattr('breaches') | list %}

  {% for dataset in datasets.values() %}
    {% set origin = provenance.origin_of_breaches(dataset, in_breach) if dataset.new_breaches and not dataset.is_open else none %}
    {% if dataset.new_breaches and not origin %}
      {% do events.append(provenance.breach_event(dataset, run)) %}
    {% elif dataset.is_open and not dataset.breaches %}
      {% do events.append(provenance.closing_event(dataset, run)) %}
      {% do log('provenance: the incident on ' ~ dataset.fqn ~ ' is closed. ' ~ events[-1].reason, info=true) %}
    {% endif %}
    {% do provenance.warn_of_breaches(dataset, origin) %}
  {% endfor %}
  {% do return(events) %}
{% endmacro %}


{# Every open incident, and the closed ones of the datasets that are watched. #}
{% macro incidents_question(watches, run) %}
  {% set sql %}
    select * from {{ provenance.table('incidents') }}
    where environment = {{ provenance.literal(run.environment) }}
      and (status <> 'closed' or {{ provenance.is_among('dataset_fqn', watches | map(attribute='dataset_fqn')) }})
  {% endset %}
  {% do return({'sql': sql, 'columns': {
    'incident_id': 'text', 'dataset_fqn': 'text', 'node_id': 'text', 'status': 'text', 'breaches': 'text',
    'opened_at': 'timestamp', 'last_breached_at': 'timestamp',
  }}) %}
{% endmacro %}


{% macro latest_incidents(stored) %}
  {% set ordered = stored | sort(attribute='opened_at') | list %}
  {% do return(dict(zip(ordered | map(attribute='dataset_fqn'), ordered))) %}
{% endmacro %}


{# A dataset's `breaches`: those that this run found, and the earlier ones of policies that it did not check. #}
{% macro standing_of(fqn, watches, incident) %}
  {% set is_open = incident and incident.status != 'closed' %}
  {% set verdicts = provenance.flattened(watches | map(attribute='verdicts')) %}
  {% set new_breaches = verdicts | rejectattr('status', 'eq', 'pass') | list %}
  {% set checked = watches | map(attribute='owner_id') | list %}

  {% set breaches = new_breaches | list %}
  {% for breach in (fromjson(incident.breaches) if is_open else []) if breach.policy_node_id not in checked %}
    {% set owner = provenance.find_node(breach.policy_node_id) %}
    {% set read = provenance.read_policies(owner) if owner else none %}
    {% if read and (read.problems or incident.node_id in read.watches.values() | map(attribute='node_id') | list) %}
      {% do breaches.append(breach) %}
    {% endif %}
  {% endfor %}

  {# Runs that overlap derive the same id from the incident before, and so open one between them. #}
  {% set next_id = local_md5([provenance.environment(), fqn, incident.incident_id if incident else ''] | join(' '))[:12] %}
  {% do return({
    'fqn': fqn, 'node_id': (watches[0] if watches else incident).node_id,
    'incident_id': incident.incident_id if is_open else next_id, 'is_open': is_open,
    'verdicts': verdicts, 'new_breaches': new_breaches, 'breaches': breaches,
  }) %}
{% endmacro %}


{% macro breach_event(dataset, run) %}
  {% set breaches = dataset.breaches | sort(attribute='action') | list %}
  {% do return({
    'incident_id': dataset.incident_id, 'environment': run.environment, 'run_id': run.run_id, 'occurred_at': run.ended_at,
    'event': 'breached' if dataset.is_open else 'opened',
    'node_id': dataset.node_id, 'dataset_fqn': dataset.fqn, 'actor': run.actor,
    'action': breaches[0].action,
    'column_name': breaches[0].column,
    'alert_channel': (breaches | map(attribute='alert_channel') | select | list + [none])[0],
    'reason': breaches | map(attribute='message') | unique | join('; '),
    'breaches': breaches,
  }) %}
{% endmacro %}


{% macro closing_event(dataset, run) %}
  {% set accepted_by = (dataset.verdicts | map(attribute='accepted_by') | select | list + [none])[0] %}
  {% do return({
    'incident_id': dataset.incident_id, 'environment': run.environment, 'run_id': run.run_id, 'occurred_at': run.ended_at,
    'event': 'closed', 'node_id': dataset.node_id, 'dataset_fqn': dataset.fqn, 'actor': run.actor,
    'reason': 'The change was accepted by ' ~ accepted_by ~ '.' if accepted_by
      else 'It recovered: every condition passes.' if dataset.verdicts else 'Its policy was removed.',
  }) %}
{% endmacro %}


{# dbt has already shown a breach that blocked, as its model's error. #}
{% macro warn_of_breaches(dataset, origin) %}
  {% set was_stopped = invocation_args_dict.which != 'freshness' %}
  {% set breaches = dataset.new_breaches | selectattr('status', 'in', ['warn'] if was_stopped else ['warn', 'fail']) | list %}
  {% if breaches %}
    {% set name = provenance.name_of(provenance.find_node(dataset.node_id)) %}
    {% do provenance.warn('In ' ~ name ~ ', ' ~ breaches | map(attribute='message') | unique | join('; ') ~ '. '
      ~ ('It follows from the incident on ' ~ origin.fqn if origin else 'Incident ' ~ dataset.incident_id ~ ' is open') ~ '.'
      ~ (' ' ~ provenance.how_to_accept(name) if 'row_count_change' in breaches | map(attribute='metric') | list else '')) %}
  {% endif %}
{% endmacro %}
