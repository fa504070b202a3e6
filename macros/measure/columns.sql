{# Which columns a scan reads. #}

{# Those that the nodes have, if one query of the catalog can tell. #}
{% macro columns_question(nodes) %}
  {% set declared, database = provenance.warehouse(), target.get('database') or '' %}
  {% set elsewhere = nodes | map(attribute='database') | select | map('lower') | reject('eq', database | lower) | list %}
  {% do return({'columns': {
    'columns': {'schema_name': 'text', 'relation_name': 'text', 'column_name': 'text', 'data_type': 'text', 'ordinal': 'integer'},
    'sql': provenance.columns_query(database, nodes),
  } } if declared['column_catalog'] and not elsewhere else {}) %}
{% endmacro %}


{#
  The answers of a catalog that cannot be asked along with the store, in one statement. It covers all that was built or
  read, so Python finds its columns in the run's state. After a refusal, each is asked for in its turn.
#}
{% macro ask_catalog_apart(items, builds) %}
  {% set nodes = items | map(attribute='node') | list %}
  {% set listing = provenance.for_warehouse('listing_question')(provenance.nodes_scanned(items)) %}
  {% for build in builds if build['row']['status'] != 'skipped' %}
    {% do nodes.extend([build['node']] + build['inputs'] | map('first') | selectattr('database', 'eq', target.get('database')) | list) %}
  {% endfor %}
  {% set answers = provenance.try_questions(dict(listing, **provenance.columns_question(nodes))).value or {} %}
  {% set state = provenance.run_state() %}
  {% do state.update({'answers': dict(state.get('answers', {}), **answers), 'columns': answers.get('columns', [])}) %}
  {% do return(answers) %}
{% endmacro %}


{# A catalog is quick to search only by exact names, so we ask for each case that they may have. #}
{% macro columns_query(database, nodes) %}
  {% set schemas, names = [], [] %}
  {% for schema, in_schema in provenance.names_by_schema(nodes).items() %}
    {% do schemas.extend([schema, schema | lower, schema | upper]) %}
    {% do names.extend(in_schema + in_schema | map('lower') | list + in_schema | map('upper') | list) %}
  {% endfor %}
  select * from ({{ provenance.spelled('column_catalog', provenance.name_as_configured(database, 'database')) | replace('{name}', provenance.literal(database)) }}) as listed
  where {{ provenance.is_among('schema_name', schemas) }} and {{ provenance.narrowed_to('relation_name', names | unique(case_sensitive=true)) }}
{% endmacro %}


{# Give each item the `types` of the columns to scan, or a `gap`. Only `measure: columns` takes audit columns, and all of a source's. #}
{% macro choose_columns(items, answers) %}
  {% do provenance.look_up_columns(items, answers) %}
  {% set sketched = items | selectattr('types') | rejectattr('settings.measure', 'eq', 'columns') | list %}
  {% set sources = sketched | selectattr('node.resource_type', 'eq', 'source') | list %}
  {% do provenance.narrow_to_columns_read(sources, answers.get('read', [])) if sources %}
  {% set stamps = provenance.reserved_column_names() %}
  {% for item in sketched %}
    {% set types = {} %}
    {% for name, type in item['types'].items() if name | lower not in stamps %}
      {% do types.update({name: type}) %}
    {% endfor %}
    {% do item.update({'types': types, 'unread': item.get('unread', []) | select('in', types) | list}) %}
  {% endfor %}
  {% for item in items if not item['types'] %}
    {% do item.update({'gap': 'its columns are unknown, or none is read'}) %}
  {% endfor %}
{% endmacro %}


{# Give each item the `types` of its columns. One that cannot be read has none. #}
{% macro look_up_columns(items, answers) %}
  {% if not provenance.warehouse()['column_catalog'] %}
    {% for item in items %}
      {% do item.update({'types': provenance.try_macro(provenance.typed_columns_of_nodes, [[item['node']]]).value | default([none], true) | first}) %}
    {% endfor %}
    {% do return(none) %}
  {% endif %}
  {% set nodes = items | map(attribute='node') | list %}
  {% for database in nodes | map(attribute='database') | unique(case_sensitive=true) %}
    {% set rows = answers['columns'] if 'columns' in answers
      else provenance.try_query(provenance.columns_query(database or '', nodes | selectattr('database', 'eq', database) | list)).value %}
    {% set found = {} %}
    {% for row in (rows or []) | sort(attribute='ordinal') %}
      {% set name = row['schema_name'] ~ '.' ~ row['relation_name'] %}
      {% do found.update({} if name in found else {name: {} }) %}
      {% do found[name].update({row['column_name']: row['data_type']}) %}
    {% endfor %}
    {% set folded = dict(zip(found | map('lower'), found.values())) %}
    {% for item in items if item['node']['database'] == database %}
      {% set node = item['node'] %}
      {% set table = node['identifier'] or node['alias'] %}
      {% set name = node['schema'] ~ '.' ~ table %}
      {% set held = name if adapter.quote(table) in node['relation_name'] else name | upper if provenance.warehouse()['upper_case_names'] else name | lower %}
      {% do item.update({'types': found.get(held) or folded.get(name | lower)}) %}
    {% endfor %}
  {% endfor %}
{% endmacro %}


{# Leave each source the columns that are read, and the loader's times. Of those, the `unread` ones may be refused. #}
{% macro narrow_to_columns_read(sources, edges) %}
  {% set traced = dict(edges | groupby('parent_dataset', case_sensitive=true) | list) %}
  {% for item in sources %}
    {% set read = provenance.columns_read(item, traced.get(item['row']['dataset_fqn'], []) | map(attribute='parent_column') | map('lower') | list) %}
    {% if read is not none %}
      {% set timing = provenance.load_times(item['types']) if read and provenance.catches_errors() else [] %}
      {% set types, unread = {}, [] %}
      {% for name, type in item['types'].items() if name | lower in read or name in timing %}
        {% do types.update({name: type}) %}
        {% do unread.append(name) if name | lower not in read %}
      {% endfor %}
      {% do item.update({'types': types, 'unread': unread}) %}
    {% endif %}
  {% endfor %}
{% endmacro %}


{#
  The lower-case names of a source's columns that are read: those that stored lineage has edges from, and those that
  its readers' code names. Without lineage, a `*` may stand for any, and then there is no list.
#}
{% macro columns_read(item, traced) %}
  {% set code = item['readers'] | join('\n') | lower %}
  {% set named = [] %}
  {% for name in item['types'] | map('lower') if name in traced or (name in code and modules.re.search('(?<!\\w)' ~ modules.re.escape(name) ~ '(?!\\w)', code)) %}
    {% do named.append(name) %}
  {% endfor %}
  {% if traced or (named and not modules.re.search('(select|[,.])\\s*\\*|\\{[{%]-?(?!\\s*(ref|source|config)\\()|columns\\(', code)) %}
    {% do return(named) %}
  {% endif %}
  {# A column that nothing names may be one that we have no right to read. #}
  {% set is_safe = provenance.catches_errors() or not provenance.warehouse()['has_roles'] or not modules.re.search('select\\s+[^*\\s]|\\{[{%]-?(?!\\s*(ref|source|config)\\()|\\*\\s*ex', code) %}
  {% do item.update({'is_partial': not is_safe}) %}
  {% do return(none if is_safe else named) %}
{% endmacro %}
