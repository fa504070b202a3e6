{# What is scanned, in what order, and within what budget. #}

{# What the store is asked before the `items` are sketched. #}
{% macro measure_questions(items, run) %}
  {% set here = 'environment = ' ~ provenance.literal(run['environment']) %}
  {% set last = {'node_id': 'text', 'row_count': 'integer', 'sampled_rows': 'integer', 'gap': 'text', 'digest': 'text', 'sketches': 'text'} %}
  {% set sources = items | selectattr('node.resource_type', 'eq', 'source') | map(attribute='row.dataset_fqn') | list %}
  {% set questions = {
    'measured': {'columns': last, 'sql': provenance.latest_rows(
      'measurements', last | join(', '), here ~ ' and not is_rejected', {'node_id': items | map(attribute='row.node_id') | list})},
    'reported_tags': {'columns': {'tag_name': 'text'}, 'sql': 'select distinct tag_name from ' ~ provenance.table('report_tags')},
  } %}
  {% do questions.update({'read': {
    'columns': {'parent_dataset': 'text', 'parent_column': 'text'},
    'sql': 'select distinct parent_dataset, parent_column from ' ~ provenance.table('column_edge_versions')
      ~ ' where ' ~ here ~ ' and ' ~ provenance.narrowed_to('parent_dataset', sources),
  } } if sources else {}) %}
  {% do questions.update(provenance.columns_question(items | map(attribute='node') | list) if provenance.warehouse()['catalog_is_local'] else {}) %}
  {% do return(questions) %}
{% endmacro %}


{# Give each item its `sketches`, or the `gap` that says why not. What follows from the others is scanned only if they changed. #}
{% macro take_sketches(items, builds, tables, answers) %}
  {% set last = dict(zip(answers.get('measured', []) | map(attribute='node_id'), answers.get('measured', []))) %}
  {% for item in items %}
    {% set id = item['row']['node_id'] %}
    {% do item.update({'table': tables.get(id), 'last': last.get(id, {}), 'gap': provenance.why_not_scanned(item, tables)}) %}
  {% endfor %}
  {% do provenance.choose_columns(items | rejectattr('gap') | list, answers) %}
  {% set wanted = items | rejectattr('gap') | list %}

  {# A lone build follows from nothing but a source or a seed. #}
  {% set recipes = provenance.recipes_of(builds, wanted) if builds | length > 1 or wanted | selectattr('readers') | list else [] %}
  {% set budget = {'left': provenance.setting('measure_budget')} %}
  {% do provenance.scan_within(budget, wanted | rejectattr('follows') | list) %}
  {% set changed = provenance.changed_followers(recipes, wanted, tables) if recipes else [] %}
  {% set loads = provenance.loads_to_scan(wanted) if wanted | selectattr('written') | list else [] %}
  {% do provenance.scan_within(budget, loads + changed) %}
  {% do provenance.keep_loads(loads) if loads %}
{% endmacro %}


{# The items' nodes, and what a scan of the views among them would read. #}
{% macro nodes_scanned(items) %}
  {% set nodes = {} %}
  {% for node in items | map(attribute='node') %}
    {% do nodes.update({node['unique_id']: node}) %}
    {% for id in (provenance.read_through_views(node) if node['config']['materialized'] == 'view' else []) %}
      {% do nodes.update({id: provenance.find_node(id)}) %}
    {% endfor %}
  {% endfor %}
  {% do return(nodes.values() | select | list) %}
{% endmacro %}


{# What may be refused is not tried where that would fail the user's run. #}
{% macro why_not_scanned(item, tables) %}
  {% set limit, is_table = item['settings']['count_limit'], item['node']['unique_id'] in tables %}
  {% if (item['row']['row_count'] or 0) > limit %}
    {% do return('it has more rows than count_limit') %}
  {% elif not is_table and not (item['settings']['measure'] == 'columns' and provenance.catches_errors()) %}
    {% do return('it is not a table that the warehouse stores and we may read') %}
  {% elif is_table %}
    {% set is_large = item['row']['row_count'] is none and (tables[item['node']['unique_id']]['estimate'] or 0) > limit %}
    {% do return('it reads more rows than count_limit' if is_large else none) %}
  {% endif %}
  {% do return(provenance.why_view_not_scanned(item, tables)) %}
{% endmacro %}


{# A source that the warehouse does not store may be external or federated, so it is read only if it, or the view that reads it, asks. #}
{% macro why_view_not_scanned(item, tables) %}
  {% for node in provenance.nodes_scanned([item]) %}
    {% set table = tables.get(node['unique_id']) %}
    {% if table and (table['estimate'] or 0) > item['settings']['count_limit'] %}
      {% do return('it reads more rows than count_limit') %}
    {% elif not table and node['resource_type'] == 'source'
        and 'columns' not in [provenance.node_settings(node).valid.get('measure'), provenance.node_settings(item['node']).valid.get('measure')] %}
      {% do return('it may be external or federated') %}
    {% endif %}
  {% endfor %}
  {% do return(none) %}
{% endmacro %}


{# The budget counts values: rows times columns. One dataset may take a tenth of it. `measure: columns` is outside it. #}
{% macro scan_within(budget, items) %}
  {% set share, batch = provenance.setting('measure_budget') // 10, namespace(waiting=[], columns=0) %}
  {% for item in items | selectattr('node.resource_type', 'eq', 'source') | list + items | rejectattr('node.resource_type', 'eq', 'source') | list + [none] %}
    {# Many datasets share a statement, but not one that was refused last time. #}
    {% set width = 100 if not item or item['last'].get('gap') == 'the warehouse refused to scan it' else item['types'] | length + 2 %}
    {% if batch.waiting and (batch.columns + width > 100 or budget['left'] < share) %}
      {% do provenance.scan_together(batch.waiting) %}
      {# One of unknown size was charged its whole share. #}
      {% for done in batch.waiting if 'charged' in done and 'coverage' in done and 'percent' not in done %}
        {% do budget.update({'left': budget['left'] + (done['charged'] - done.get('sampled', done['row']['row_count'])) * done['width']}) %}
      {% endfor %}
      {% set batch.waiting = [] %}
      {% set batch.columns = 0 %}
    {% endif %}
    {% do provenance.choose_rows(item, budget, share) if item %}
    {% if item and 'from' in item %}
      {% do batch.waiting.append(item) %}
      {% set batch.columns = batch.columns + width %}
    {% endif %}
  {% endfor %}
{% endmacro %}


{# Give an item what follows `from`, with the `limit` or the `percent` that it is cut to, or a `gap`. #}
{% macro choose_rows(item, budget, share) %}
  {% set table, count = item['table'] or {}, item['row']['row_count'] %}
  {% set whole = provenance.for_warehouse('all_rows')(item['node'], item['node']['relation_name']) %}
  {% set estimate = [(table.get('estimate') or 0) | int, 0] | max %}
  {% set last = (item['last'].get('row_count') or 0) | int %}
  {% set rows = count if count is not none else estimate or table.get('most_rows', 0) or last %}
  {% set is_sized = count is not none or (table and provenance.is_sized(table)) %}
  {% if item['settings']['measure'] == 'columns' %}
    {% do item.update({'from': whole, 'limit': none if is_sized else item['settings']['count_limit']}) %}
    {% do return(none) %}
  {% endif %}

  {# Where a scan is billed by the byte, a value counts once for each 50 bytes. #}
  {% set width = [item['types'] | length, (table.get('bytes') or 0) / 50 / (rows or 1)] | max %}
  {% set most = [([share, budget['left']] | min / width) | int, item['settings']['count_limit']] | min %}
  {% set is_affordable = budget['left'] >= share and most %}
  {% if is_sized and rows <= most %}
    {% do item.update({'from': whole ~ (' where ' ~ item['where'] if 'where' in item else '')}) %}
  {% elif is_affordable and count is none and not estimate and last <= most %}
    {% do item.update({'from': whole, 'limit': most}) %}
  {% elif is_affordable and whole == item['node']['relation_name'] and 'where' not in item %}
    {% do item.update(provenance.part_of_table(item, most, rows)) %}
  {% endif %}
  {% if 'from' not in item %}
    {% do return(item.update({'gap': 'it is past measure_budget'})) %}
  {% endif %}
  {% do item.update({'width': width, 'charged': most / 10 if 'percent' in item else item.get('limit') or rows}) %}
  {% do budget.update({'left': budget['left'] - item['charged'] * width}) %}
{% endmacro %}


{% macro scan_together(items) %}
  {% set selects = [] %}
  {% for item in items %}
    {% do selects.append(provenance.sketch_query(item, loop.index0)) %}
  {% endfor %}
  {% set outcome = provenance.try_query(selects | join('\nunion all\n')) %}
  {% for found in outcome.value or [] %}
    {% do provenance.read_sketches(items[found['figure_0'] | int], found['figure_1']) %}
  {% endfor %}

  {% do provenance.rescan_refused(items, outcome.error) if outcome.error %}
{% endmacro %}


{# One dataset that cannot be read must not cost the others their figures, so a batch that is refused is halved. #}
{% macro rescan_refused(items, error) %}
  {% if items | length > 1 %}
    {% do provenance.scan_together(items[:items | length // 2]) %}
    {% do provenance.scan_together(items[items | length // 2:]) %}
  {% elif items[0].get('unread') %}
    {# We may have no right to a column that no model reads. #}
    {% for name in items[0].pop('unread') %}
      {% do items[0]['types'].pop(name) %}
    {% endfor %}
    {% do provenance.scan_together(items) %}
  {% else %}
    {% do items[0].update({'gap': 'the warehouse refused to scan it'}) %}
    {% if items[0]['settings']['measure'] == 'columns' %}
      {% do provenance.fault('profile ' ~ items[0]['row']['dataset_fqn'], provenance.redact_error(error)) %}
    {% endif %}
  {% endif %}
{% endmacro %}
