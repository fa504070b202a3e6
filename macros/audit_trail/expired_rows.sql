{#
  For each table that holds history, the condition on `entry` for its rows to be pruned, in the order of deletion.
  `here` is the condition for the environment, and `before` the cutoff as SQL.

  No deletion changes what a later condition selects, so a dry run counts, and an archive holds, just what goes.
  Rows that a seal hashes together (see store/seals/contents.py) go together.
#}
{% macro expired_rows(here, before) %}
  {% set schema = provenance.store_schema() %}
  {% set is_old %}
    entry.run_id in (
      select run_id from {{ schema }}.run_events where {{ here }} and event in ('started', 'finished')
      group by run_id having max(occurred_at) < {{ before }}
    )
  {% endset %}
  {% set is_spent = is_old ~ ' and ' ~ provenance.is_not_in(provenance.builds_to_keep(here)) %}

  {% set of_runs = {'provenance_log': is_spent, 'pipeline_audit': is_old} %}
  {% for table, time in {'source_reads': 'execution_ts', 'column_profiles': 'execution_ts', 'fingerprints': 'taken_at'}.items() %}
    {% set newest = provenance.newest_rows(table, here, 'node_id', time) %}
    {% do of_runs.update({table: is_spent ~ ' and ' ~ provenance.is_not_in(newest)}) %}
  {% endfor %}
  {% set unused_code %}
    {{ is_old }} and entry.transformation_id not in (
      select transformation_id from {{ schema }}.provenance_log as entry
      where {{ here }} and transformation_id is not null and not ({{ is_spent }})
    )
  {% endset %}
  {% set long_closed %}
    entry.incident_id in (select incident_id from {{ schema }}.incident_events where event = 'closed' and occurred_at < {{ before }})
  {% endset %}
  {% set replaced = 'entry.version_id in (select version_id from ' ~ schema ~ '.graph_history where ' ~ here ~ ' and valid_to < ' ~ before ~ ')' %}
  {% do of_runs.update({
    'transformation_log': unused_code,
    'incident_events': long_closed,
    'graph_versions': replaced ~ " or (entry.facet = 'dropped' and entry.valid_from < " ~ before ~ ')',
  }) %}

  {% set expired = provenance.delivered_messages(before) %}
  {% for table, definition in provenance.table_definitions().items() if 'version_id' in definition.columns and table != 'graph_versions' %}
    {% do expired.update({table: replaced}) %}
  {% endfor %}
  {% do expired.update(of_runs) %}
  {% do expired.update({'access_log': 'entry.occurred_at < ' ~ before, 'spool_batches': 'entry.arrived_at < ' ~ before}) %}
  {% do expired.update(provenance.expired_reports(here, before)) %}

  {# A run stays for as long as any of its rows does. #}
  {% set is_unneeded %}
    {{ is_old }} and entry.run_id not in (
      {%- for table, condition in of_runs.items() %}
      select run_id from {{ schema }}.{{ table }} as entry where {{ here }} and run_id is not null and not ({{ condition }})
      {{ 'union all' if not loop.last }}
      {%- endfor %}
    )
  {% endset %}
  {% do return(dict(
    expired,
    seal_contents='entry.subject_id in (select run_id from ' ~ schema ~ '.run_events as entry where ' ~ here ~ ' and ' ~ is_unneeded ~ ')',
    run_events=is_unneeded)) %}
{% endmacro %}


{# Each dataset's last build of each outcome that matters, the build that it holds after a restore, and those with a copy. #}
{% macro builds_to_keep(here) %}
  {%- for only in ['', " and status <> 'skipped'", " and status = 'success'", " and status = 'success' and build_mode = 'full'"] %}
  {{ provenance.newest_rows('provenance_log', here ~ only, 'dataset_fqn', 'execution_ts') }}
  union all
  {%- endfor %}
  select run_id, node_id from {{ provenance.table('current_builds') }} where {{ here }}
  {%- if provenance.can_keep_builds() %}
  union
  select run_id, node_id from ({{ provenance.kept_builds_query(here) }}) as copied
  {%- endif %}
{% endmacro %}


{% macro newest_rows(table, condition, dataset, time) %}
  select run_id, node_id from (
    select run_id, node_id, row_number() over (partition by {{ dataset }} order by {{ time }} desc, run_id) as age
    from {{ provenance.table(table) }} where {{ condition }}
  ) as ranked where age = 1
{% endmacro %}


{% macro is_not_in(builds) %}
  not exists (select 1 from ({{ builds }}) as kept where kept.run_id = entry.run_id and kept.node_id = entry.node_id)
{% endmacro %}


{# Messages that wait, or that were refused and set aside, stay with their batches. #}
{% macro delivered_messages(before) %}
  {% set schema = provenance.store_schema() %}
  {% set is_delivered %}
    exists (
      select 1 from {{ schema }}.outbox_receipts as receipt
      where receipt.message_id = entry.message_id and receipt.destination = entry.destination
        and receipt.environment = entry.environment and receipt.status <> 'refused' and receipt.settled_at < {{ before }}
    )
  {% endset %}
  {% set messages = 'select batch_id from ' ~ schema ~ '.outbox_messages as entry' %}
  {% do return({
    'outbox_batches': 'entry.batch_id in (' ~ messages ~ ' ' ~ dbt.except() ~ ' ' ~ messages ~ ' where not ' ~ is_delivered ~ ')',
    'outbox_messages': is_delivered,
    'outbox_receipts': is_delivered,
  }) %}
{% endmacro %}
