{#
  Incremental models and snapshots hold rows from many runs. The ledger remembers the first run in which
  each row's content was seen, so that an audited view can stamp rows without touching the table.
#}

{% macro keeps_ledger(node) %}
  {% do return(node.resource_type == 'snapshot' or node.config.materialized == 'incremental') %}
{% endmacro %}


{# With fingerprints, other tables' rows are entered too, so that a row changed since can be found. #}
{% macro enters_ledger(build) %}
  {% set is_wanted = provenance.keeps_ledger(build.node) or (build.settings.fingerprint and build.row.materialization in ['table', 'seed']) %}
  {% do return(build.settings.audit and is_wanted and provenance.has_written(build)) %}
{% endmacro %}


{# The lock keeps overlapping runs from entering one hash twice, which would repeat its row in the view. #}
{% macro update_ledger(node, types) %}
  {% set arguments = [[provenance.ledger_insert(node, types)], 'update the audit ledger of ' ~ node.name] %}
  {% do return(provenance.with_lock('provenance: ledger of ' ~ provenance.fqn(node), provenance.attempt, arguments)) %}
{% endmacro %}


{% macro ledger_insert(node, types) %}
  {%- set ledger = provenance.table('audit_ledger') %}
  {%- set fqn = provenance.literal(provenance.fqn(node)) %}
  {%- set stamps = provenance.typed_stamps(provenance.run_stamps(node)) %}
  {%- set now = provenance.time_literal(run_started_at) %}
  insert into {{ ledger }} ({{ provenance.table_definitions()['audit_ledger']['columns'] | join(', ') }})
  select
    {{ fqn }}, {{ provenance.literal(provenance.environment()) }}, seen.row_hash, seen.key_hash,
    {{ stamps['_run_id'] }}, {{ stamps['_transformation_id'] }}, {{ now }}, {{ stamps['_source_system'] }},
    coalesce(earlier.created_at, {{ now }}),
    coalesce(earlier.created_by_job, {{ stamps['_created_by_job'] }})
  from (
    select distinct
      {{ provenance.row_hash('built', provenance.business_columns(types)) }} as row_hash,
      nullif({{ provenance.row_hash('built', provenance.key_columns(node, types)) }}, {{ provenance.row_hash('built', []) }}) as key_hash
    from {{ provenance.for_warehouse('all_rows')(node, node.relation_name) }} as built
  ) as seen
  left join (
    select key_hash, min(created_at) as created_at, min(created_by_job) as created_by_job
    from {{ ledger }}
    where dataset_fqn = {{ fqn }}
    group by key_hash
  ) as earlier on earlier.key_hash = seen.key_hash
  where not exists (select 1 from {{ ledger }} as known where known.dataset_fqn = {{ fqn }} and known.row_hash = seen.row_hash)
{% endmacro %}


{# The business columns that identify a row across updates. Empty if the key is an expression, or there is none. #}
{% macro key_columns(node, types) %}
  {% if node.resource_type == 'snapshot' %}
    {% set key = [(node.config.get('snapshot_meta_column_names') or {}).get('dbt_scd_id') or 'dbt_scd_id'] %}
  {% else %}
    {% set key = provenance.unique_key_of(node) if provenance.updates_by_key(node) else [] %}
  {% endif %}
  {% set columns = {} %}
  {% for written in key %}
    {% set wanted = provenance.resolved_column_name(written) | lower %}
    {% if wanted not in provenance.business_columns(types) | map('lower') | list %}
      {% do return({}) %}
    {% endif %}
    {% for name, type in types.items() if name | lower == wanted %}
      {% do columns.update({name: type}) %}
    {% endfor %}
  {% endfor %}
  {% do return(columns) %}
{% endmacro %}
