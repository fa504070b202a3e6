{#
  Where a loader rewrites or drops old rows, two sketches' difference does not describe a load. So a source's sketch marks
  the time column that tells when a row was written, with a moment that its newest value is not after: `until`.
  The next scan counts the rows past that. If they are more than the table gained, they are sketched by themselves.
#}

{# The time columns that are named as a loader's, or as that of a row's last change. #}
{% macro load_times(types) %}
  {% set found = [] %}
  {% for name, type in types.items() if modules.re.search('(?i)load|sync|ingest|insert|extract|emitt|updat|modif|modstamp|chang', name) and provenance.kind_of_type(type) == 'time' %}
    {% do found.append(name) %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}


{# Mark the column that was marked before, or else the freshest, a loader's first. Of equals, one that moves with each change.
   An `age` of 159 is 90 days. #}
{% macro mark_load_time(item, sketches, rows) %}
  {% set named, found = provenance.load_times(item['types']), [] %}
  {% for column in item['layout'] if column['kind'] == 'time' %}
    {% set sketch, was_marked = sketches[column['name']], 'until' in column['old'] %}
    {% if 'age' in sketch and (was_marked or (sketch['age'] <= 159 and sketch['values'] >= 0.99 * rows)) %}
      {% set lead = 2000 if was_marked else 0 if column['name'] not in named else 1001 if modules.re.search('(?i)sync|updat|mod|chang', column['name']) else 1000 %}
      {% do found.append({'sketch': sketch, 'order': sketch['age'] - lead}) %}
    {% endif %}
  {% endfor %}
  {# It follows from the rounded age, and so tells no more than that does. #}
  {% for one in (found | sort(attribute='order') | list)[:1] %}
    {% do one['sketch'].update({'until': (item['seconds'] - 2.718282 ** ((one['sketch']['age'] - 0.5) / 10)) | int + 1}) %}
  {% endfor %}
{% endmacro %}


{# An item for the last load of each source that needs one. A load of nearly all the rows is the table over again. #}
{% macro loads_to_scan(items) %}
  {% set loads = [] %}
  {% for item in items if item.get('written') and item['coverage'] == 'whole' and item['last']['row_count'] is not none %}
    {% set rows = item['row']['row_count'] %}
    {% if item['written'] > 1.02 * (rows - item['last']['row_count']) and item['written'] < 0.9 * rows %}
      {% do loads.append({
        'of': item, 'where': item['is_written'], 'row': dict(item['row']), 'settings': dict(item['settings'], measure='sketches'),
        'node': item['node'], 'table': item['table'], 'types': item['types'], 'last': item['last'],
      }) %}
    {% endif %}
  {% endfor %}
  {% do return(loads) %}
{% endmacro %}


{% macro keep_loads(loads) %}
  {% for load in loads if 'sketches' in load %}
    {% set kept = fromjson(load['of']['stored']) %}
    {% for name, sketch in kept.items() %}
      {% do sketch.update({'load': load['sketches'][name]}) %}
    {% endfor %}
    {% do load['of'].update({'stored': tojson(kept)}) %}
  {% endfor %}
{% endmacro %}
