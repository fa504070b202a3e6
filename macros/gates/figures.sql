{# The figures that conditions need, taken in the warehouse by one query. #}

{#
  Each condition with what was measured of `dataset` (SQL to follow `from`): the `row_count`, its own `figures`
  by column, and any `problem` that kept it from being measured.
#}
{% macro measure_conditions(conditions, node, dataset, types, after_run) %}
  {% set selected = {'count(*)': 'figure_0'} %}
  {% set plans = [] %}
  {% for condition in conditions %}
    {% do plans.append(provenance.plan_condition(condition, node, dataset, types)) %}
    {% for sql in plans[-1].get('sql', {}).values() %}
      {% do selected.setdefault(sql, 'figure_' ~ selected | length) %}
    {% endfor %}
  {% endfor %}

  {% set query = 'select ' ~ selected.items() | map('join', ' as ') | join(',\n  ') ~ '\nfrom ' ~ dataset %}
  {% set rows = provenance.fetch(query, 'check the lineage_policy on ' ~ provenance.fqn(node)) if after_run else provenance.query_rows(query) %}
  {% set found = rows[0] if rows %}
  {% set measured = [] %}
  {% for condition, plan in zip(conditions, plans) if found %}
    {% set figures = {} %}
    {% for column, sql in plan.get('sql', {}).items() %}
      {% do figures.update({column: none if found[selected[sql]] is none else found[selected[sql]] | float}) %}
    {% endfor %}
    {% do measured.append(dict(condition, row_count=found['figure_0'] | int, figures=figures, problem=plan.get('problem'))) %}
  {% endfor %}
  {% do return(measured) %}
{% endmacro %}


{# The `sql` of each figure by the column that it is about, or a `problem`. #}
{% macro plan_condition(condition, node, dataset, types) %}
  {% set spellings = dict(zip(types | map('lower'), types), **dict(zip(types, types))) %}
  {% set columns = [] %}
  {% for name in condition.columns %}
    {% do columns.append(spellings.get(name) or spellings.get(name | lower)) %}
    {% if not columns[-1] %}
      {% do return({'problem': "it has no column '" ~ name ~ "'"}) %}
    {% endif %}
  {% endfor %}

  {% set sql = {} %}
  {% if condition.metric == 'null_rate' %}
    {% for name in columns or types %}
      {% do sql.update({name: 'count(*) - count(' ~ provenance.quote(name) ~ ')'}) %}
    {% endfor %}
  {% elif condition.metric == 'duplicate_rate' %}
    {% set unique_key = provenance.as_list(node.config.get('unique_key')) | map('lower') | list if node.resource_type == 'model' else [] %}
    {% for name in (unique_key if not columns and not unique_key | reject('in', spellings) | list else []) %}
      {% do columns.append(spellings[name]) %}
    {% endfor %}
    {% do sql.update({columns | join(', '): provenance.repeated_rows(columns or types, dataset, types)}) %}
  {% elif condition.metric == 'freshness' %}
    {% do return(provenance.plan_freshness(columns, node, types)) %}
  {% endif %}
  {% do return({'sql': sql}) %}
{% endmacro %}


{# How many rows repeat an earlier row's key. Nulls count as equal. #}
{% macro repeated_rows(key, dataset, types) %}
  {% set parts = [] %}
  {% for name in key %}
    {% do parts.append(provenance.comparable(provenance.quote(name), types[name]) ~ ' as key_' ~ loop.index) %}
  {% endfor %}
  {% do return('count(*) - (select count(*) from (select distinct ' ~ parts | join(', ') ~ ' from ' ~ dataset ~ ') as distinct_keys)') %}
{% endmacro %}


{# Freshness reads the time columns that the policy names, else the one that dbt knows of, else the only one. #}
{% macro plan_freshness(columns, node, types) %}
  {% set times = [] %}
  {% for name, type in types.items() if provenance.kind_of_type(type) == 'time' %}
    {% do times.append(name) %}
  {% endfor %}
  {% set named = columns | select('in', times) | list %}
  {% set known = node.get('loaded_at_field') or node.config.get('loaded_at_field') or node.config.get('event_time') %}
  {% if known and not named %}
    {% set time = known if known in times else 'cast(' ~ known ~ ' as ' ~ dbt.type_timestamp() ~ ')' %}
    {% do return({'sql': {known: provenance.epoch_seconds('max(' ~ time ~ ')')}}) %}
  {% elif not named and times | length != 1 %}
    {% do return({'problem': 'freshness needs to be told a date or time column, as in freshness(loaded_at) > 24h'}) %}
  {% endif %}

  {% set sql = {} %}
  {% for name in named or times %}
    {% do sql.update({name: provenance.epoch_seconds('max(' ~ provenance.quote(name) ~ ')')}) %}
  {% endfor %}
  {% do return({'sql': sql}) %}
{% endmacro %}
