{#
  A sketch describes a column and holds none of its values. graph/measurements.py explains each figure, and a test holds
  the two equal. A scan gives all of a dataset's figures as one text, so that datasets can share a statement.
#}

{# It leaves the item the `layout` that `read_sketches` needs. Each expression costs planning time, so there are few. #}
{% macro sketch_query(item, number) %}
  {% set declared, spelled = provenance.warehouse(), provenance.column_types() %}
  {% set is_profiled = item['settings']['measure'] == 'columns' %}
  {% set is_source = item['node'].get('resource_type') == 'source' %}
  {% set personal = provenance.columns_without_values(item['node']) %}
  {% set before = fromjson(item['last']['sketches']) if item['last'].get('sketches') else {} %}
  {% set kinds = provenance.kept_for_run('kinds', {}) %}
  {% set rows = item['from'] ~ (' limit ' ~ (item['limit'] + 1) if item.get('limit') is not none else '') %}
  {% set inner, outer, layout, bucketed = [], [], [], [] %}
  {% do item.update({'seconds': provenance.seconds_at()}) %}
  {# Postgres selects at most 1,664 values. #}
  {% set is_narrow = item['types'] | length <= 800 %}

  {% for name, type in item['types'].items() %}
    {% do kinds.update({} if type in kinds else {type: provenance.kind_of_type(type)}) %}
    {% set column, value, code, kind = provenance.quote(name), 'measured_' ~ loop.index, 'coded_' ~ loop.index, kinds[type] %}
    {% set is_open = name | lower not in personal and '*' not in personal %}
    {% do inner.append(column ~ ' as ' ~ value) %}
    {% set is_integer = kind == 'number' and modules.re.search('(?i)int|long|^number$|fixed', type) %}
    {# A number that stands for a status or a type has no size. #}
    {% set is_code = is_integer and modules.re.search('(?i)(status|state|stage|type|kind|category|code)(_?id)?$', name) %}
    {% set kind = 'text' if is_code else kind %}
    {% set is_id = kind == 'number' and modules.re.search('(?i)(^|_)(key|sk|pk|fk)$|(?<!pa)(?<!val)(?<!vo)(?<!\\b[abm])(?<!_[abm])(?<!sol)(?<!liqu)id$', name) %}
    {% set may_be_category = kind == 'text' or (is_id and is_integer and is_source) %}

    {# Once a column has shown what it is, only a key's and a category's values are told apart. #}
    {% set old = before.get(name, {}) %}
    {% set role = old.get('role') or (none if old.get('values', 0) < 200 or 'distinct' not in old
      else 'key' if old['distinct'] >= 0.9 * old['values'] else 'category' if may_be_category and old['distinct'] <= 50 else 'plain') %}
    {# Buckets are long to write, and the statement must fit one request. #}
    {% set has_buckets = is_open and is_narrow and may_be_category and role in [none, 'category'] and bucketed | length < declared['statement_bytes'] // 3000 %}
    {% do bucketed.extend([name] if has_buckets else []) %}
    {% set is_grouped = has_buckets and declared['group_counts'] and 'window' not in item %}
    {% set figures = {'values': 'count(' ~ value ~ ')'} %}
    {% if is_profiled or (role != 'plain' and not (role and is_grouped) and (kind == 'text' or is_integer)) %}
      {% do figures.update({'distinct': 'count(distinct ' ~ (value if kinds[type] == 'number' else provenance.comparable(value, type)) ~ ')'}) %}
    {% endif %}
    {% if is_source %}
      {% set may_be_key = is_open and is_narrow and not is_code and (is_integer or kind == 'text') %}
      {% do figures.update(provenance.source_figures(item, value, kind, old, may_be_key, loop.first)) %}
    {% endif %}
    {% if is_profiled and is_open and kinds[type] in ['number', 'time'] %}
      {% do figures.update({'range': provenance.range_of(value, kinds[type])}) %}
    {% endif %}

    {# What may be null comes last. #}
    {% if is_open and is_narrow and kind == 'number' and not is_id %}
      {% do inner.append(provenance.size_of('abs(cast(' ~ column ~ ' as ' ~ spelled['number'] ~ '))') ~ ' as ' ~ code) %}
      {% do figures.update({
        'sized': 'count(' ~ code ~ ')',
        'negatives': 'count(case when ' ~ value ~ ' < 0 then 1 end)',
        'sizes': 'cast(sum(' ~ code ~ ') as ' ~ spelled['integer'] ~ ')',
        'squares': 'cast(sum(' ~ code ~ ' * ' ~ code ~ ') as ' ~ spelled['integer'] ~ ')',
        'total': 'sum(exp(' ~ code ~ ' / 10) * sign(' ~ value ~ '))',
      }) %}
    {% elif is_open and kind == 'boolean' %}
      {% do figures.update({'zeros': 'count(case when not ' ~ value ~ ' then 1 end)'}) %}
    {% elif is_open and kind == 'time' %}
      {% do figures.update(provenance.time_figures(item, column, value, old)) %}
    {% elif is_grouped %}
      {% do figures.update({'groups': declared['group_counts'] | replace('{}', 'select cast(' ~ column ~ ' as text) as grouped from ' ~ rows)}) %}
    {% elif has_buckets %}
      {% do inner.append('substring(' ~ declared['md5'] | replace('{}', 'cast(' ~ column ~ ' as ' ~ spelled['text'] ~ ')') ~ ', 15, 1) as ' ~ code) %}
      {% for digit in '0123456789abcdef' | list %}
        {% do figures.update({digit: 'count(case when ' ~ code ~ " = '" ~ digit ~ "' then 1 end)"}) %}
      {% endfor %}
    {% endif %}
    {% do outer.append(figures.values() | list) %}
    {% do layout.append({'name': name, 'type': type, 'kind': kind, 'role': role, 'old': old, 'figures': figures | list}) %}
  {% endfor %}

  {% set is_summed = item.get('is_checksummed') and 'percent' not in item %}
  {% do outer.append(['count(*)'] + (['coalesce(mod(sum(mod(' ~ provenance.row_checksum(item['types'], item.get('unread', [])) ~ ', 65521)), 65521), 0)'] if is_summed else [])) %}
  {% do item.update({'layout': layout}) %}
  select {{ number }} as figure_0, {{ provenance.figures_joined(outer) if declared['joins_any_type'] else provenance.figures_cast_and_joined(outer) }} as figure_1
  from (select {{ inner | join(', ') }} from {{ rows }} {{ declared['subquery_fence'] }}) as scanned
{% endmacro %}


{# It leaves the item the condition `is_written`, for the rows of the last load. #}
{% macro time_figures(item, column, value, old) %}
  {% set figures = {} %}
  {% do figures.update({'zeros': 'count(case when extract(year from ' ~ value ~ ') not between 1971 and 2199 then 1 end)'}) if provenance.warehouse()['title'] %}
  {% if 'until' in old and 'where' not in item %}
    {% do item.update({'is_written': provenance.epoch_seconds(column) ~ ' > ' ~ old['until'] | int}) %}
    {% do figures.update({'written': 'count(case when ' ~ provenance.epoch_seconds(value) ~ ' > ' ~ old['until'] | int ~ ' then 1 end)'}) %}
  {% endif %}
  {% set newest = 'cast(' ~ provenance.epoch_seconds('max(' ~ value ~ ')') ~ ' as ' ~ provenance.column_types()['number'] ~ ')' %}
  {% do figures.update({'age': provenance.size_of('(' ~ item['seconds'] ~ ' - ' ~ newest ~ ')')}) %}
  {% do return(figures) %}
{% endmacro %}


{# A whole number for each row of a scan, from its columns but those `without`. #}
{% macro row_checksum(types, without) %}
  {% set values = [] %}
  {% for name, type in types.items() %}
    {% set value = 'measured_' ~ loop.index %}
    {% do values.append(provenance.comparable(value, type) if provenance.kind_of_type(type) == 'other' else value) if name not in without %}
  {% endfor %}
  {% do return(provenance.spelled('checksum', values | join(', ') or '0')) %}
{% endmacro %}


{# Lists of figures as one text, with commas and slashes. In groups, since calls and chains have limits. #}
{% macro figures_joined(lists) %}
  {% set groups = lists | map('join', ', ') | batch(50) | map('join', "),\n    concat_ws(',', ") %}
  {% do return("concat_ws('/', concat_ws('/', concat_ws(',', " ~ groups | join(")), concat_ws('/', concat_ws(',', ") ~ ')))') %}
{% endmacro %}


{# The same, where only text can be joined. #}
{% macro figures_cast_and_joined(lists) %}
  {% set text, tree = provenance.column_types()['text'], namespace(parts=[]) %}
  {% for figures in lists %}
    {% for figure in figures %}
      {% set cast = 'cast(' ~ figure ~ ' as ' ~ text ~ ')' %}
      {% do tree.parts.extend([cast if figure.startswith('count(') else 'coalesce(' ~ cast ~ ", 'null')", "'/'" if loop.last else "','"]) %}
    {% endfor %}
  {% endfor %}
  {% set tree.parts = tree.parts[:-1] %}
  {% for _ in range(9) if tree.parts | length > 1 %}
    {% set groups = [] %}
    {% for group in tree.parts | batch(4) %}
      {% do groups.append('(' ~ group | join(' || ') ~ ')') %}
    {% endfor %}
    {% set tree.parts = groups %}
  {% endfor %}
  {% do return(tree.parts[0]) %}
{% endmacro %}


{# A positive number's natural logarithm in tenths, rounded. Zero and what is not finite have none. #}
{% macro size_of(number) %}
  {% do return('case when ' ~ number ~ ' between 1e-18 and 1e30 then floor(ln(' ~ number ~ ') * 10 + 0.5) end') %}
{% endmacro %}


{% macro read_sketches(item, text) %}
  {% set found = fromjson('[[' ~ text | replace('/', '],[') ~ ']]') %}
  {% set rows = found[-1][0] %}
  {% set is_cut = item.get('limit') is not none and rows > item['limit'] %}
  {% if is_cut and (item.get('is_counted') or item['limit'] == item['settings']['count_limit']) %}
    {% do item.update({'is_counted': true, 'gap': 'it has more rows than count_limit'}) %}
    {% do return(none) %}
  {% elif is_cut or 'percent' in item or 'window' in item %}
    {% do item.update({'coverage': 'sample', 'sampled': rows, 'gap': provenance.gap_of_sample(item, rows, is_cut)}) %}
  {% else %}
    {% do item.update({'coverage': 'whole', 'checksum': found[-1][1] if found[-1] | length > 1 else none}) %}
    {% do item['row'].update({'row_count': rows, 'row_count_is_estimate': false}) %}
  {% endif %}

  {% set sketches = {} %}
  {% for column, figures in zip(item['layout'], found) %}
    {% set read = dict(zip(column['figures'], figures)) %}
    {% set sketch = {'kind': column['kind'], 'role': column['role']} if column['role'] else {'kind': column['kind']} %}
    {% for name in ['values', 'distinct', 'zeros', 'negatives', 'age', 'written'] if read.get(name) is not none %}
      {% do sketch.update({name: read[name] | int}) %}
    {% endfor %}
    {% do sketch.update(provenance.key_sketch(read, column['old'], 'sampled' not in item)) if 'skipped' in read or 'misfits' in read or 'longest' in read %}
    {% if 'sized' in read %}
      {% do sketch.update({'zeros': read['values'] - read['sized'], 'sizes': read.get('sizes') or 0, 'squares': read.get('squares') or 0, 'total': read.get('total') or 0}) %}
    {% elif 'f' in read and read['distinct'] <= 50 %}
      {% do sketch.update({'buckets': figures[-16:]}) %}
    {% elif 'groups' in column['figures'] %}
      {% do sketch.update(provenance.group_sketch((read.get('groups') or '').split())) %}
    {% endif %}
    {% do sketches.update({column['name']: dict(sketch, window=true) if column['name'] == item.get('window') and not is_cut else sketch}) %}
    {% do column.update({'range': read.get('range') or ''}) %}
    {% do item.update({'written': sketch['written']} if 'written' in sketch else {}) %}
  {% endfor %}
  {% if item['node'].get('resource_type') == 'source' %}
    {% do provenance.keep_distinct_rows(item, sketches, found[0], rows) %}
    {% do provenance.mark_load_time(item, sketches, rows) if item['coverage'] == 'whole' and 'where' not in item %}
  {% endif %}
  {# Audit columns are new in each run, and no sign of anything. #}
  {% set stamps = provenance.reserved_column_names() if item['settings']['measure'] == 'columns' else [] %}
  {% set kept = {} %}
  {% for name, sketch in sketches.items() if name | lower not in stamps %}
    {% do kept.update({name: sketch}) %}
  {% endfor %}
  {% do item.update({'sketches': sketches, 'stored': tojson(kept)}) %}
{% endmacro %}


{% macro gap_of_sample(item, rows, is_cut) %}
  {% set which = 'the first ' if is_cut else 'the ' if 'window' in item else 'a sample of ' %}
  {% set day = ' of its newest day by ' ~ item['window'] if 'window' in item else '' %}
  {% do return('it is past measure_budget, so only ' ~ which ~ provenance.in_figures(rows) ~ ' rows' ~ day ~ ' could be read') %}
{% endmacro %}


{# Each of the `groups` is a value's bucket, as one digit, and then its rows. A column with more than 50 is no category. #}
{% macro group_sketch(groups) %}
  {% set buckets = dict(zip('0123456789abcdef' | list, [0] * 16)) %}
  {% for group in groups %}
    {% do buckets.update({group[0]: buckets[group[0]] + group[1:] | int}) %}
  {% endfor %}
  {% do return({'distinct': groups | length, 'buckets': buckets.values() | list} if groups | length <= 50 else {}) %}
{% endmacro %}


{# The items' rows for `measurements` and `column_profiles`. #}
{% macro measurement_rows(items, is_rejected=false) %}
  {% set rows = {'measurements': [], 'column_profiles': []} %}
  {% for item in items %}
    {% set row = item['row'] %}
    {% set common = {
      'run_id': row['run_id'], 'environment': row['environment'], 'node_id': row['node_id'], 'dataset_fqn': row['dataset_fqn'],
      'row_count': none if row['row_count_is_estimate'] else row['row_count'], 'is_rejected': is_rejected, 'execution_ts': row['execution_ts'],
    } %}
    {% do rows['measurements'].append(dict(common, coverage=item.get('coverage') or 'none', sampled_rows=item.get('sampled'),
      gap=item.get('gap'), digest=item.get('digest'), sketches=item.get('stored'))) %}
    {% if item['settings']['measure'] == 'columns' and 'sketches' in item %}
      {% do rows['column_profiles'].extend(provenance.profile_rows(item, common)) %}
    {% endif %}
  {% endfor %}
  {% do return(rows) %}
{% endmacro %}


{# The item of a build that a gate is about to undo, or none. It is read where it stands, and is not sampled. #}
{% macro measure_rejected(node, row_count) %}
  {% set level = provenance.setting('measure', node) %}
  {% set dataset = provenance.dataset_to_judge(node) if level in ['sketches', 'columns'] and row_count <= provenance.setting('count_limit', node) else {} %}
  {% set is_affordable = level == 'columns' or (node['config']['materialized'] != 'view' and row_count * (dataset.get('types') or []) | length <= provenance.setting('measure_budget') // 10) %}
  {% if not dataset.get('types') or not is_affordable %}
    {% do return(none) %}
  {% endif %}
  {% set item = {'node': node, 'settings': {'measure': level}, 'row': {}, 'last': {}, 'types': dataset['types'], 'from': dataset['sql']} %}
  {% for found in provenance.try_query(provenance.sketch_query(item, 0)).value or [] %}
    {% do provenance.read_sketches(item, found['figure_1']) %}
    {% do return(dict(item, node=none)) %}
  {% endfor %}
  {% do return(none) %}
{% endmacro %}
