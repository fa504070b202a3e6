{# A table past its share of the budget. One bad load is lost in a sample of years, so its newest day comes first. #}

{# What follows `from` to read at most `most` of its `rows`, with the `window` column or the `percent`. Empty if nothing does. #}
{% macro part_of_table(item, most, rows) %}
  {% set declared, table = provenance.warehouse(), item['node']['relation_name'] %}
  {% set window = provenance.arrival_column(item) if declared['day_before'] else none %}
  {% if window %}
    {% set start = provenance.spelled('day_before', 'max(' ~ provenance.quote(window) ~ ')') %}
    {# A local time may be ahead of the clock, but one further ahead is a mistake. #}
    {% set is_past = provenance.quote(window) ~ ' < ' ~ provenance.time_literal(run_started_at + modules.datetime.timedelta(days=1)) %}
    {% set is_new = provenance.quote(window) ~ ' > (select ' ~ start ~ ' from ' ~ table ~ ' where ' ~ is_past ~ ')' %}
    {% do return({'from': table ~ ' where ' ~ is_new, 'window': window, 'limit': most}) %}
  {% endif %}
  {# A tenth of the share says as much as all of it would. #}
  {% set percent = provenance.in_figures([10 * most / rows, 0.0001] | max, 4) %}
  {% do return({'from': provenance.spelled('sample', table) | replace('{percent}', percent), 'percent': percent} if declared['sample'] else {}) %}
{% endmacro %}


{#
  The time that tells new rows from old: the one that did last time, or the freshest, or else one that is
  named as a loader's. It must have moved in the last 90 days, which is an `age` of 159.
#}
{% macro arrival_column(item) %}
  {% set before = fromjson(item['last'].get('sketches') or '{}') %}
  {% set personal = provenance.columns_without_values(item['node']) %}
  {% set named, found = provenance.load_times(item['types']), [] %}
  {% for name, type in item['types'].items() if provenance.kind_of_type(type) == 'time' and name | lower not in personal and '*' not in personal %}
    {% set old = before.get(name, {}) %}
    {% set age = old.get('age', 159 if old.get('window') or name in named or 'creat' in name | lower else 999) %}
    {% do found.append({'name': name, 'order': -999 if old.get('window') else age}) if age <= 159 %}
  {% endfor %}
  {% do return((found | sort(attribute='order') | first)['name'] if found else none) %}
{% endmacro %}
