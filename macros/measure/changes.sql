{#
  A table need not be scanned if it was made by the same SQL from the same data as last time. A dataset's *digest*
  stands for its data: a checksum from its own scan, or for one that `follows`, a hash of its SQL and its inputs' digests.
#}

{# For each view or table whose digest can follow from its inputs', in order: its `id`, `code` and `inputs`. #}
{% macro recipes_of(builds, items) %}
  {% set known = {} %}
  {% for item in (items if provenance.warehouse()['checksum'] else []) if not item.get('is_partial') %}
    {% do known.update({item['row']['node_id']: item}) %}
  {% endfor %}
  {% set varies = '(?i)current_|localtime|sysdate|\\b(now\\w*|today|getdate|\\w*rand\\w*|\\w*uuid\\w*|nextval|age|read_\\w+)\\s*\\(|sample\\b|\\{[{%]-?(?!\\s*(ref|source|config)\\()' %}
  {% set recipes = [] %}
  {% for build in (builds if known else []) if build['row']['status'] == 'success' and build['row']['materialization'] in ['view', 'table'] %}
    {% set node, id = build['node'], build['row']['node_id'] %}
    {% set inputs = build['inputs'] | map('first') | map(attribute='unique_id') | list %}
    {% set code = build['sql'] or node['raw_code'] %}
    {% if inputs and not inputs | reject('in', known) | list and node['language'] == 'sql' and build['settings']['measure'] != 'columns'
        and not modules.re.search(varies, code) and not provenance.hooks_of(node, 'post') and not provenance.hooks_of(node, 'pre') %}
      {% do recipes.append({'id': id, 'code': [code, build['row']['transformation_id']], 'inputs': inputs}) %}
      {% do known.update({id: known.get(id, {})}) %}
      {% do known[id].update({'follows': true}) %}
      {% for parent in inputs if not known[parent].get('follows') %}
        {% do known[parent].update({'is_checksummed': true}) %}
      {% endfor %}
    {% endif %}
  {% endfor %}
  {% do return(recipes) %}
{% endmacro %}


{% macro take_digests(recipes, items) %}
  {% set digests = {} %}
  {% for item in items if item.get('checksum') is not none %}
    {% do digests.update({item['row']['node_id']: [item['checksum'], item['row']['row_count'], item['types'] | reject('in', item.get('unread', [])) | list]}) %}
    {% do item.update({'digest': local_md5(tojson(digests[item['row']['node_id']]))[:4]}) %}
  {% endfor %}
  {% for recipe in recipes if not recipe['inputs'] | reject('in', digests) | list %}
    {% set inputs = [] %}
    {% for id in recipe['inputs'] | sort %}
      {% do inputs.append(digests[id]) %}
    {% endfor %}
    {% do digests.update({recipe['id']: local_md5(tojson([recipe['code'], inputs]))}) %}
  {% endfor %}
  {% for item in items if item.get('follows') and item['row']['node_id'] in digests %}
    {# A new tag must take effect. Four digits do not give away a secret in the SQL. #}
    {% set digest = local_md5(tojson([digests[item['row']['node_id']], provenance.personal_columns(item['node'])]))[:4] %}
    {% do item.update({'digest': digest, 'has_same_digest': item['last'].get('sketches') and digest == item['last'].get('digest')}) %}
  {% endfor %}
{% endmacro %}


{# The items that follow from others and must be scanned all the same. The rest keep their last sketches. #}
{% macro changed_followers(recipes, items, tables) %}
  {% do provenance.take_digests(recipes, items) %}
  {% set same = items | selectattr('has_same_digest') | list %}
  {% do provenance.count_rows(same, tables) %}
  {% for item in same if item['row']['row_count'] == item['last']['row_count'] %}
    {% do item.update({'coverage': 'unchanged', 'stored': item['last']['sketches'], 'sampled': item['last']['sampled_rows'], 'gap': item['last']['gap']}) %}
  {% endfor %}
  {% do return(items | selectattr('follows') | rejectattr('coverage') | list) %}
{% endmacro %}
