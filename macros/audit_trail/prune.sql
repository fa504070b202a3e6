{#
  Remove this environment's history that is older than `retention_days`, in one transaction.
  `quiet_environments` is a pattern, with * for any text, of others to drop if they have had no run in that time.

    dbt run-operation provenance.prune --args '{dry_run: true}'
#}
{% macro prune(dry_run=false, retention_days=none, quiet_environments=none) %}
  {% if not provenance.is_enabled() %}
    {% do exceptions.raise_compiler_error('provenance is switched off for this target, so nothing was pruned.') %}
  {% elif not provenance.store_is_ready() %}
    {% do exceptions.raise_compiler_error('provenance: nothing was pruned: ' ~ provenance.run_state().store_problem) %}
  {% endif %}
  {% set plan = provenance.prune_plan(retention_days, quiet_environments) %}
  {% set counts = {} %}
  {% for step in plan.steps %}
    {% set rows = provenance.query_rows(step.count)[0].row_count | int %}
    {% do counts.update({step.table: counts.get(step.table, 0) + rows} if rows else {}) %}
  {% endfor %}
  {% if counts and not dry_run %}
    {% do provenance.run_statements(plan.steps | map(attribute='delete') | list + [provenance.prune_action(plan, counts)]) %}
  {% endif %}
  {% do log('provenance: ' ~ ('would remove ' if dry_run else 'removed ') ~ counts.values() | sum ~ ' rows from before '
    ~ plan.cutoff[:19] ~ ' UTC' ~ (', and the environments ' ~ plan.environments | join(', ') if plan.environments else ''), info=true) %}
  {% for table, rows in counts.items() %}
    {% do log('  ' ~ table ~ ': ' ~ rows, info=true) %}
  {% endfor %}
{% endmacro %}


{# The `cutoff`, the `environments` to drop, and the `steps` in order, each with its statements for one table. #}
{% macro prune_plan(retention_days=none, quiet_environments=none) %}
  {% if target.type == 'spark' %}
    {% do exceptions.raise_compiler_error(
      "provenance: nothing was pruned. Spark cannot delete rows from the lineage schema's Parquet tables, and rewriting them could lose history.") %}
  {% endif %}
  {% set days = provenance.read_setting(provenance.setting('retention_days') if retention_days is none else retention_days, 'count') %}
  {% if 'value' not in days %}
    {% do exceptions.raise_compiler_error('provenance: retention_days must be ' ~ days.expected) %}
  {% endif %}
  {% set now = modules.datetime.datetime.now(modules.pytz.utc) %}
  {% set cutoff = provenance.utc(now - modules.datetime.timedelta(days=[days.value, 365000] | min)) %}
  {% set before = 'timestamp ' ~ provenance.literal(cutoff) %}
  {% set here = 'environment = ' ~ provenance.literal(provenance.environment()) %}
  {% set environments = provenance.environments_gone_quiet(quiet_environments, before) if quiet_environments else [] %}

  {% set conditions = [] %}
  {% for table, condition in provenance.expired_rows(here, before).items() %}
    {% do conditions.append([table, here ~ ' and (' ~ condition ~ ')']) %}
  {% endfor %}
  {% for table, definition in provenance.table_definitions().items() if environments and 'environment' in definition.columns %}
    {% do conditions.append([table, provenance.is_among('environment', environments)]) %}
  {% endfor %}

  {% set steps = [] %}
  {% for table, condition in conditions %}
    {% set rows = ' from ' ~ provenance.table(table) ~ ' as entry where ' ~ condition %}
    {% do steps.append({
      'table': table, 'count': 'select count(*) as row_count' ~ rows, 'select': 'select *' ~ rows, 'delete': 'delete' ~ rows}) %}
  {% endfor %}
  {% do return({'cutoff': cutoff, 'environments': environments, 'steps': steps}) %}
{% endmacro %}


{# `verify` takes rows from before the cutoff of such an action to be pruned, not deleted. #}
{% macro prune_action(plan, counts) %}
  {% do return(provenance.action_insert('prune', details={'cutoff': plan.cutoff, 'environments': plan.environments, 'rows': counts})) %}
{% endmacro %}


{# One with an open incident, or an event that waits or was refused, still has something to say. #}
{% macro environments_gone_quiet(pattern, before) %}
  {% set sql %}
    select environment from {{ provenance.table('run_events') }}
    where environment <> {{ provenance.literal(provenance.environment()) }}
      and environment not in (select environment from {{ provenance.table('outbox') }})
      and environment not in (select environment from {{ provenance.table('incidents') }} where status <> 'closed')
    group by environment
    having max(occurred_at) < {{ before }}
    order by environment
  {% endset %}
  {% set matches = modules.re.compile(modules.re.escape(pattern | string) | replace('\\*', '.*')).fullmatch %}
  {% set found = [] %}
  {% for row in provenance.query_rows(sql) if matches(row.environment) or matches(row.environment.split('/')[-1]) %}
    {% do found.append(row.environment) %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}
