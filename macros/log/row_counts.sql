{# Fill in the row count of what was built, and give the rows of source_reads and column_profiles. #}
{% macro measure_builds(builds, run) %}
  {% set measured = [] %}
  {% set reads = {} %}
  {% for build in builds if build['row']['status'] != 'skipped' %}
    {% set row = build['row'] %}
    {% if row['status'] == 'success' and (row['materialization'] != 'view' or build['settings']['measure'] == 'columns') %}
      {% do measured.append({'node': build['node'], 'settings': build['settings'], 'row': row}) %}
    {% endif %}
    {% for parent, fqn in build['inputs'] if parent['resource_type'] == 'source' and parent['unique_id'] not in reads %}
      {% set settings = dict(provenance.project_settings().valid, **provenance.node_settings(parent).valid) %}
      {% if run.build_mode == 'full' and settings.enabled and settings.measure != 'none' %}
        {% do reads.update({parent.unique_id: {
          'run_id': run.run_id, 'environment': run.environment, 'node_id': parent.unique_id, 'dataset_fqn': fqn,
          'row_count': none, 'row_count_is_estimate': false, 'execution_ts': run.ended_at,
        }}) %}
        {% do measured.append({'node': parent, 'settings': settings, 'row': reads[parent.unique_id]}) %}
      {% endif %}
    {% endfor %}
  {% endfor %}

  {# Counting now would say nothing of a run that others have since followed. #}
  {% set measured = measured | rejectattr('settings.measure', 'eq', 'none') | list if not provenance.run_state().get('is_superseded') else [] %}
  {% set profiles = provenance.guarded('profile columns', provenance.column_profiles, [measured, run]) %}
  {% do provenance.count_rows(measured | selectattr('row.row_count', 'none') | list) %}
  {% do return({'source_reads': reads.values() | list, 'column_profiles': profiles or []}) %}
{% endmacro %}


{# Only tables are counted: counting a view would run it. #}
{% macro count_rows(measured) %}
  {% if not measured %}
    {% do return(none) %}
  {% endif %}
  {% set tables = adapter.dispatch('describe_tables', 'provenance')(measured | map(attribute='node') | list) %}
  {% set counts = [] %}
  {% for item in measured %}
    {% set table = tables.get(item['node']['unique_id']) %}
    {% if table %}
      {% set estimate = table['estimate'] %}
      {% if estimate is none and table.get('most_rows', 0) > item['settings']['count_limit'] %}
        {% set estimate = adapter.dispatch('sample_row_count', 'provenance')(table) %}
      {% endif %}
      {% if estimate is not none and estimate > item['settings']['count_limit'] %}
        {% do item.row.update({'row_count': estimate | int, 'row_count_is_estimate': true}) %}
      {% else %}
        {% do counts.append('select ' ~ loop.index0 ~ ' as item, count(*) as row_count from ' ~ table['name']) %}
      {% endif %}
    {% endif %}
  {% endfor %}

  {% for batch in counts | batch(100) %}
    {% for count in provenance.fetch(batch | join('\nunion all '), 'count rows') or [] %}
      {% do measured[count['item'] | int]['row'].update({'row_count': count['row_count'] | int}) %}
    {% endfor %}
  {% endfor %}
{% endmacro %}
