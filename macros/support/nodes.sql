{# Facts about dbt's nodes. A node is a mapping from `graph`, or `model`. #}

{# From 1.12 on, `graph` converts a whole node each time that it is looked up, even by `in`. #}
{% macro find_node(node_id) %}
  {% set state = graph.get('provenance') %}
  {% set found = state['nodes'] if state and state['run_id'] == invocation_id else {} %}
  {% if node_id not in found %}
    {% do found.update({node_id: graph['nodes'].get(node_id) or graph['sources'].get(node_id) or graph.get('functions', {}).get(node_id)}) %}
  {% endif %}
  {% do return(found[node_id]) %}
{% endmacro %}


{# One of the sections of `graph`, for a look at a field or two of every node, without converting them. #}
{% macro every_node(section='nodes') %}
  {% set nodes = graph.get(section, {}) %}
  {% do return(nodes.inner_dict if nodes.inner_dict is defined else nodes) %}
{% endmacro %}


{# The sources, seeds, snapshots and models that a node reads, looking through ephemeral models. #}
{% macro inputs_of(node) %}
  {% do return(provenance.parents_of(node).inputs) %}
{% endmacro %}


{# Its `inputs`, and the `ephemerals` on the way to them. A function is no dataset either, and what it reads is read. #}
{% macro parents_of(node) %}
  {% set found = {'inputs': [], 'ephemerals': []} %}
  {% set met = (node['depends_on']['nodes'] or []) | unique(case_sensitive=true) | list if execute else [] %}
  {% for place in provenance.while_loop() %}
    {% if place == met | length %}
      {% do return(found) %}
    {% endif %}
    {% set parent = provenance.find_node(met[place]) %}
    {% if parent and (parent['resource_type'] == 'function' or parent['config'].get('materialized') == 'ephemeral') %}
      {% do found['ephemerals'].append(parent) %}
      {% do met.extend((parent['depends_on']['nodes'] or []) | unique(case_sensitive=true) | reject('in', met) | list) %}
    {% elif parent %}
      {% do found['inputs'].append(parent) %}
    {% endif %}
  {% endfor %}
{% endmacro %}


{# Jinja has no `while`, and under dbt v2 a `for` does not see what is added to its list. So count, and leave when done. #}
{% macro while_loop() %}
  {% do return(range(100000)) %}
{% endmacro %}


{% macro flattened(lists) %}
  {% set items = [] %}
  {% for list in lists %}
    {% do items.extend(list) %}
  {% endfor %}
  {% do return(items) %}
{% endmacro %}


{# A node's `pre` or `post` hooks. dbt v2 spells the key another way. #}
{% macro hooks_of(node, when) %}
  {% set hooks = node['config'].get(when ~ '-hook') or node['config'].get(when ~ '_hook') or [] %}
  {% do return([hooks] if hooks is string or hooks is mapping else hooks) %}
{% endmacro %}


{# `database.schema.table`, unquoted, for a node or its `defer_relation`. #}
{% macro fqn(node) %}
  {% do return([node['database'], node['schema'], node['identifier'] or node['alias']] | select | join('.')) %}
{% endmacro %}


{# Where `sql` really read a parent: under --defer, that may be another environment's relation. #}
{% macro fqn_as_read(parent, sql) %}
  {% set deferred = parent.get('defer_relation') if invocation_args_dict.get('defer') else none %}
  {% if not deferred or not deferred.relation_name or parent.unique_id in selected_resources %}
    {% do return(provenance.fqn(parent)) %}
  {% endif %}
  {% set is_deferred = invocation_args_dict.get('favor_state')
    or (deferred.relation_name in sql if sql else not provenance.cached_relations(parent.database, {parent.schema: [parent.alias]})) %}
  {% do return(provenance.fqn(deferred if is_deferred else parent)) %}
{% endmacro %}


{# A node and its ancestors, each after its parents, leaving out those whose ids are `known`. #}
{% macro ancestors_first(node, known) %}
  {% set ordered = {} %}
  {% set stack = [node['unique_id']] if node['unique_id'] not in known else [] %}
  {% for _ in provenance.while_loop() %}
    {% if not stack %}
      {% do return(ordered.values() | select | list) %}
    {% endif %}
    {% set top = provenance.find_node(stack[-1]) or {} %}
    {% set waiting = provenance.parent_ids(top) | reject('in', known) | reject('in', ordered) | list %}
    {% do stack.append(waiting[0]) if waiting else ordered.update({stack.pop(): top}) %}
  {% endfor %}
{% endmacro %}


{% macro parent_ids(node) %}
  {% do return((node.get('depends_on') or {}).get('nodes') or []) %}
{% endmacro %}
