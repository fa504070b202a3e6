{#
  A query for the latest `count` rows that meet `where`, by execution_ts, for each of some keys. The table is `entry`.
  `keys` maps columns to lists of one length, and the table needs an index on them. Rows of other pairings of the values may come too.
#}
{% macro latest_rows(table, columns, where, keys, count=1) %}
  {% set select = 'select ' ~ columns %}
  {% set source = 'from ' ~ provenance.table(table) ~ ' as entry where ' ~ where %}
  {% if not keys.values() | first %}
    {% do return(select ~ ' ' ~ source ~ ' and 1 = 0') %}
  {% endif %}
  {% do return(select ~ ' from ' ~ adapter.dispatch('latest_rows', 'provenance')(select, source, keys, count)) %}
{% endmacro %}


{% macro default__latest_rows(select, source, keys, count) %}
  (
    {{ select }}, row_number() over (partition by {{ keys | join(', ') }} order by execution_ts desc) as age
    {{ source }}{% for column, values in keys.items() %} and {{ provenance.is_among(column, values) }}{% endfor %}
  ) as ranked
  where age <= {{ count }}
{% endmacro %}


{# A window would read each dataset's whole history. This reads the end of its index. #}
{% macro postgres__latest_rows(select, source, keys, count) %}
  {% if target.type == 'redshift' %}
    {% do return(provenance.default__latest_rows(select, source, keys, count)) %}
  {% endif %}
  {% set literals = [] %}
  {% for values in keys.values() %}
    {% do literals.append(provenance.literals(values)) %}
  {% endfor %}
  (values ({{ zip(*literals) | map('join', ', ') | unique(case_sensitive=true) | join('), (') }})) as wanted
  cross join lateral (
    {{ select }} {{ source }}{% for column in keys %} and entry.{{ column }} = wanted.column{{ loop.index }}{% endfor %}
    order by execution_ts desc limit {{ count }}
  ) as latest
{% endmacro %}
