{# Facts about dbt's nodes. A node is a mapping from `graph`, or `model`. #}

{% macro find_node(node_id) %}
  {% do return(graph.nodes.get(node_id) or graph.sources.get(node_id)) %}
{% endmacro %}


{# The sources, seeds, snapshots and models that a node reads, looking through ephemeral models. #}
{% macro inputs_of(node) %}
  {% do return(provenance.parents_of(node).inputs) %}
{% endmacro %}


{# Its inputs, and the ephemeral models on the way to them. #}
{% macro parents_of(node) %}
  {% set found = {'inputs': [], 'ephemerals': []} %}
  {% set pending = (node['depends_on']['nodes'] or []) | unique(case_sensitive=true) | list if execute else [] %}
  {# The list grows as the loop runs: Jinja has no `while`. #}
  {% for parent_id in pending %}
    {% set parent = graph['nodes'].get(parent_id) or graph['sources'].get(parent_id) %}
    {% if parent and parent['config'].get('materialized') == 'ephemeral' %}
      {% do found['ephemerals'].append(parent) %}
      {% do pending.extend(parent['depends_on']['nodes'] | reject('in', pending)) %}
    {% elif parent %}
      {% do found['inputs'].append(parent) %}
    {% endif %}
  {% endfor %}
  {% do return(found) %}
{% endmacro %}


{# `database.schema.table`, unquoted, for a node or its `defer_relation`. #}
{% macro fqn(node) %}
  {% do return([node['database'], node['schema'], node['identifier'] or node['alias']] | select | join('.')) %}
{% endmacro %}


{# The relation of a node or of its `defer_relation`, quoted as dbt quotes it. #}
{% macro relation_of_node(place) %}
  {% set parts = {'database': place['database'], 'schema': place['schema'], 'identifier': place['identifier'] or place['alias']} %}
  {% set quoted = {} %}
  {% for part, name in parts.items() %}
    {% do quoted.update({part: adapter.quote(name or '') in (place['relation_name'] or '')}) %}
  {% endfor %}
  {% do return(api.Relation.create(quote_policy=quoted, **parts)) %}
{% endmacro %}


{# dbt-duckdb reads a source with an `external_location` from its files, and no catalog lists those. #}
{% macro is_read_from_file(node) %}
  {% do return(target.type == 'duckdb' and modules.re.match("\\s*(?:'|[\\w.]*\\s*\\()", node['relation_name'] or '') is not none) %}
{% endmacro %}


{# Where `sql` really read a parent: under --defer, that may be another environment's relation. #}
{% macro fqn_as_read(parent, sql) %}
  {% set deferred = parent.get('defer_relation') if invocation_args_dict.get('defer') else none %}
  {% if not deferred or not deferred.relation_name or parent.unique_id in selected_resources %}
    {% do return(provenance.fqn(parent)) %}
  {% endif %}
  {% set is_deferred = invocation_args_dict.get('favor_state')
    or (deferred.relation_name in sql if sql else not adapter.get_relation(parent.database, parent.schema, parent.alias)) %}
  {% do return(provenance.fqn(deferred if is_deferred else parent)) %}
{% endmacro %}
