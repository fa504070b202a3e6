{# Conditions that list their rows, in pieces that fit one statement each. #}

{% macro among(column, values) %}
  {# Snowflake takes at most 16,384 items in a list. #}
  {% set most = [provenance.warehouse()['statement_bytes'] // 200, 10000] | min %}
  {% set conditions = [] %}
  {% for batch in values | unique(case_sensitive=true) | batch(most) %}
    {% do conditions.append(provenance.is_among(column, batch)) %}
  {% endfor %}
  {% do return(conditions) %}
{% endmacro %}


{# The rows of some runs, except those of each `run_id` and `node_id` in `spared`. #}
{% macro of_runs_but(runs, spared) %}
  {% set nodes = {} %}
  {% for row in spared if row['run_id'] and row['node_id'] %}
    {% do nodes.update({} if row['run_id'] in nodes else {row['run_id']: []}) %}
    {% do nodes[row['run_id']].append(row['node_id']) %}
  {% endfor %}
  {% set batches = [[]] %}
  {% set size = namespace(characters=0) %}
  {% for run_id in runs if run_id in nodes %}
    {% set term = '(run_id = ' ~ provenance.literal(run_id) ~ ' and not (' ~ provenance.is_among('node_id', nodes[run_id]) ~ '))' %}
    {% if batches[-1] | length == 100 or size.characters + term | length > provenance.warehouse()['statement_bytes'] // 2 %}
      {% do batches.append([]) %}
      {% set size.characters = 0 %}
    {% endif %}
    {% do batches[-1].append(term) %}
    {% set size.characters = size.characters + term | length %}
  {% endfor %}
  {% do return(provenance.among('run_id', provenance.all_but(runs, nodes | list)) + batches | select | map('join', ' or ') | list) %}
{% endmacro %}


{% macro all_but(values, unwanted) %}
  {% set index = dict(zip(unwanted | select | list, unwanted | select | list)) %}
  {% do return(values | reject('in', index) | list) %}
{% endmacro %}


{# The values that a query of one column gives, without nulls. #}
{% macro first_column(sql) %}
  {% set rows = provenance.query_rows(sql) %}
  {% do return(rows | map(attribute=rows[0] | list | first) | select | list if rows else []) %}
{% endmacro %}
