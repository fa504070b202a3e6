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
  {% for row in provenance.fetch(provenance.good_counts_query(watches, here), 'read earlier row counts') or [] %}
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
  A restored build counts from its restore. The latest comes last.
#}
{% macro good_counts_query(watches, here) %}
  {% set is_checked = provenance.is_good_count('breach.policy_node_id = entry.policy_node_id') ~ " and check_type = 'policy'" %}
  {% set is_logged = provenance.is_good_count() ~ ' and not row_count_is_estimate' %}
  {% set columns = 'dataset_fqn, row_count, execution_ts' %}
  {% set datasets = {'dataset_fqn': watches | map(attribute='dataset_fqn') | list} %}
  {% set owners = dict(datasets, policy_node_id=watches | map(attribute='owner_id') | list) %}

  select dataset_fqn, policy_node_id, row_count, cast(execution_ts as {{ provenance.column_types().text }}) as seen_at
  from (
    {{ provenance.latest_rows('pipeline_audit', columns ~ ', policy_node_id', is_checked, owners) }}
    union all
    select {{ columns }}, '' from (
      {{ provenance.latest_rows('provenance_log', columns, is_logged ~ " and status = 'success' and build_mode = 'full'", datasets) }}
      union all
      {{ provenance.latest_rows('source_reads', columns, is_logged, datasets) }}
      union all
      select dataset_fqn, row_count, occurred_at
      from (
        select environment, dataset_fqn, run_id, row_count, row_count_is_estimate, occurred_at
        from {{ provenance.table('actions') }} as restored
        join {{ provenance.table('provenance_log') }} as build using (environment, dataset_fqn, run_id)
        where {{ here }} and action = 'restore'
      ) as entry
      where {{ is_logged }}
    ) as logged
  ) as seen
  order by execution_ts
{% endmacro %}


{#
  Of the row `entry`, as SQL. A count that was rejected is not good, nor one that breached row_count_change:
  a loss would look mended on the next run, and the repair like a new breach.
  For `not exists`, Postgres would read every earlier check.
#}
{% macro is_good_count(is_relevant_breach='1 = 1') %}
  environment = {{ provenance.literal(provenance.environment()) }} and row_count is not null and 0 = (
    select count(*) from {{ provenance.table('pipeline_audit') }} as breach
    where breach.run_id = entry.run_id and breach.dataset_fqn = entry.dataset_fqn and breach.check_type = 'policy'
      and (breach.status = 'fail' or (breach.status = 'warn' and breach.metric = 'row_count_change'))
      and {{ is_relevant_breach }}
  )
{% endmacro %}


{# The latest comes last. #}
{% macro acceptances_query(here) %}
  select dataset_fqn, actor, details, cast(occurred_at as {{ provenance.column_types().text }}) as seen_at
  from {{ provenance.table('actions') }}
  where {{ here }} and action = 'accept'
  order by occurred_at
{% endmacro %}
