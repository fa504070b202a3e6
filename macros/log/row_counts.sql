{#
  The `items` that were built or read, each with its `node`, `settings` and `row`, and of those rows the `source_reads`.
  One that was built has its `build`. A source or a seed has its `readers`' code, also if it was read through views.
#}
{% macro datasets_to_measure(builds, run) %}
  {% set items = {} %}
  {% set seen = dict(zip(builds | map(attribute='row.node_id'), builds)) %}
  {% for build in builds if build['row']['status'] != 'skipped' %}
    {% set row, parents = build['row'], build['inputs'] | map('first') | list %}
    {% if row['status'] == 'success' and (row['materialization'] != 'view' or build['settings']['measure'] == 'columns') %}
      {% do items.update({row['node_id']: {'node': build['node'], 'settings': build['settings'], 'row': row, 'build': build, 'readers': []}}) %}
    {% endif %}
    {# A build that failed does not show that its inputs can be read. #}
    {% if run['build_mode'] == 'full' and (row['status'] != 'error' or provenance.catches_errors()) %}
      {% do provenance.add_inputs(items, build['node'], build['inputs'], build['sql'], run) if parents | selectattr('resource_type', 'in', ['source', 'seed']) | list %}
      {% if parents | selectattr('config.materialized', 'eq', 'view') | rejectattr('unique_id', 'in', seen) | list %}
        {% do provenance.add_inputs_of_views(items, build, seen, run) %}
      {% endif %}
    {% endif %}
  {% endfor %}

  {% set measured = {'items': [], 'source_reads': []} %}
  {% for item in items.values() if item['settings']['enabled'] and item['settings']['measure'] != 'none' %}
    {% do measured['source_reads'].append(item['row']) if 'is_source_read' in item %}
    {% set is_own = 'is_source_read' in item or 'build' in item %}
    {% do item.update({'is_sketched': item['settings']['measure'] != 'rows' and run['build_mode'] == 'full'}) %}
    {# Counting now would say nothing of a run that others have since followed. A deferred seed is another environment's. #}
    {% if (is_own or (item['is_sketched'] and item['row']['dataset_fqn'] == provenance.fqn(item['node']))) and not provenance.run_state().get('is_superseded') %}
      {% do measured['items'].append(item) %}
    {% endif %}
  {% endfor %}
  {% do return(measured) %}
{% endmacro %}


{# Add the sources and seeds among a reader's `inputs` to the `items`. Only a reader that `is_built` makes a row of `source_reads`. #}
{% macro add_inputs(items, reader, inputs, sql, run, is_built=true) %}
  {% for parent, fqn in inputs if parent['resource_type'] in ['source', 'seed'] %}
    {% set id = parent['unique_id'] %}
    {% if id not in items %}
      {% set settings = dict(provenance.project_settings().valid, **provenance.node_settings(parent).valid) %}
      {% do items.update({id: {'node': parent, 'settings': settings, 'readers': [], 'row': {
        'run_id': run['run_id'], 'environment': run['environment'], 'node_id': id, 'dataset_fqn': fqn,
        'row_count': none, 'row_count_is_estimate': false, 'execution_ts': run['ended_at'],
      } } }) %}
    {% endif %}
    {% do items[id]['readers'].append(sql or reader['raw_code'] or '') %}
    {% do items[id].update({'is_source_read': true}) if is_built and parent['resource_type'] == 'source' %}
  {% endfor %}
{% endmacro %}


{# The same for each view that a build reads through, unless its id is `seen`. A deferred view reads another environment's. #}
{% macro add_inputs_of_views(items, build, seen, run) %}
  {% for id in provenance.read_through_views(build['node']) if id not in seen and id in provenance.every_node() %}
    {% do seen.update({id: true}) %}
    {% set view, inputs = provenance.find_node(id), [] %}
    {% if view['config']['materialized'] == 'view' and provenance.fqn_as_read(view, build['sql']) == provenance.fqn(view) %}
      {% for parent in provenance.inputs_of(view) %}
        {% do inputs.append([parent, provenance.fqn_as_read(parent, none)]) %}
      {% endfor %}
      {% do provenance.add_inputs(items, view, inputs, none, run, is_built=false) %}
    {% endif %}
  {% endfor %}
{% endmacro %}


{# Fill in each item's row count, and give the rows of `measurements` and `column_profiles`. #}
{% macro measure(items, builds, answers) %}
  {% for item in items if 'build' in item %}
    {% do item['row'].update({'row_count': provenance.rows_written(item['build']) or none}) %}
  {% endfor %}
  {% set uncounted = items | selectattr('row.row_count', 'none') | list %}
  {% set sketched = items | selectattr('is_sketched') | list %}
  {% set tables = provenance.for_warehouse('describe_tables')(provenance.nodes_scanned(uncounted + sketched)) if uncounted or sketched else {} %}
  {% do provenance.take_catalog_counts(uncounted, tables) if uncounted %}
  {% do provenance.guarded('measure the columns', provenance.take_sketches, [sketched, builds, tables, answers]) if sketched %}
  {# A whole scan counts the rows too. #}
  {% do provenance.count_rows(uncounted, tables) if uncounted | selectattr('row.row_count', 'none') | list %}
  {% do return(provenance.measurement_rows(sketched)) %}
{% endmacro %}


{# A new table's rows, where dbt's response gives them and no hook can have changed them since. #}
{% macro rows_written(build) %}
  {% set opening = provenance.warehouse()['counting_response'] %}
  {% set is_counted = opening and build['row']['materialization'] == 'table' and build['response'].get('_message', '').startswith(opening) %}
  {% do return(build['row']['rows_affected'] if is_counted and not provenance.hooks_of(build['node'], 'post') else none) %}
{% endmacro %}
