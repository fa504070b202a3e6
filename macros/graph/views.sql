{% macro graph_views() %}
  {% set schema = provenance.store_schema() %}

  {% set history %}
    select
      version_id, environment, node_id, dataset_fqn, facet, digest, run_id, valid_from,
      case when replaced_at is null or dropped_at < replaced_at then dropped_at else replaced_at end as valid_to
    from (
      select
        entry.*,
        lead(valid_from) over (partition by environment, node_id, facet order by valid_from, version_id) as replaced_at,
        min(case when facet = 'dropped' then valid_from end) over (
          partition by environment, node_id
          order by valid_from desc, case when facet = 'dropped' then 1 else 0 end rows unbounded preceding
        ) as dropped_at
      from {{ schema }}.graph_versions as entry
    ) as dated
    where facet <> 'dropped'
  {% endset %}

  {% set views = {'graph_history': history} %}
  {% for view, table, columns in [
    ['lineage_edges', 'edge_versions', 'parent_dataset dataset_fqn parent_node_id node_id origin'],
    ['column_lineage', 'column_edge_versions',
      'parent_dataset parent_column dataset_fqn column_name type subtype origin masking node_id'],
    ['expected_columns', 'column_versions', 'model column_name data_type ordinal dataset_fqn node_id'],
    ['column_traces', 'column_trace_versions', 'dataset_fqn column_name status reason expression ordinal node_id'],
    ['traces', 'trace_versions', 'dataset_fqn status reason transformation_id node_id'],
    ['nodes', 'node_versions',
      'node_id kind name package dataset_fqn materialization description path parents owners tags meta column_docs details'],
  ] %}
    {% set current %}
      select fact.{{ columns.split() | join(', fact.') }}, fact.environment, history.run_id, history.valid_from
      from {{ schema }}.{{ table }} as fact
      join {{ schema }}.graph_history as history
        on history.version_id = fact.version_id and history.environment = fact.environment
      where history.valid_to is null
    {% endset %}
    {% set has_reports = view in ['lineage_edges', 'column_lineage'] %}
    {% do views.update({view: provenance.with_reported_edges(view, current) if has_reports else current}) %}
  {% endfor %}
  {% do return(views) %}
{% endmacro %}


{# These need `with recursive ... union`, in which a row that was found before ends a cycle. #}
{% macro transitive_views() %}
  {% set schema = provenance.store_schema() %}

  {% set datasets %}
    with recursive edges as (
      select environment, parent_dataset, dataset_fqn from {{ schema }}.lineage_edges
    ),
    paths as (
      select environment, parent_dataset as upstream_dataset, dataset_fqn from edges
      union
      select paths.environment, paths.upstream_dataset, edges.dataset_fqn
      from paths
      join edges on edges.environment = paths.environment and edges.parent_dataset = paths.dataset_fqn
    )
    select upstream_dataset, dataset_fqn, environment from paths where upstream_dataset <> dataset_fqn
  {% endset %}

  {% set columns %}
    with recursive edges as (
      select environment, parent_dataset, parent_column, dataset_fqn, column_name
      from {{ schema }}.column_lineage
      where column_name is not null
    ),
    paths as (
      select environment, parent_dataset as upstream_dataset, parent_column as upstream_column, dataset_fqn, column_name
      from edges
      union
      select paths.environment, paths.upstream_dataset, paths.upstream_column, edges.dataset_fqn, edges.column_name
      from paths
      join edges on edges.environment = paths.environment
        and edges.parent_dataset = paths.dataset_fqn and edges.parent_column = paths.column_name
    )
    select upstream_dataset, upstream_column, dataset_fqn, column_name, environment
    from paths
    where upstream_dataset <> dataset_fqn or upstream_column <> column_name
  {% endset %}

  {% do return({'dataset_closure': datasets, 'column_closure': columns, 'column_tags': provenance.column_tags_view(schema)}) %}
{% endmacro %}


{# The rules are those of graph/tags.py, and a test holds the two equal. #}
{% macro column_tags_view(schema) %}
  with recursive written as (
    select tag.environment, tag.dataset_fqn, tag.column_name, tag.tag_name as tag, tag.cleared_reason
    from {{ schema }}.column_tag_versions as tag
    join {{ schema }}.graph_history as history
      on history.version_id = tag.version_id and history.environment = tag.environment
    where history.valid_to is null and tag.dataset_fqn is not null
    union
    select told.environment, told.dataset_fqn, tag.column_name, tag.tag_name, cast(null as text)
    from {{ schema }}.reported_history as told
    join {{ schema }}.report_tags as tag on tag.description_id = told.description_id
    where told.valid_to is null
  ),
  known as (
    select distinct environment, dataset_fqn, column_name from {{ schema }}.expected_columns
  ),
  {#- YAML need not spell a column as the warehouse does, and may name one that does not exist. #}
  placed as (
    select
      written.environment, written.dataset_fqn, written.tag, written.cleared_reason,
      coalesce(exact.column_name, similar_one.column_name, written.column_name) as column_name
    from written
    left join known as exact on exact.environment = written.environment
      and exact.dataset_fqn = written.dataset_fqn and exact.column_name = written.column_name
    left join known as similar_one on similar_one.environment = written.environment
      and similar_one.dataset_fqn = written.dataset_fqn and lower(similar_one.column_name) = lower(written.column_name)
    where similar_one.column_name is not null or not exists (
      select 1 from known where known.environment = written.environment and known.dataset_fqn = written.dataset_fqn
    )
  ),
  {#- Nor need a declaration or a report. #}
  edges as (
    select
      edge.environment, parent_dataset, parent_column, edge.dataset_fqn, origin, coalesce(masking, false) as masking,
      coalesce(known.column_name, edge.column_name) as column_name, type = 'INDIRECT' as is_condition
    from {{ schema }}.column_lineage as edge
    left join known on origin <> 'parsed' and known.environment = edge.environment
      and known.dataset_fqn = edge.dataset_fqn and lower(known.column_name) = lower(edge.column_name)
    where (type = 'DIRECT' or subtype = 'CONDITIONAL') and edge.column_name is not null
      and not (coalesce(masking, false) and subtype = 'AGGREGATION' and not exists (
        select 1 from {{ schema }}.expected_columns as typed
        where typed.environment = edge.environment and typed.dataset_fqn = edge.dataset_fqn and typed.column_name = edge.column_name
          and (
            {%- for word in ['char', 'text', 'string', 'binary', 'blob', 'bytes', 'bytea', 'uuid'] %}
            position('{{ word }}' in lower(typed.data_type)) > 0{{ '' if loop.last else ' or' }}
            {%- endfor %}
          )
      ))
  ),
  spread as (
    select
      environment, dataset_fqn, column_name, tag, false as is_masked, false as is_derived,
      dataset_fqn as origin_dataset, column_name as origin_column,
      cast(null as text) as parent_dataset, cast(null as text) as parent_column
    from placed
    where cleared_reason is null
    union
    select
      edges.environment, edges.dataset_fqn, edges.column_name, spread.tag, spread.is_masked or edges.masking,
      not (spread.is_masked or edges.masking) and (spread.is_derived or edges.is_condition),
      spread.origin_dataset, spread.origin_column, edges.parent_dataset, edges.parent_column
    from spread
    join edges on edges.environment = spread.environment
      and edges.parent_dataset = spread.dataset_fqn and lower(edges.parent_column) = lower(spread.column_name)
    where (edges.parent_column = spread.column_name or edges.origin <> 'parsed') and not exists (
      select 1 from placed
      where placed.cleared_reason is not null and placed.environment = edges.environment and placed.tag = spread.tag
        and placed.dataset_fqn = edges.dataset_fqn and placed.column_name = edges.column_name
    )
  )
  select
    dataset_fqn, column_name, tag, is_masked, parent_dataset is not null as is_inherited,
    origin_dataset, origin_column, parent_dataset, parent_column, environment, is_derived
  from (
    select
      spread.*,
      row_number() over (
        partition by environment, dataset_fqn, column_name, tag
        order by is_masked, is_derived, parent_dataset nulls first, parent_column, origin_dataset, origin_column
      ) as preference
    from spread
  ) as ranked
  where preference = 1
{% endmacro %}
