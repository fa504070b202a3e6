{#
  What a sketch keeps of a source's keys, whose values it cannot: the numbers that one which counts up has skipped,
  and the rows that do not have the length and the case of a code. A column that shows itself to be neither is let go.
#}

{# What a source's column adds. Until it has had 200 values, it is not known what it is. The first one also counts distinct rows. #}
{% macro source_figures(item, value, kind, old, may_be_key, is_first) %}
  {% set is_unknown = old.get('values', 0) < 200 %}
  {% set figures = provenance.key_figures(value, kind, old) if may_be_key and (is_unknown or 'skipped' in old or 'misfits' in old) else {} %}
  {% if is_first and provenance.warehouse()['checksum'] and (is_unknown or 'distinct_rows' in old) %}
    {# Where no one column is the key, a load that came twice shows in rows that are alike but for the loader's times. #}
    {% do figures.update({'distinct_rows': 'count(distinct ' ~ provenance.row_checksum(item['types'], provenance.load_times(item['types'])) ~ ')'}) %}
  {% endif %}
  {% do return(figures) %}
{% endmacro %}


{% macro key_figures(value, kind, old) %}
  {% if kind == 'number' %}
    {# Only in blocks of four that have a row, since a sequence that jumps, as after a restart, has lost none. #}
    {% do return({'skipped': 'coalesce(4 * count(distinct {} - mod({}, 4)) - count(distinct {}) - mod(min({}), 4) - 3 + mod(max({}), 4), 0)' | replace('{}', value)}) %}
  {% endif %}
  {% set text = 'cast(' ~ value ~ ' as ' ~ provenance.column_types()['text'] ~ ')' %}
  {% set figures = {
    'misfits': 'count(case when length({}) <> ' ~ old['length'] | int ~ (' or {} <> ' ~ ('upper' if old['case'] == 'upper' else 'lower') ~ '({})' if old.get('case') else '') ~ ' then 1 end)',
  } if 'misfits' in old else {
    'shortest': 'coalesce(min(length({})), 0)', 'longest': 'coalesce(max(length({})), 0)',
    'not_lower': 'count(case when {} <> lower({}) then 1 end)', 'not_upper': 'count(case when {} <> upper({}) then 1 end)',
  } %}
  {% do return(dict(zip(figures | list, figures.values() | map('replace', '{}', text) | list))) %}
{% endmacro %}


{# The count of distinct rows comes among the `figures` of the first column. It is first kept if the rows differ, and no unique column shows copies by itself. #}
{% macro keep_distinct_rows(item, sketches, figures, rows) %}
  {% set first = item['layout'][0] %}
  {% set count = dict(zip(first['figures'], figures)).get('distinct_rows') %}
  {% set has_key = sketches.values() | selectattr('distinct', 'eq', rows) | list %}
  {% if count is not none and ('distinct_rows' in first['old'] or (count >= 0.99 * rows and not has_key)) %}
    {% do sketches[first['name']].update({'distinct_rows': count | int}) %}
  {% endif %}
{% endmacro %}


{% macro key_sketch(read, old, is_whole) %}
  {% set distinct = read.get('distinct') or (read.get('groups') or '').split() | length %}
  {% if 'misfits' in read %}
    {% do return({'length': old['length'], 'case': old.get('case'), 'misfits': read['misfits'] | int}) %}
  {% elif 'longest' in read and distinct > 50 and read['shortest'] == read['longest'] %}
    {% do return({'length': read['longest'] | int, 'case': 'lower' if not read['not_lower'] else 'upper' if not read['not_upper'] else none, 'misfits': 0}) %}
  {% elif 'skipped' in read and is_whole and ('skipped' in old or distinct >= [20, 0.9 * read['values'], 20 * read['skipped']] | max) %}
    {% do return({'skipped': [read['skipped'] | int, 0] | max}) %}
  {% endif %}
  {% do return({}) %}
{% endmacro %}
