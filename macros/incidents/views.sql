{# An incident's details are those of its latest breach. #}
{% macro incidents_view() %}
  select
    state.incident_id,
    latest.dataset_fqn,
    case
      when state.closed_at is not null then 'closed'
      when state.acknowledged_at is not null then 'acknowledged'
      when state.escalated_at is not null then 'escalated'
      else 'open'
    end as status,
    latest.reason, latest.action, latest.node_id, latest.column_name, latest.alert_channel, latest.breaches,
    state.environment, state.opened_at, state.opened_run_id,
    latest.occurred_at as last_breached_at, latest.run_id as last_run_id, state.breach_count,
    state.acknowledged_at, state.acknowledged_by, state.escalated_at,
    state.closed_at, state.closed_run_id, state.resolution
  from (
    select
      incident_id,
      environment,
      min(case when event = 'opened' then occurred_at end) as opened_at,
      min(case when event = 'opened' then run_id end) as opened_run_id,
      count(case when event in ('opened', 'breached') then 1 end) as breach_count,
      min(case when event = 'acknowledged' then occurred_at end) as acknowledged_at,
      min(case when event = 'acknowledged' then actor end) as acknowledged_by,
      min(case when event = 'escalated' then occurred_at end) as escalated_at,
      min(case when event = 'closed' then occurred_at end) as closed_at,
      min(case when event = 'closed' then run_id end) as closed_run_id,
      min(case when event = 'closed' then reason end) as resolution
    from {{ provenance.table('incident_events') }}
    group by incident_id, environment
  ) as state
  join (
    select entry.*, row_number() over (partition by incident_id order by occurred_at desc) as age
    from {{ provenance.table('incident_events') }} as entry
    where event in ('opened', 'breached')
  ) as latest on latest.incident_id = state.incident_id and latest.age = 1
{% endmacro %}


{# One row for each dataset. Where several incidents reach it, the row tells of the nearest, and then the oldest. #}
{% macro trust_view() %}
  {% set edges = provenance.table('lineage_edges') %}
  select
    dataset.dataset_fqn,
    case when cause.incident_id is null then 'trusted' else 'suspect' end as status,
    case when cause.depth > 0 then 'Downstream of ' || cause.origin_dataset || ': ' else '' end || cause.reason as reason,
    cause.origin_dataset, cause.depth, cause.incident_id, cause.opened_at as suspect_since,
    coalesce(cause.incident_count, 0) as incident_count, dataset.node_id, dataset.environment
  from (
    select environment, dataset_fqn, max(node_id) as node_id
    from (
      select environment, dataset_fqn, node_id from {{ provenance.table('graph_history') }}
      where valid_to is null and dataset_fqn is not null
      union all
      select environment, parent_dataset, parent_node_id from {{ edges }}
      union all
      select environment, dataset_fqn, node_id from {{ provenance.table('incidents') }} where status <> 'closed'
    ) as named
    group by environment, dataset_fqn
  ) as dataset
  left join (
    select
      reach.dataset_fqn, reach.depth, incident.environment, incident.incident_id, incident.reason, incident.opened_at,
      incident.dataset_fqn as origin_dataset,
      count(*) over (partition by incident.environment, reach.dataset_fqn) as incident_count,
      row_number() over (
        partition by incident.environment, reach.dataset_fqn order by reach.depth, incident.opened_at, incident.incident_id
      ) as nearness
    from (
      select incident_id, dataset_fqn, min(depth) as depth
      from (
        {#- Reported edges can form a cycle, which the limit on depth ends. #}
        with recursive reached (incident_id, environment, dataset_fqn, depth) as (
          select incident_id, environment, dataset_fqn, 0 from {{ provenance.table('incidents') }} where status <> 'closed'
          union
          select reached.incident_id, reached.environment, edge.dataset_fqn, reached.depth + 1
          from reached
          join {{ edges }} as edge on edge.environment = reached.environment and edge.parent_dataset = reached.dataset_fqn
          where reached.depth < 1000
        )
        select * from reached
      ) as reached
      group by incident_id, dataset_fqn
    ) as reach
    join {{ provenance.table('incidents') }} as incident on incident.incident_id = reach.incident_id
  ) as cause on cause.environment = dataset.environment and cause.dataset_fqn = dataset.dataset_fqn and cause.nearness = 1
{% endmacro %}
