{#
  For each of the run's watches, by key: the `row_count` to measure a change from, and any `acceptance`
  that no passing check has used up yet. It is read once, outside any model's transaction.
#}
{% macro policy_history() %}
  {% set state = provenance.run_state() %}
  {% if 'policy_history' in state %}
    {% do return(state.policy_history) %}
  {% endif %}
  {% set history = state.setdefault('policy_history', {}) %}
  {% if not provenance.store_is_ready() %}
    {% do return(history) %}
  {% endif %}

  {% set watches = provenance.run_policies().watches.values() | list %}
  {% set here = 'environment = ' ~ provenance.literal(provenance.environment())
    ~ ' and ' ~ provenance.is_among('dataset_fqn', watches | map(attribute='dataset_fqn')) %}
  {% set counts = {} %}
  {% for row in provenance.fetch(provenance.good_counts_query(here), 'read earlier row counts') or [] %}
    {% do counts.update({(row.dataset_fqn, row.policy_node_id): row}) %}
  {% endfor %}
  {% set acceptances = provenance.fetch(provenance.acceptances_query(here), 'read accepted changes') or [] %}
  {% set acceptances = dict(zip(acceptances | map(attribute='dataset_fqn'), acceptances)) %}

  {% for watch in watches %}
    {% set checked, logged = counts.get((watch.dataset_fqn, watch.owner_id)), counts.get((watch.dataset_fqn, '')) %}
    {# A watcher compares with what it last saw, however often the dataset was built since. #}
    {% set is_own = watch.owner_id == watch.node_id %}
    {% set good = logged if not checked or (is_own and logged and logged.seen_at > checked.seen_at) else checked %}
    {% set accepted = acceptances.get(watch.dataset_fqn) %}
    {% set is_pending = accepted and (not checked or accepted.seen_at > checked.seen_at) %}
    {% do history.update({watch.key: {
      'row_count': good.row_count | int if good else none,
      'acceptance': dict(fromjson(accepted.details), actor=accepted.actor) if is_pending else none,
    }}) %}
  {% endfor %}
  {% do return(history) %}
{% endmacro %}


{#
  Each dataset's last good count as each policy saw it, and as the log did (with no policy_node_id).
  A count that was rejected is not good, nor one that breached row_count_change: a loss would look
  mended on the next run, and the repair like a new breach. A restored build counts from its restore.
#}
{% macro good_counts_query(here) %}
  select dataset_fqn, policy_node_id, row_count, cast(execution_ts as {{ dbt.type_string() }}) as seen_at
  from (
    select seen.*, row_number() over (partition by dataset_fqn, policy_node_id order by execution_ts desc) as age
    from (
      select run_id, dataset_fqn, policy_node_id, row_count, execution_ts
      from {{ provenance.table('pipeline_audit') }} where {{ here }} and check_type = 'policy'
      union all
      select run_id, dataset_fqn, '', row_count, execution_ts
      from {{ provenance.table('provenance_log') }}
      where {{ here }} and status = 'success' and build_mode = 'full' and not row_count_is_estimate
      union all
      select run_id, dataset_fqn, '', row_count, occurred_at
      from {{ provenance.table('actions') }} as restored
      join {{ provenance.table('provenance_log') }} as build using (environment, dataset_fqn, run_id)
      where {{ here }} and action = 'restore' and not row_count_is_estimate
      union all
      select run_id, dataset_fqn, '', row_count, execution_ts
      from {{ provenance.table('source_reads') }} where {{ here }} and not row_count_is_estimate
    ) as seen
    where row_count is not null and not exists (
      select 1 from {{ provenance.table('pipeline_audit') }} as breach
      where breach.run_id = seen.run_id and breach.dataset_fqn = seen.dataset_fqn and breach.check_type = 'policy'
        and seen.policy_node_id in (breach.policy_node_id, '')
        and (breach.status = 'fail' or (breach.status = 'warn' and breach.metric = 'row_count_change'))
    )
  ) as ranked
  where age = 1
{% endmacro %}


{# The latest comes last. #}
{% macro acceptances_query(here) %}
  select dataset_fqn, actor, details, cast(occurred_at as {{ dbt.type_string() }}) as seen_at
  from {{ provenance.table('actions') }}
  where {{ here }} and action = 'accept'
  order by occurred_at
{% endmacro %}
