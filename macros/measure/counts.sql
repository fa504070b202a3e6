{# Row counts. Only tables that the warehouse stores itself are counted: counting a view or a federated table would run it. #}

{# Fill in the counts that the catalog gives for nothing, and its estimates of the tables that are too large to count. #}
{% macro take_catalog_counts(items, tables) %}
  {% set is_exact = provenance.warehouse()['catalog_is_exact'] %}
  {% for item in items if item['node']['unique_id'] in tables %}
    {% set table, limit = tables[item['node']['unique_id']], item['settings']['count_limit'] %}
    {% if table['estimate'] is none and table.get('most_rows', 0) > limit %}
      {% do table.update({'estimate': provenance.for_warehouse('sample_row_count')(table)}) %}
    {% endif %}
    {% if table['estimate'] is not none and (is_exact or table['estimate'] > limit) %}
      {% do item['row'].update({'row_count': table['estimate'] | int, 'row_count_is_estimate': not is_exact}) %}
    {% endif %}
  {% endfor %}
{% endmacro %}


{# Whether the catalog tells how large a table is. #}
{% macro is_sized(table) %}
  {% do return((table['estimate'] or 0) > 0 or 'most_rows' in table) %}
{% endmacro %}


{# Of a table of unknown size, no more than one row over the limit is read. #}
{% macro count_rows(items, tables) %}
  {% set counts = [] %}
  {% for item in items if item['row']['row_count'] is none and item['node']['unique_id'] in tables and not item.get('is_counted') %}
    {% do item.update({'is_counted': true}) %}
    {% set table, limit = tables[item['node']['unique_id']], item['settings']['count_limit'] %}
    {% set dataset = table['name'] if provenance.is_sized(table) else '(select 1 as one from ' ~ table['name'] ~ ' limit ' ~ (limit + 1) ~ ') as limited' %}
    {% do counts.append({'row': item['row'], 'dataset': dataset, 'limit': none if dataset == table['name'] else limit}) %}
  {% endfor %}
  {% for batch in counts | batch(100) %}
    {% do provenance.count_together(batch | list) %}
  {% endfor %}
{% endmacro %}


{# One table that cannot be read must not cost the others their figures, so a batch that is refused is halved. #}
{% macro count_together(counts) %}
  {% set selects = [] %}
  {% for count in counts %}
    {% do selects.append('select ' ~ loop.index0 ~ ' as figure_0, count(*) as figure_1 from ' ~ count['dataset']) %}
  {% endfor %}
  {% set outcome = provenance.try_query(selects | join('\nunion all ')) %}
  {% for found in outcome.value or [] %}
    {% set count, rows = counts[found['figure_0'] | int], found['figure_1'] | int %}
    {% do count['row'].update({'row_count': rows if count['limit'] is none or rows <= count['limit'] else none}) %}
  {% endfor %}

  {% if outcome.error and counts | length == 1 %}
    {% do provenance.fault('count the rows of ' ~ counts[0]['row']['dataset_fqn'], provenance.redact_error(outcome.error)) %}
  {% elif outcome.error %}
    {% do provenance.count_together(counts[:counts | length // 2]) %}
    {% do provenance.count_together(counts[counts | length // 2:]) %}
  {% endif %}
{% endmacro %}
